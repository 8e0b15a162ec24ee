/* A wide blur by the first singular vectors of its matrices, which is far less work than they. */
#include "edgeshot_stills.h"

enum { VECTOR_BITS = 13, EXTRA_BITS = 8 /* of fraction, in `es_light` */ };

void es_gather_light(es_light light, int y, const int16_t *row) {
    const es_smoother *down = &edgeshot_light_down, *across = &edgeshot_light_across;
    const int16_t *vector = across->analysis;
    int32_t weights[LIGHT_RANK];
    for (int first = 0; first < LIGHT_RANK; first++)
        weights[first] = down->analysis[first * down->inputs + y];
    for (int second = 0; second < LIGHT_RANK; second++) {
        int32_t sum = 0;
        ES_UNROLL(56)
        for (int x = 0; x < LIGHT_COLUMNS; x++) {
            sum += row[x] * vector[x];
            ES_KEEP_ORDER(sum);
        }
        vector += LIGHT_COLUMNS;
        sum = es_round_shift(sum, VECTOR_BITS);
        ES_UNROLL(10)
        for (int first = 0; first < LIGHT_RANK; first++)
            light[first][second] += (sum * weights[first]) >> (VECTOR_BITS - EXTRA_BITS);
    }
}

void es_subtract_light(es_light light, int y, int16_t *row) {
    const es_smoother *down = &edgeshot_light_down, *across = &edgeshot_light_across;
    int32_t amounts[LIGHT_RANK];
    for (int second = 0; second < LIGHT_RANK; second++) {
        int32_t sum = 0;
        ES_UNROLL(10)
        for (int first = 0; first < LIGHT_RANK; first++)
            sum += es_round_shift(light[first][second], EXTRA_BITS) *
                   down->synthesis[y * LIGHT_RANK + first];
        amounts[second] = es_round_shift(sum, VECTOR_BITS);
    }
    const int16_t *vectors = across->synthesis;
    for (int x = 0; x < across->outputs; x++) {
        int32_t sum = 0;
        ES_UNROLL(10)
        for (int second = 0; second < LIGHT_RANK; second++) sum += amounts[second] * *vectors++;
        row[x] = (int16_t)(row[x] - es_round_shift(sum, VECTOR_BITS));
    }
}
