/* The tuned kernels of batch.py. A chip codes each patch at once, so none ever waits. */
#include "edgeshot_kernels.h"

int32_t es_batch_waiting(void) { return 0; }

void es_batch_offer(const es_learnt *learnt, es_scratch *scratch, es_bag *bag, const int8_t *pair,
                    const es_destination *to) {
    int32_t keys[2];
    es_coder_search_pair(learnt, pair, keys, 2);
    es_bag_keep_code(learnt, scratch, bag, pair, keys, to);
}
