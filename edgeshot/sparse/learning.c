/* Online dictionary learning for k = 1. A weight for each atom stands in for A and B. */
#include "edgeshot_sparse.h"

#if ES_UPDATES_ATOMS
/* Give `atom` the direction of `target`, rounding at random so that small steps add up. */
static void point_along(int8_t *atom, int64_t *target, uint32_t random) {
    int64_t all_bits = 0, energy = 0;
    int shift = 0;
    for (int value = 0; value < PATCH_VALUES; value++)
        all_bits |= target[value] < 0 ? -target[value] : target[value];
    while (all_bits >> shift >= 1 << TARGET_BITS) shift++;
    for (int value = 0; value < PATCH_VALUES; value++) {
        target[value] >>= shift;
        energy += target[value] * target[value];
    }
    ES_ASSERT(energy > 0); /* the target has a positive product with the atom */

    const uint64_t squared_norm = (uint64_t)es_dot(atom, atom) << 2 * NORM_FRACTION_BITS;
    const uint64_t norm =
        (uint64_t)es_clamp((int32_t)es_isqrt64(squared_norm), (ATOM_NORM - 1) << NORM_FRACTION_BITS,
                           (ATOM_NORM + 1) << NORM_FRACTION_BITS);
    const int64_t gain = (int64_t)((norm << (GAIN_FRACTION_BITS - NORM_FRACTION_BITS)) /
                                   es_isqrt64((uint64_t)energy));
    for (int value = 0; value < PATCH_VALUES; value++) {
        const int64_t dither = random * (2u * (uint32_t)value + 1);
        const int64_t exact = target[value] * gain + (dither << (GAIN_FRACTION_BITS - RANDOM_BITS));
        atom[value] =
            (int8_t)es_clamp((int32_t)(exact >> GAIN_FRACTION_BITS), -LARGEST_INT8, LARGEST_INT8);
    }
}

/* Move each atom that `keys` names towards its patches. This overwrites `keys`. */
static void update(es_learnt *learnt, es_patch *batch, int32_t *keys, int32_t count) {
    for (int32_t first = 0; first < count; first++) {
        if (keys[first] == USED_KEY || es_magnitude_of(keys[first]) == 0) continue;
        const int32_t index = es_atom_of(keys[first]);
        ES_ASSERT(index < EDGESHOT_STORED_ATOMS);
        int8_t *atom = learnt->atoms[index];
        int64_t weight = learnt->weights[index], target[PATCH_VALUES];
        for (int value = 0; value < PATCH_VALUES; value++) target[value] = weight * atom[value];
        for (int32_t later = first; later < count; later++) {
            if (keys[later] == USED_KEY || es_atom_of(keys[later]) != index) continue;
            keys[later] = USED_KEY;
            const int32_t product = es_dot(atom, batch[later]);
            weight += (int64_t)((uint64_t)((int64_t)product * product) / (ATOM_NORM * ATOM_NORM));
            for (int value = 0; value < PATCH_VALUES; value++)
                target[value] += product * batch[later][value];
        }
        learnt->weights[index] = (uint32_t)(weight < MAX_WEIGHT ? weight : MAX_WEIGHT);
        learnt->header.random = es_next_random(learnt->header.random);
        point_along(atom, target, learnt->header.random);
    }
}

void es_begin_update(es_update *state, int32_t count) {
    es_fill(state, 0, sizeof *state);
    state->count = count;
    state->previous = -1;
}

/* A slice codes a few patches, or else moves a mini-batch's atoms. The passes go on until the error
 * stops falling. */
int es_continue_update(es_update *state, es_learnt *learnt, es_patch *patches) {
    es_patch *batch = patches + state->start;
    const int32_t size = es_min(MINI_BATCH, state->count - state->start);
    if (state->coded < size) {
        for (int32_t end = es_min(state->coded + SLICE_PATCHES, size); state->coded < end;) {
            const int32_t key = es_search(learnt, batch[state->coded]);
            state->keys[state->coded++] = key;
            state->captured += (int64_t)es_magnitude_of(key) * es_magnitude_of(key);
        }
        return 1;
    }
    update(learnt, batch, state->keys, size);
    state->coded = 0;
    state->start += size;
    if (state->start < state->count) return 1;
    if (state->captured <= state->previous) return 0;
    state->previous = state->captured;
    state->captured = state->start = 0;
    return ++state->passes < EDGESHOT_PASSES;
}
#endif
