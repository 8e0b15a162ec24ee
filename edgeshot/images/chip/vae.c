/* A class's score: Pearson's correlation of the features with their reconstruction.
 *
 * That is the class's mean plus some of each of its axes. The axes are at right angles and of unit
 * length, so the sums that the correlation needs follow from the amounts, and it is never built.
 */
#include "edgeshot_pictures.h"

enum { LARGEST_UNIT = 1 << 23 /* Q16; so that no weights can overflow a sum */ };

void es_begin_score(es_scoring *score, const int16_t *features, const es_centre *centre) {
    int32_t input_total = 0, total = 0;
    int64_t products = 0;
    ES_UNROLL(4)
    for (int index = 0; index < INPUTS; index++) {
        input_total += features[index];
        total += centre->mean[index];
        products += (int64_t)features[index] * centre->mean[index];
    }
    es_fill(score, 0, sizeof *score);
    score->features = features;
    score->input_total = (int64_t)input_total * (1 << ES_FEATURE_BITS);
    score->input_squares = es_energy_of(features, INPUTS);
    score->total = (int64_t)total * (1 << ES_FEATURE_BITS);
    score->squares = es_energy_of(centre->mean, INPUTS);
    score->products = products;
    score->units[HIDDEN] = ES_ONE;
}

/* Features are of unit length, so this stays within 32 bits. Of each four values, the middle two
 * have changed places. */
ES_NOINLINE static int32_t dot(const int16_t *features, const int8_t *values) {
    int32_t sum = 0;
    ES_UNROLL(15)
    for (int index = 0; index < INPUTS; index += 4) {
#if ES_ARM_DSP /* SMLAD takes two products at once, of halves that lie alike in their words */
        uint32_t four, even, odd, pairs[2];
        es_copy(&four, values + index, sizeof four);
        es_copy(pairs, features + index, sizeof pairs);
        __asm__("sxtb16 %0, %1" : "=r"(even) : "r"(four));
        __asm__("sxtb16 %0, %1, ror #8" : "=r"(odd) : "r"(four));
        __asm__("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(even), "r"(pairs[0]));
        __asm__("smlad %0, %1, %2, %0" : "+r"(sum) : "r"(odd), "r"(pairs[1]));
#else
        sum += features[index] * values[index] + features[index + 1] * values[index + 2] +
               features[index + 2] * values[index + 1] + features[index + 3] * values[index + 3];
#endif
        ES_KEEP_ORDER(sum);
    }
    return sum;
}

void es_add_axis(es_scoring *score, const es_axis *axis) {
    const int index = score->axes++;
    ES_ASSERT(index < HIDDEN);
    const int64_t along = (int64_t)dot(score->features, axis->values) * axis->step;
    score->along[index] = (es_q16)(along >> (ES_FEATURE_BITS + ES_STEP_BITS - 16));
    score->at_mean[index] = axis->at_mean * (1 << (16 - ES_FEATURE_BITS));
    score->totals[index] = axis->total * (1 << (16 - ES_TOTAL_BITS));
    score->units[index] = es_mul(axis->gain, score->along[index] - score->at_mean[index]);
}

void es_apply_layer(es_scoring *score, const es_layer *layer, int is_last) {
    es_q16 outputs[HIDDEN];
    for (int unit = 0; unit < HIDDEN; unit++) {
        int64_t sum = 0;
        ES_UNROLL(11)
        for (int input = 0; input <= HIDDEN; input++)
            sum += (int64_t)layer->weights[unit][input] * score->units[input];
        sum >>= layer->fraction_bits % 32;
        const es_q16 least = is_last || unit < LINEAR_UNITS ? -LARGEST_UNIT : 0;
        outputs[unit] = sum < least ? least : sum > LARGEST_UNIT ? LARGEST_UNIT : (es_q16)sum;
    }
    es_copy(score->units, outputs, sizeof outputs);
}

/* The sum of the products of two rows' deviations from their means, Q20. */
static int64_t spread(int64_t products, int64_t total, int64_t other_total) {
    return (products - (total >> 18) * (other_total >> 18) / INPUTS * 64) >> 10;
}

es_q16 es_end_score(es_scoring *score) {
    for (int index = 0; index < score->axes; index++) {
        const int64_t amount = es_clamp(score->units[index], -2 * ES_ONE, 2 * ES_ONE);
        score->total += amount * score->totals[index] >> 2;
        score->squares += amount * (2 * score->at_mean[index] + amount) >> 2;
        score->products += amount * score->along[index] >> 2;
    }
    const int64_t least = MIN_SQUARED_DEVIATION_Q16 << 4;
    const int64_t input = spread(score->input_squares, score->input_total, score->input_total);
    const int64_t output = spread(score->squares, score->total, score->total);
    const uint32_t both =
        es_isqrt64((uint64_t)((input > least ? input : least) * (output > least ? output : least)));
    return es_clamp(es_ratio(spread(score->products, score->input_total, score->total), both), 0,
                    ES_ONE);
}
