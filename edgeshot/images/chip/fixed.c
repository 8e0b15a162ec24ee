/* Functions of Q16 numbers. */
#include "edgeshot_stills.h"

enum { LOG2_OF_E = 94548, LOG_OF_2 = 45426, LARGEST_EXPONENT = 10 * ES_ONE, SERIES_TERMS = 6 };

static uint64_t size_of(int64_t value) { return value < 0 ? 0 - (uint64_t)value : (uint64_t)value; }

es_q16 es_ratio(int64_t value, int64_t whole) {
    ES_ASSERT(whole >= 0);
    if (whole == 0) return 0;
    uint64_t size = size_of(value), divisor = (uint64_t)whole;
    while (size >> 47) size >>= 1, divisor >>= 1;
    const uint64_t ratio = divisor ? (size << 16) / divisor : size;
    const es_q16 limited = ratio >> 30 ? 1 << 30 : (es_q16)ratio;
    return value < 0 ? -limited : limited;
}

es_q16 es_sqrt(es_q16 value) { return (es_q16)es_isqrt64((uint64_t)es_max(value, 0) << 16); }

/* A whole power of two, times a polynomial that fits the powers from 0 to 1. */
es_q16 es_exp(es_q16 value) {
    static const uint32_t polynomial[] = {885, 3413, 15821, 45417};
    const es_q16 power =
        es_mul(es_clamp(value, -2 * LARGEST_EXPONENT, LARGEST_EXPONENT), LOG2_OF_E);
    const uint32_t fraction = (uint32_t)power & (ES_ONE - 1);
    uint32_t sum = 0;
    for (int term = 0; term < 4; term++) sum = ((sum + polynomial[term]) * fraction) >> 16;
    const es_q16 mantissa = (es_q16)(ES_ONE + sum);
    return power >= 0 ? mantissa << (power >> 16) : es_round_shift(mantissa, -(power >> 16));
}

/* Squaring a number from 1 to 2 gives the next bit of its logarithm. */
es_q16 es_log(es_q16 value) {
    es_q16 power = 0;
    for (value = es_max(value, 1); value < ES_ONE; value *= 2) power -= ES_ONE;
    for (; value >= 2 * ES_ONE; value /= 2) power += ES_ONE;
    for (es_q16 bit = ES_HALF; bit; bit /= 2) {
        value = es_square(value);
        if (value >= 2 * ES_ONE) value /= 2, power += bit;
    }
    return es_mul(power, LOG_OF_2);
}

es_q16 es_tanh(es_q16 value) {
    const uint32_t faded = (uint32_t)es_exp(-2 * es_min(es_abs(value), LARGEST_EXPONENT));
    const es_q16 size = (es_q16)(((ES_ONE - faded) << 15) / ((ES_ONE + faded) / 2));
    return value < 0 ? -size : size;
}

/* Taylor's series, from the term that has this power. */
static es_q16 series(es_q16 radians, es_q16 term, int power) {
    es_q16 sum = 0;
    for (const int end = power + 2 * SERIES_TERMS; power < end; power += 2) {
        sum += term;
        term = -es_mul(term, es_square(radians)) / ((power + 1) * (power + 2));
    }
    return sum;
}

es_q16 es_sin(es_q16 radians) { return series(radians, radians, 1); }
es_q16 es_cos(es_q16 radians) { return series(radians, ES_ONE, 0); }

es_q16 es_ramp(es_q16 value, es_q16 middle, es_q16 width) {
    return es_clamp(es_ratio(value - middle, width) + ES_HALF, 0, ES_ONE);
}

es_q16 es_centre_of(int index, int count) { return (2 * index + 1 - count) * ES_ONE / count; }

es_q16 es_peak_among(int32_t before, int32_t middle, int32_t after) {
    const int32_t bend = es_max(2 * (2 * middle - before - after), 0);
    return es_clamp(es_ratio(after - before, bend), -ES_HALF, ES_HALF);
}

void es_unit_length(const int64_t *values, int count, es_q16 *out) {
    uint64_t all_bits = 0, energy = 0;
    int shift = 0;
    for (int index = 0; index < count; index++) all_bits |= size_of(values[index]);
    while (all_bits >> shift >> 28) shift++;
    for (int index = 0; index < count; index++)
        energy += (uint64_t)((values[index] >> shift) * (values[index] >> shift));
    const uint32_t length = es_isqrt64(energy);
    for (int index = 0; index < count; index++)
        out[index] = es_ratio(values[index] >> shift, length);
}
