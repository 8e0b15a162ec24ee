/* The tuned kernels of coder.py, which explains them. */
#include "edgeshot_kernels.h"

enum { MEMBERS = EDGESHOT_STORED_ATOMS / GROUPS, DOTS_AT_ONCE = 4 };
enum { PAIRING_BITS = 5 };
enum { RUN = MEMBERS % DOTS_AT_ONCE ? 2 : DOTS_AT_ONCE }; /* atoms that one patch meets at once */
typedef const int8_t atom[PATCH_VALUES];

/* Kept out of line: a Cortex-M0+ has just enough registers for this loop alone. */
ES_NOINLINE int32_t es_coder_dot(const int8_t *left, const int8_t *right) {
    int32_t total = 0;
    ES_UNROLL(64)
    for (int index = 0; index < PATCH_VALUES; index++) {
        total += left[index] * right[index];
        ES_KEEP_ORDER(total);
    }
    return total;
}

/* `prepare` puts a patch in the form that `dots` reads fastest. `dots` multiplies some atoms by one
 * or two patches, into `out`, by atom and then by patch. */
#if ES_ARM_DSP
typedef uint32_t prepared[PATCH_VALUES / 2]; /* each four values as int16 pairs: even, odd */

/* Load two words in one instruction, and move past them. */
static inline void take_two(const uint32_t **words, uint32_t out[2]) {
    __asm__ volatile("ldrd %0, %1, [%2], #8"
                     : "=&r"(out[0]), "=&r"(out[1]), "+r"(*words)
                     :
                     : "memory");
}

static void prepare(const int8_t *patch, prepared out) {
    ES_UNROLL(16)
    for (int index = 0; index < PATCH_VALUES / 2; index += 2)
        es_widen(patch + 2 * index, &out[index], &out[index + 1]);
}

static ES_INLINE void dots(atom *atoms, int atom_count, prepared *patches, int patch_count,
                           int32_t out[DOTS_AT_ONCE]) {
    int32_t sums[DOTS_AT_ONCE] = {0};
    const uint32_t *next[2] = {patches[0], patches[patch_count - 1]};
    ES_UNROLL(16)
    for (int index = 0; index < PATCH_VALUES / 2; index += 2) {
        uint32_t values[2][2];
        __asm__ volatile("" ::: "memory"); /* else loads are hoisted, and registers spill */
        ES_UNROLL(2)
        for (int side = 0; side < patch_count; side++) take_two(&next[side], values[side]);
        ES_UNROLL(4)
        for (int which = 0; which < atom_count; which++) {
            uint32_t even, odd;
            es_widen(atoms[which] + 2 * index, &even, &odd);
            ES_UNROLL(2)
            for (int side = 0; side < patch_count; side++) {
                int32_t *sum = &sums[which * patch_count + side];
                *sum = es_smlad(odd, values[side][1], es_smlad(even, values[side][0], *sum));
            }
            __asm__ volatile("" ::: "memory");
        }
    }
    ES_UNROLL(4)
    for (int index = 0; index < DOTS_AT_ONCE; index++) out[index] = sums[index];
}
#else
typedef int8_t prepared[PATCH_VALUES];

static void prepare(const int8_t *patch, prepared out) { es_copy(out, patch, PATCH_VALUES); }

static inline void dots(atom *atoms, int atom_count, prepared *patches, int patch_count,
                        int32_t out[DOTS_AT_ONCE]) {
    for (int which = 0; which < atom_count; which++) {
        for (int side = 0; side < patch_count; side++)
            *out++ = es_coder_dot(atoms[which], patches[side]);
    }
}
#endif

static inline int32_t key_of(int32_t dot, int32_t index) {
    return es_abs(dot) << INDEX_BITS | (ATOMS - 1 - index);
}

/* The largest key among `count` atoms from `first`. */
ES_NOINLINE static int32_t best_key(atom *atoms, int32_t first, int32_t count, prepared *patch) {
    int32_t best = -1, best_index = 0, found[DOTS_AT_ONCE];
    ES_ASSERT(count % RUN == 0 && first + count <= EDGESHOT_STORED_ATOMS);
    for (int32_t index = first; index < first + count; index += RUN) {
        dots(&atoms[index], RUN, patch, 1, found);
        ES_UNROLL(4)
        for (int which = 0; which < RUN; which++) {
            if (es_abs(found[which]) > best)
                best = es_abs(found[which]), best_index = index + which;
        }
    }
    return key_of(best, best_index);
}

void es_coder_search(const int8_t *atoms, int32_t atoms_length, const int8_t *patches,
                     int32_t patches_length, int32_t *keys, int32_t keys_length) {
    ES_ASSERT(keys_length >= patches_length);
    for (int32_t index = 0; index < patches_length; index++) {
        prepared ready;
        prepare(patches + index * PATCH_VALUES, ready);
        keys[index] = best_key((atom *)atoms, 0, atoms_length, &ready);
    }
}

#if EDGESHOT_PROBES
/* Put a rank among the best so far, which are in falling order. */
static inline void insert(int32_t best[EDGESHOT_PROBES], int32_t rank) {
    int place = EDGESHOT_PROBES - 1;
    if (rank <= best[place]) return;
    for (; place > 0 && rank > best[place - 1]; place--) {
        best[place] = best[place - 1];
        ES_KEEP_ORDER(place);
    }
    best[place] = rank;
}
#endif

/* A patch and its mirror image: in every group, or in those with the best centroids. */
void es_coder_search_pair(const es_learnt *learnt, const int8_t *pair, int32_t *keys,
                          int32_t keys_length) {
    ES_ASSERT(keys_length >= 2);
    prepared ready[2];
    int32_t found[DOTS_AT_ONCE];
    prepare(pair, ready[0]);
    prepare(pair + PATCH_VALUES, ready[1]);
    keys[0] = keys[1] = 0;
#if EDGESHOT_PROBES
    /* A rank orders the pairings of a centroid with either patch, as a key orders atoms. */
    int32_t ranks[EDGESHOT_PROBES] = {0};
    for (int pairing = 0; pairing < 2 * GROUPS; pairing += DOTS_AT_ONCE) {
        dots(&ES_DICTIONARY(learnt)->centroids[pairing / 2], 2, ready, 2, found);
        ES_UNROLL(4)
        for (int index = 0; index < DOTS_AT_ONCE; index++)
            insert(ranks,
                   es_abs(found[index]) << PAIRING_BITS | (2 * GROUPS - 1 - pairing - index));
    }
    for (int probe = 0; probe < EDGESHOT_PROBES; probe++) {
        const int pairing = ~ranks[probe] & (2 * GROUPS - 1), mirrored = pairing & 1;
        const int32_t key = best_key(ES_DICTIONARY(learnt)->atoms, pairing / 2 * MEMBERS, MEMBERS,
                                     &ready[mirrored]);
        keys[mirrored] = es_max(keys[mirrored], key);
    }
#else
    for (int32_t index = 0; index < EDGESHOT_STORED_ATOMS; index += 2) {
        dots(&ES_DICTIONARY(learnt)->atoms[index], 2, ready, 2, found);
        ES_UNROLL(4)
        for (int each = 0; each < DOTS_AT_ONCE; each++)
            keys[each & 1] = es_max(keys[each & 1], key_of(found[each], index + each / 2));
    }
#endif
}
