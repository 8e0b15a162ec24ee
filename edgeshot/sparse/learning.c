/* Online dictionary learning for k = 1. A weight for each atom stands in for A and B. */
#include "edgeshot_internal.h"

#ifndef EDGESHOT_RECOGNISE_ONLY
enum { MINI_BATCH = 50, ATOM_NORM = 127, DONE = -1 };
#define MAX_WEIGHT (INT64_C(1) << 27)

/* Point `atom` along `target`, rounding at random so that small steps are not lost. */
static void turn(int8_t *atom, int64_t *target, uint32_t random) {
    int64_t spread = 0, energy = 0;
    int shift = 0;
    for (int value = 0; value < VALUES; value++)
        spread |= target[value] < 0 ? -target[value] : target[value];
    while (spread >> shift >= 1 << 20) shift++;
    for (int value = 0; value < VALUES; value++) {
        target[value] >>= shift;
        energy += target[value] * target[value];
    }
    const int32_t norm = (int32_t)es_wide_root((uint64_t)es_dot(atom, atom) << 24);
    const uint64_t wanted = (uint64_t)es_clamp(norm, (ATOM_NORM - 1) << 12, (ATOM_NORM + 1) << 12);
    const int64_t scale = (int64_t)((wanted << 28) / es_wide_root((uint64_t)energy));
    for (int value = 0; value < VALUES; value++) {
        const int64_t dither = (int64_t)(random * (2u * (uint32_t)value + 1)) << 8;
        atom[value] =
            (int8_t)es_clamp((int32_t)((target[value] * scale + dither) >> 40), -127, 127);
    }
}

/* Move each atom that `keys` names towards its patches. */
static void update(edgeshot_learnt *learnt, int8_t (*batch)[VALUES], int32_t *keys, int32_t count) {
    for (int32_t first = 0; first < count; first++) {
        if (keys[first] == DONE || es_size_of(keys[first]) == 0) continue;
        const int32_t index = es_atom_of(keys[first]);
        int8_t *atom = learnt->atoms[index];
        int64_t weight = learnt->weights[index], target[VALUES];
        for (int value = 0; value < VALUES; value++) target[value] = weight * atom[value];
        for (int32_t later = first; later < count; later++) {
            if (keys[later] == DONE || es_atom_of(keys[later]) != index) continue;
            keys[later] = DONE;
            const int32_t product = es_dot(atom, batch[later]);
            weight += (int64_t)((uint64_t)((int64_t)product * product) / (ATOM_NORM * ATOM_NORM));
            for (int value = 0; value < VALUES; value++)
                target[value] += product * batch[later][value];
        }
        learnt->weights[index] = (uint32_t)(weight < MAX_WEIGHT ? weight : MAX_WEIGHT);
        learnt->random = es_next_random(learnt->random);
        turn(atom, target, learnt->random);
    }
}

/* Pass over the patches until the error stops falling. */
void es_learn(edgeshot_learnt *learnt, int8_t (*patches)[VALUES], int32_t count) {
    int64_t previous = -1;
    for (int pass = 0; pass < EDGESHOT_PASSES; pass++) {
        int64_t captured = 0;
        for (int32_t start = 0; start < count; start += MINI_BATCH) {
            int32_t keys[MINI_BATCH], size = es_min(MINI_BATCH, count - start);
            for (int32_t index = 0; index < size; index++) {
                keys[index] = es_search(learnt, patches[start + index]);
                captured += (int64_t)es_size_of(keys[index]) * es_size_of(keys[index]);
            }
            update(learnt, patches + start, keys, size);
        }
        if (captured <= previous) return;
        previous = captured;
    }
}
#endif
