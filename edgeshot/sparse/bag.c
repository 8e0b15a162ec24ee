/* A bag: patches are offered to it, and it keeps a bounded sample of their sparse codes. */
#include "edgeshot_sparse.h"

void es_begin_bag(es_bag *bag, int32_t mode) {
    bag->state.mode = mode;
    bag->state.random = EDGESHOT_RANDOM_STATE;
    es_hand_over(bag, 0);
}

/* Empty the bag for another mover. */
void es_hand_over(es_bag *bag, uint32_t mover_id) {
    bag->state.mover_id = mover_id;
    bag->state.offered = bag->state.kept = 0;
}

/* That rate, or a lower one if the bag could not hold a window of it. */
int32_t es_limit_rate(const es_bag *bag, int32_t patches_per_second) {
    if (bag->state.mode != SLIDING) return patches_per_second;
    return es_min(patches_per_second, SLIDING_RATE * EDGESHOT_SAMPLE / Q8_ONE);
}

/* For a window, the next slot while there is one. For a clip, reservoir sampling. */
int32_t es_choose_slot(es_bag *bag) {
    es_bag_state *state = &bag->state;
    state->offered += state->offered < LARGEST_INT32;
    state->random = es_next_random(state->random);
    /* Codes that have their zones already are sorted in the bag's second half. */
    const int32_t room = EDGESHOT_PLACES ? EDGESHOT_SAMPLE : EDGESHOT_SAMPLE / 2;
    if (state->mode == SLIDING) return state->kept < room ? state->kept : NO_SLOT;
    const int32_t slot = (int32_t)((uint64_t)state->random * (uint32_t)state->offered >> 32);
    return slot < EDGESHOT_SAMPLE ? slot : NO_SLOT;
}

/* A patch's histogram entry, from its dot product with its atom. */
static uint32_t code_of(int32_t zone, int32_t atom, int32_t product, int32_t mirrored) {
    const int32_t flags = (product < 0 ? NEGATIVE_BIT : 0) | (mirrored ? MIRRORED_BIT : 0);
    const int32_t mass = es_clamp(es_abs(product) >> MASS_SHIFT, 1, MAX_PATCH_MASS);
    const uint32_t bin = (uint32_t)(zone << ZONE_SHIFT | atom << ATOM_SHIFT | flags);
    ES_ASSERT(atom < EDGESHOT_STORED_ATOMS && bin >> (32 - MASS_BITS) == 0);
    return bin << MASS_BITS | (uint32_t)mass;
}

/* While there is room, the code that was in the slot moves to the end, so the sample stays in
 * random order, and its first slots are a fair sample too. */
static void keep(es_scratch *scratch, es_bag *bag, int32_t slot, uint32_t code, uint32_t place,
                 const int8_t *patch) {
    const int32_t end = bag->state.kept;
    ES_ASSERT(slot >= 0 && slot <= end && slot < EDGESHOT_SAMPLE);
    if (end < EDGESHOT_SAMPLE) bag->codes[bag->state.kept++] = bag->codes[slot];
    bag->codes[slot] = code;
#if EDGESHOT_PLACES
    if (end < EDGESHOT_PLACES) bag->places[end] = bag->places[slot];
    bag->places[slot] = place;
#else
    (void)place;
#endif
#if !ES_UPDATES_ATOMS
    (void)scratch, (void)patch;
#else
    es_patch *training = scratch->training_patches;
    if (bag->state.mode == TRAINING && slot < EDGESHOT_TRAINING_PATCHES) {
        if (end < EDGESHOT_TRAINING_PATCHES && end != slot)
            es_copy(training[end], training[slot], PATCH_VALUES);
        es_copy(training[slot], patch, PATCH_VALUES);
    }
#endif
}

void es_offer(const es_learnt *learnt, es_scratch *scratch, es_bag *bag, int32_t slot,
              es_patch pair[2], const es_whereabouts *where) {
    int32_t keys[2];
    es_search_pair(learnt, pair, keys);
    const int32_t mirrored = keys[1] > keys[0], atom = es_atom_of(keys[mirrored]);
    const int32_t product = es_dot(ES_DICTIONARY(learnt)->atoms[atom], pair[mirrored]);
    const uint32_t code =
        code_of(mirrored ? where->mirrored_zone : where->zone, atom, product, mirrored);
    keep(scratch, bag, slot, code, where->place, pair[mirrored]);
}
