/* How closely a mover must match an example to get its label. */
#include "edgeshot_movers.h"

#if EDGESHOT_SCENES
/* The share of all its flow that is left when the upward and the downward have cancelled, Q8. */
static uint32_t net_vertical(const es_learnt *learnt, const uint32_t *histogram, int32_t bins) {
    int32_t net = 0, total = 1; /* the masses sum to 16 bits, and an atom's values to 13 */
    for (int32_t index = 0; index < bins; index++) {
        const uint32_t bin = histogram[index] >> MASS_BITS;
        const int32_t mass = (int32_t)(histogram[index] & MASS_MASK);
        const int8_t *atom =
            ES_DICTIONARY(learnt)->atoms[(bin & ((1u << ZONE_SHIFT) - 1)) >> ATOM_SHIFT];
        int32_t down = 0, size = 0;
        for (int value = 0; value < PATCH_VALUES; value += 2) {
            down += atom[value + DOWN];
            size += es_abs(atom[value + RIGHT]) + es_abs(atom[value + DOWN]);
        }
        net += mass * (bin & NEGATIVE_BIT ? -down : down);
        total += mass * size;
    }
    return (uint32_t)((int64_t)Q8_ONE * es_abs(net) / total);
}

/* How to compare this mover's histogram with the examples. */
es_query es_query_of_mover(const es_learnt *learnt, const es_mover *mover,
                           const uint32_t *histogram, int32_t bins, uint32_t coverage,
                           int is_travelling) {
    const int is_slow = 2 * mover->slow_ms > mover->moving_ms;
    es_query query = {0, Q8_ONE, TRAVELLING_TWIN_LEAD, BACKGROUND_WEIGHT,
                      is_slow ? SLOW_RUNNER_UP_WEIGHT : 0};
    uint32_t rigour = TRAVELLING_RIGOUR;
    if (!is_travelling && !es_is_flitting(mover)) {
        rigour = STAYING_RIGOUR + VERTICAL_RIGOUR * net_vertical(learnt, histogram, bins) / Q8_ONE;
        query.mirror_limit = STAYING_MIRROR_LIMIT;
        query.twin_lead = STAYING_TWIN_LEAD;
        query.runner_up_weight = 0;
    }
    const uint32_t share = is_slow ? SLOW_SHARE : Q8_ONE;
    query.repeatability = (coverage + USUAL_COVERAGE) * rigour / Q8_ONE * share / Q8_ONE;
    return query;
}

/* The coverage with which a mover is kept as an example. */
uint32_t es_as_example(uint32_t coverage) {
    return (uint32_t)es_min(2 * (int32_t)coverage - EXAMPLE_COVERAGE, Q8_ONE);
}
#endif
