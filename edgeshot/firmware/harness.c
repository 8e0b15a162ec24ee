/* The memory that an application would own, for Python to drive the library through. */
#include "edgeshot.h"

edgeshot arena;
uint8_t incoming[INCOMING_BYTES]; /* a frame, or a row; between clips, a label */
int clip_label;

#ifndef EDGESHOT_RECOGNISE_ONLY
/* Storage is a window on the host's memory, as external flash would be. */
static int store(void *storage, uint32_t offset, const void *bytes, uint32_t size) {
    __builtin_memcpy((uint8_t *)storage + offset, bytes, size);
    return 0;
}

static int fetch(void *storage, uint32_t offset, void *bytes, uint32_t size) {
    __builtin_memcpy(bytes, (uint8_t *)storage + offset, size);
    return 0;
}

int save_to(void *storage) { return (int)edgeshot_save(&arena, store, storage); }
int restore_from(void *storage) { return (int)edgeshot_restore(&arena, fetch, storage); }
int save_to_slots(void *first, void *second) {
    return (int)edgeshot_save_to_slots(&arena, fetch, store, first, second);
}
int restore_from_slots(void *first, void *second) {
    return (int)edgeshot_restore_from_slots(&arena, fetch, first, second);
}
#endif

/* The emulator passes at most four arguments. */
int push(int width, int height, uint32_t time_ms) {
    return (int)edgeshot_push(&arena, incoming, width, height, time_ms);
}
