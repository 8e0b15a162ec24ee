/* An arena that lies in PSRAM: the memory inside the chip that it is lent. */
#include "edgeshot_internal.h"

#if EDGESHOT_FAST_BYTES
/* A loan comes before edgeshot_init, so the mark tells it from whatever the arena held. */
typedef struct {
    es_hot *memory;
    uintptr_t mark;
} loan;

static uintptr_t mark_of(const edgeshot *es, const es_hot *memory) {
    return (uintptr_t)es ^ (uintptr_t)memory ^ ES_READY;
}

static es_hot *lent_to(const edgeshot *es) {
    loan own;
    es_copy(&own, es->loan, sizeof own);
    return own.mark == mark_of(es, own.memory) ? own.memory : NULL;
}

void edgeshot_lend(edgeshot *es, void *fast_memory) {
    const loan own = {fast_memory, mark_of(es, fast_memory)};
    es_copy(es->loan, &own, sizeof own);
    es->ready = 0;
}

es_hot *es_hot_of(const edgeshot *es) {
    es_hot *const lent = lent_to(es);
    return lent ? lent : (es_hot *)(uintptr_t)&es->hot;
}

void es_erase_arena(edgeshot *es) {
    es_hot *const lent = lent_to(es);
    es_fill(es, 0, sizeof *es);
    if (lent) edgeshot_lend(es, lent), es_fill(lent, 0, sizeof *lent);
}
#endif
