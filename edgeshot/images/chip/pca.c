/* A new class's principal axes, from one distorted copy at a time, since a chip cannot hold them
 * all. This is projection approximation subspace tracking with deflation (Yang, 1995).
 *
 * The class is then the probabilistic PCA that Python starts a VAE as.
 */
#include "edgeshot_pictures.h"

#ifndef EDGESHOT_RECOGNISE_ONLY
enum { GAIN_BITS = 10 };

static int16_t limited(int32_t value) { return (int16_t)es_clamp(value, INT16_MIN, INT16_MAX); }

/* Q15, as both rows are. */
static int32_t dot(const int16_t *one, const int16_t *other) {
    int64_t sum = 0;
    ES_UNROLL(12)
    for (int index = 0; index < INPUTS; index++) sum += (int64_t)one[index] * other[index];
    return limited((int32_t)((sum + (1 << (ES_FEATURE_BITS - 1))) >> ES_FEATURE_BITS));
}

/* Take from `rest` what lies along `axis`, and turn the axis towards what is left by `gain`. */
static void deflate(int16_t *rest, int16_t *axis, int32_t along, int32_t gain) {
    ES_UNROLL(4)
    for (int index = 0; index < INPUTS; index++) {
        const int32_t old = axis[index];
        const int16_t left = limited(rest[index] - es_round_shift(along * old, ES_FEATURE_BITS));
        rest[index] = left;
        axis[index] = limited(old + es_round_shift(gain * left, GAIN_BITS));
    }
}

void es_follow_sample(es_pca *state, es_taught *taught, es_describing *work) {
    int16_t *rest = work->features, *mean = taught->centre.mean;
    const int32_t count = ++state->samples;
    if (count == 1) {
        es_copy(mean, rest, sizeof taught->centre.mean);
        return;
    }
    for (int index = 0; index < INPUTS; index++) {
        rest[index] = limited(rest[index] - mean[index]);
        mean[index] = (int16_t)(mean[index] + es_mul(ES_ONE / count, rest[index]));
    }
    for (int which = 0; which < TAUGHT_AXES; which++) {
        int16_t *axis = taught->rest.basis[which];
        if (which == count - 2) { /* it starts as what the earlier axes have left */
            state->energies[which] = es_energy_of(rest, INPUTS) + 1;
            es_copy(axis, rest, sizeof work->features);
            es_rescale(axis, INPUTS, ES_ONE);
            return;
        }
        const int32_t along = dot(axis, rest);
        state->energies[which] += along * along;
        const es_q16 gain =
            es_ratio((int64_t)along * (1 << ES_FEATURE_BITS), state->energies[which]);
        deflate(rest, axis, along, limited(gain >> (16 - GAIN_BITS)));
    }
}

static void quantize(const int16_t *unit, const int16_t *mean, es_axis *axis) {
    int32_t largest = 1, energy = 0, total = 0;
    int64_t at_mean = 0;
    for (int index = 0; index < INPUTS; index++) largest = es_max(largest, es_abs(unit[index]));
    for (int index = 0; index < INPUTS; index++) {
        const int32_t value = es_round_shift(unit[index] * ((INT8_MAX << 16) / largest), 16);
        const int is_middle = index % 4 == 1 || index % 4 == 2;
        axis->values[is_middle ? index ^ 3 : index] = (int8_t)value;
        energy += value * value;
        total += value;
        at_mean += value * mean[index];
    }
    const es_q16 length = (es_q16)es_isqrt64((uint64_t)energy << 32);
    axis->step = (uint16_t)es_min(es_ratio(1 << ES_STEP_BITS, length), UINT16_MAX);
    axis->at_mean = limited((int32_t)(at_mean * axis->step >> ES_STEP_BITS));
    axis->total = limited((int32_t)((int64_t)total * axis->step >> (ES_STEP_BITS - ES_TOTAL_BITS)));
}

/* Each axis is smaller than a row of the basis, so it overwrites only rows that are done with. */
void es_finish_axes(const es_pca *state, es_taught *taught, es_describing *work) {
    int16_t (*basis)[INPUTS] = taught->rest.basis;
    for (int which = 0; which < TAUGHT_AXES; which++) { /* Gram and Schmidt */
        es_rescale(basis[which], INPUTS, ES_ONE);
        for (int later = which + 1; later < TAUGHT_AXES; later++)
            deflate(basis[later], basis[which], dot(basis[which], basis[later]), 0);
    }
    const int64_t noise = (int64_t)OUTPUT_VARIANCE_Q16 * state->samples
                          << (2 * ES_FEATURE_BITS - 16);
    for (int which = 0; which < TAUGHT_AXES; which++) {
        quantize(basis[which], taught->centre.mean, &work->axis);
        work->axis.gain = (uint16_t)es_min(
            es_ratio(state->energies[which], state->energies[which] + noise), UINT16_MAX);
        es_copy(&taught->rest.axes[which], &work->axis, sizeof work->axis);
    }
}
#endif
