/* Sparse histograms: sorted entries. A bin's lowest bit tells an atom from its mirror image. */
#include "edgeshot_sparse.h"

static void sift_down(uint32_t *values, int32_t root, int32_t end) {
    const uint32_t sinking = values[root];
    for (int32_t child; (child = 2 * root + 1) < end; root = child) {
        child += child + 1 < end && values[child + 1] > values[child];
        if (values[child] <= sinking) break;
        values[root] = values[child];
    }
    values[root] = sinking;
}

static void heapsort(uint32_t *values, int32_t count) {
    for (int32_t root = count / 2 - 1; root >= 0; root--) sift_down(values, root, count);
    for (int32_t end = count - 1; end > 0; end--) {
        uint32_t largest = values[0];
        values[0] = values[end];
        values[end] = largest;
        sift_down(values, 0, end);
    }
}

/* Scale the masses so that they sum to exactly TOTAL_MASS. */
void es_normalise(uint32_t *histogram, int32_t length) {
    uint32_t total = 0, so_far = 0, given = 0;
    for (int32_t index = 0; index < length; index++) total += histogram[index] & MASS_MASK;
    for (int32_t index = 0; index < length; index++) {
        so_far += histogram[index] & MASS_MASK;
        /* 64-bit division is slow on a small chip, so it is used only where it must be. */
        const uint32_t due = so_far <= TOTAL_MASS
                                 ? so_far * TOTAL_MASS / total
                                 : (uint32_t)((uint64_t)so_far * TOTAL_MASS / total);
        histogram[index] = (histogram[index] & ~(uint32_t)MASS_MASK) | (due - given);
        given = due;
    }
    ES_ASSERT(length == 0 || given == TOTAL_MASS);
}

/* Turn codes into their normalised histogram, in place. Returns the bins in it. */
int32_t es_summarise(uint32_t *codes, int32_t count) {
    int32_t length = 0;
    heapsort(codes, count);
    for (int32_t index = 0; index < count; index++) {
        if (length && codes[length - 1] >> MASS_BITS == codes[index] >> MASS_BITS) {
            ES_ASSERT((codes[length - 1] & MASS_MASK) + (codes[index] & MASS_MASK) <= MASS_MASK);
            codes[length - 1] += codes[index] & MASS_MASK;
        } else {
            codes[length++] = codes[index];
        }
    }
    es_normalise(codes, length);
    return length;
}

static int32_t count_above(const uint32_t *histogram, int32_t length, int32_t mass) {
    int32_t count = 0;
    for (int32_t index = 0; index < length; index++)
        count += (int32_t)(histogram[index] & MASS_MASK) > mass;
    return count;
}

/* Copy the largest EDGESHOT_BINS bins, with ties evenly thinned. Returns how many. */
int32_t es_keep_largest(const uint32_t *histogram, int32_t length, uint32_t kept[EDGESHOT_BINS]) {
    int32_t cutoff = 0, high = MASS_MASK, count = 0, tie = 0;
    while (cutoff < high) { /* bisect for the least mass that leaves few enough bins above it */
        int32_t middle = (cutoff + high) / 2;
        if (count_above(histogram, length, middle) > EDGESHOT_BINS) {
            cutoff = middle + 1;
        } else {
            high = middle;
        }
    }
    const int32_t above = count_above(histogram, length, cutoff),
                  ties = count_above(histogram, length, cutoff - 1) - above;
    for (int32_t index = 0; index < length; index++) {
        int32_t mass = (int32_t)(histogram[index] & MASS_MASK);
        if (mass > cutoff ||
            (mass == cutoff && es_is_picked(tie++, EDGESHOT_BINS - above, ties, 0)))
            kept[count++] = histogram[index];
    }
    ES_ASSERT(count == es_min(length, EDGESHOT_BINS));
    return count;
}

es_shared es_intersect(const uint32_t *left, int32_t left_length, const uint32_t *right,
                       int32_t right_length) {
    const uint32_t *end = right + right_length;
    es_shared shared = {0, 0};
    for (const uint32_t *entry = left; entry < left + left_length; entry++) {
        const uint32_t pair = *entry >> (MASS_BITS + 1); /* the bin and its mirror image */
        while (right < end && *right >> (MASS_BITS + 1) < pair) right++;
        for (const uint32_t *other = right; other < end && *other >> (MASS_BITS + 1) == pair;
             other++) {
            uint32_t mass =
                (uint32_t)es_min((int32_t)(*entry & MASS_MASK), (int32_t)(*other & MASS_MASK));
            if ((*entry ^ *other) >> MASS_BITS) {
                shared.mirrored += mass;
            } else {
                shared.direct += mass;
            }
        }
    }
    return shared;
}
