/* A camera's frame. This is part of edgeshot.h. */
#ifndef EDGESHOT_FRAME_H
#define EDGESHOT_FRAME_H

typedef enum {
    EDGESHOT_GREY,
    EDGESHOT_RGB565,            /* as the processor reads a uint16_t */
    EDGESHOT_RGB565_BIG_ENDIAN, /* red's byte first, as an ESP32's camera gives it */
    EDGESHOT_YUYV,              /* 4:2:2 over the full range of a byte, with an even width */
    EDGESHOT_RGB888
} edgeshot_format;

typedef struct {
    const void *pixels;
    edgeshot_format format;
    int width, height;
    int stride; /* bytes from one row to the next; 0 if the rows are packed */
} edgeshot_frame;

#endif
