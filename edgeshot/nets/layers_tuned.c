/* The tuned kernel of layers.py, which explains it. */
#include "edgeshot_kernels.h"

void es_layers_dots(const int8_t *weights, int32_t weights_length, const int8_t *patch,
                    int32_t patch_length, int32_t *sums) {
    ES_ASSERT(patch_length % INPUTS_AT_ONCE == 0);
    ES_ASSERT(weights_length >= OUTPUTS_AT_ONCE * patch_length);
    int32_t totals[OUTPUTS_AT_ONCE] = {0};
    for (const int8_t *end = patch + patch_length; patch != end;
         patch += INPUTS_AT_ONCE, weights += INPUTS_AT_ONCE) {
#if ES_ARM_DSP
        ES_UNROLL(4)
        for (int index = 0; index < INPUTS_AT_ONCE; index += 4) {
            uint32_t even, odd, own_even, own_odd;
            es_widen(patch + index, &even, &odd);
            ES_UNROLL(4)
            for (int output = 0; output < OUTPUTS_AT_ONCE; output++) {
                es_widen(weights + output * patch_length + index, &own_even, &own_odd);
                totals[output] = es_smlad(odd, own_odd, es_smlad(even, own_even, totals[output]));
                __asm__ volatile("" ::: "memory"); /* else loads are hoisted, and registers spill */
            }
        }
#else
        ES_UNROLL(16)
        for (int index = 0; index < INPUTS_AT_ONCE; index++) {
            ES_UNROLL(4)
            for (int output = 0; output < OUTPUTS_AT_ONCE; output++)
                totals[output] += patch[index] * weights[output * patch_length + index];
            /* Else the sums are put off until all is loaded, and registers spill. */
            __asm__ volatile(""
                             : "+r"(totals[0]), "+r"(totals[1]), "+r"(totals[2]),
                               "+r"(totals[3])::"memory");
        }
#endif
    }
    ES_UNROLL(4)
    for (int output = 0; output < OUTPUTS_AT_ONCE; output++) sums[output] = totals[output];
}
