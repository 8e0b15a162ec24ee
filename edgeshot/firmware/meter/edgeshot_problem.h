/* Why a photo of a meter has no reading. This is part of edgeshot.h. */
#ifndef EDGESHOT_PROBLEM_H
#define EDGESHOT_PROBLEM_H

typedef enum {
    EDGESHOT_READ,
    EDGESHOT_UNSURE,      /* of some digit or dial */
    EDGESHOT_MOVED,       /* the camera has moved too far, or the meter is hidden */
    EDGESHOT_DARK,        /* the photo is too dark or too blurred, or none has come yet */
    EDGESHOT_RESHAPED,    /* it has another shape than the first */
    EDGESHOT_HIDDEN,      /* something hides a digit or a dial */
    EDGESHOT_DISAGREES,   /* a dial is not where the next one puts it */
    EDGESHOT_UNSURE_MARK, /* of a display's point or sign */
    EDGESHOT_OUTGROWN     /* a display has a digit before the marked row */
} edgeshot_problem;

#endif
