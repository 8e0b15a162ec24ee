/* Two places for a blob, written in turn, so that a power cut during a save leaves one whole. */
#include "edgeshot_internal.h"

#ifndef EDGESHOT_RECOGNISE_ONLY
typedef struct {
    void *context;
    edgeshot_error error; /* EDGESHOT_OK if it holds a blob that this firmware can restore */
    uint32_t sequence;
} slot;

/* Check both slots, and put the one more worth keeping first: a usable one, and then the newer. */
static void rank(edgeshot_read read, void *one, void *other, slot ranked[2]) {
    slot a = {one, EDGESHOT_OK, 0}, b = {other, EDGESHOT_OK, 0};
    a.error = edgeshot_check_blob(read, one, &a.sequence);
    b.error = edgeshot_check_blob(read, other, &b.sequence);
    int a_is_better = a.sequence > b.sequence;
    if ((a.error == EDGESHOT_OLD_BLOB) != (b.error == EDGESHOT_OLD_BLOB))
        a_is_better = a.error == EDGESHOT_OLD_BLOB; /* it can still be imported */
    if (!a.error != !b.error) a_is_better = !a.error;
    ranked[0] = a_is_better ? a : b;
    ranked[1] = a_is_better ? b : a;
}

edgeshot_error edgeshot_save_to_slots(edgeshot *es, edgeshot_read read, edgeshot_write write,
                                      void *first, void *second) {
    if (!es_is_ready(es)) return EDGESHOT_BAD_ORDER;
    slot ranked[2];
    rank(read, first, second, ranked);
    /* After edgeshot_init, or after restoring an earlier blob, its own count may be behind. */
    if (es->sequence <= ranked[0].sequence) es->sequence = ranked[0].sequence + 1;
    return edgeshot_save(es, write, ranked[1].context);
}

edgeshot_error edgeshot_restore_from_slots(edgeshot *es, edgeshot_read read, void *first,
                                           void *second) {
    slot ranked[2];
    rank(read, first, second, ranked);
    const edgeshot_error error = edgeshot_restore(es, read, ranked[0].context);
    return error && !ranked[1].error ? edgeshot_restore(es, read, ranked[1].context) : error;
}
#endif
