/* The network that says what a cell shows. Its weights are int8, and its hidden units Q8. */
#include "edgeshot_meter.h"

enum {
    AT_ONCE = 4 /* outputs, which share each load of an input */,
    INPUT_BITS = 12,
    HIDDEN_BITS = 8,
    STEP_BITS = 24
};

ES_NOINLINE static void dots(const int16_t *inputs, const int8_t *weights, int count,
                             int32_t out[AT_ONCE]) {
    int32_t a = 0, b = 0, c = 0, d = 0;
    ES_ASSERT(count % 8 == 0);
    for (const int16_t *end = inputs + count; inputs < end; inputs += 8, weights += 8 * AT_ONCE) {
        ES_UNROLL(8)
        for (int index = 0; index < 8; index++) {
            const int32_t input = inputs[index];
            const int8_t *own = weights + index * AT_ONCE;
            a += input * own[0], b += input * own[1], c += input * own[2], d += input * own[3];
            ES_KEEP_ORDER(a);
        }
    }
    out[0] = a, out[1] = b, out[2] = c, out[3] = d;
}

static es_q16 output_of(const es_layer *layer, int unit, int32_t dot, int input_bits) {
    return (es_q16)((int64_t)dot * layer->steps[unit] >> (input_bits + STEP_BITS - 16)) +
           layer->biases[unit];
}

void es_classify_features(es_classifying *work, es_outcomes outcomes) {
    es_q16 highest = INT32_MIN;
    for (int index = 0; index < LAYERS; index++) {
        const es_layer *layer = &edgeshot_layers[index];
        int32_t found[AT_ONCE] = {0};
        for (int unit = 0; unit < layer->outputs; unit++) {
            if (unit % AT_ONCE == 0)
                dots(work->units[index % 2], layer->weights + unit * layer->inputs, layer->inputs,
                     found);
            const es_q16 value =
                output_of(layer, unit, found[unit % AT_ONCE], index ? HIDDEN_BITS : INPUT_BITS);
            if (index == LAYERS - 1)
                highest = es_max(highest, outcomes[unit] = value);
            else
                work->units[1 - index % 2][unit] =
                    (int16_t)es_clamp(es_round_shift(value, 16 - HIDDEN_BITS), 0, INT16_MAX);
        }
    }
    int32_t total = 0;
    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        total += outcomes[outcome] = es_exp(outcomes[outcome] - highest);
    const es_q16 scale = es_ratio(ES_ONE, total);
    for (int outcome = 0; outcome < OUTCOMES; outcome++)
        outcomes[outcome] = es_mul(outcomes[outcome], scale);
}
