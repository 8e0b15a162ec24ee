/* Orthogonal matching pursuit with k = 1: a patch's code is the atom with the largest |dot|. */
#include "edgeshot_sparse.h"

enum { MEMBERS = EDGESHOT_STORED_ATOMS / GROUPS };
typedef const int8_t atom[PATCH_VALUES];

int32_t es_dot(const int8_t *left, const int8_t *right) {
    int32_t total = 0;
    for (int index = 0; index < PATCH_VALUES; index += 4) {
        total += left[index] * right[index] + left[index + 1] * right[index + 1] +
                 left[index + 2] * right[index + 2] + left[index + 3] * right[index + 3];
    }
    return total;
}

/* `prepare` puts a patch in the form that `dots` reads fastest. `dots` multiplies two atoms by one
 * or two patches, into out[atom][patch]. */
#if ES_ARM_DSP
typedef uint32_t prepared[PATCH_VALUES / 2]; /* each four values as int16 pairs: even, odd */

static inline void widen(const int8_t *four, uint32_t *even, uint32_t *odd) {
    uint32_t word;
    es_copy(&word, four, sizeof word);
    __asm__("sxtb16 %0, %1" : "=r"(*even) : "r"(word));
    __asm__("sxtb16 %0, %1, ror #8" : "=r"(*odd) : "r"(word));
}

static inline int32_t smlad(uint32_t left, uint32_t right, int32_t total) {
    __asm__ volatile("smlad %0, %1, %2, %0" : "+r"(total) : "r"(left), "r"(right));
    return total;
}

static void prepare(const int8_t *patch, prepared out) {
    for (int index = 0; index < PATCH_VALUES / 2; index += 2)
        widen(patch + 2 * index, &out[index], &out[index + 1]);
}

static inline __attribute__((always_inline)) void dots(atom *atoms, prepared *patches,
                                                       int patch_count, int32_t out[2][2]) {
    int32_t sums[2][2] = {{0, 0}, {0, 0}};
    ES_UNROLL(16)
    for (int index = 0; index < PATCH_VALUES / 2; index += 2) {
        uint32_t even[2], odd[2];
        __asm__ volatile("" ::: "memory"); /* else loads are hoisted, and registers spill */
        widen(atoms[0] + 2 * index, &even[0], &odd[0]);
        widen(atoms[1] + 2 * index, &even[1], &odd[1]);
        ES_UNROLL(2)
        for (int mirrored = 0; mirrored < patch_count; mirrored++) {
            uint32_t first = patches[mirrored][index], second = patches[mirrored][index + 1];
            sums[0][mirrored] = smlad(odd[0], second, smlad(even[0], first, sums[0][mirrored]));
            sums[1][mirrored] = smlad(odd[1], second, smlad(even[1], first, sums[1][mirrored]));
        }
    }
    es_copy(out, sums, sizeof sums);
}
#else
typedef int8_t prepared[PATCH_VALUES];

static void prepare(const int8_t *patch, prepared out) { es_copy(out, patch, PATCH_VALUES); }

/* Kept out of line: a Cortex-M0+ has just enough registers for this loop alone. */
ES_NOINLINE static int32_t long_dot(const int8_t *left, const int8_t *right) {
    int32_t total = 0;
    ES_UNROLL(64)
    for (int index = 0; index < PATCH_VALUES; index++) {
        total += left[index] * right[index];
        ES_KEEP_ORDER(total);
    }
    return total;
}

static inline void dots(atom *atoms, prepared *patches, int patch_count, int32_t out[2][2]) {
    for (int mirrored = 0; mirrored < patch_count; mirrored++) {
        out[0][mirrored] = long_dot(atoms[0], patches[mirrored]);
        out[1][mirrored] = long_dot(atoms[1], patches[mirrored]);
    }
}
#endif

static inline int32_t key_of(int32_t dot, int32_t index) {
    return es_abs(dot) << INDEX_BITS | (ATOMS - 1 - index);
}

/* The best of `best` and the keys of the two atoms from `first`. */
static inline int32_t best_of_two(int32_t best, int32_t first_dot, int32_t second_dot,
                                  int32_t first) {
    return es_max(es_max(best, key_of(first_dot, first)), key_of(second_dot, first + 1));
}

/* The largest key among `count` atoms from `first`. */
static int32_t best_key(const es_learnt *learnt, int32_t first, int32_t count, prepared *patch) {
    int32_t best = 0, found[2][2];
    ES_ASSERT(count % 2 == 0 && first + count <= EDGESHOT_STORED_ATOMS);
    for (int32_t index = first; index < first + count; index += 2) {
        dots(&learnt->atoms[index], patch, 1, found);
        best = best_of_two(best, found[0][0], found[1][0], index);
    }
    return best;
}

int32_t es_search(const es_learnt *learnt, const int8_t *patch) {
    prepared ready;
    prepare(patch, ready);
    return best_key(learnt, 0, EDGESHOT_STORED_ATOMS, &ready);
}

/* A patch and its mirror image: in every group, or in those with the best centroids. */
void es_search_pair(const es_learnt *learnt, es_patch pair[2], int32_t keys[2]) {
    prepared ready[2];
    int32_t found[2][2];
    prepare(pair[0], ready[0]);
    prepare(pair[1], ready[1]);
    keys[0] = keys[1] = 0;
#if EDGESHOT_PROBES
    int32_t ranks[2 * GROUPS]; /* |dot| of each centroid with the patch, then with its mirror */
    for (int group = 0; group < GROUPS; group += 2) {
        dots(&learnt->centroids[group], ready, 2, found);
        for (int index = 0; index < 4; index++)
            ranks[2 * group + index] = es_abs(found[index >> 1][index & 1]);
    }
    for (int probe = 0; probe < EDGESHOT_PROBES; probe++) {
        int best = 0;
        for (int pairing = 1; pairing < 2 * GROUPS; pairing++) {
            if (ranks[pairing] > ranks[best]) best = pairing;
        }
        ranks[best] = -1; /* so that it is not chosen again */
        const int group = best >> 1, mirrored = best & 1;
        const int32_t key = best_key(learnt, group * MEMBERS, MEMBERS, &ready[mirrored]);
        keys[mirrored] = es_max(keys[mirrored], key);
    }
#else
    for (int32_t index = 0; index < EDGESHOT_STORED_ATOMS; index += 2) {
        dots(&learnt->atoms[index], ready, 2, found);
        for (int mirrored = 0; mirrored < 2; mirrored++)
            keys[mirrored] =
                best_of_two(keys[mirrored], found[0][mirrored], found[1][mirrored], index);
    }
#endif
}
