/* Why a photo of a meter has no reading. This is part of edgeshot.h. */
#ifndef EDGESHOT_PROBLEM_H
#define EDGESHOT_PROBLEM_H

typedef enum {
    EDGESHOT_READ,
    EDGESHOT_UNSURE,  /* of some digit */
    EDGESHOT_MOVED,   /* the camera has moved too far, or the meter is hidden */
    EDGESHOT_DARK,    /* the photo is too dark or too blurred, or none has come yet */
    EDGESHOT_RESHAPED /* it has another shape than the first */
} edgeshot_problem;

#endif
