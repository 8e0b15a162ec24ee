/* What the library's files share. Each follows the Python module of its name, bit for bit. */
#ifndef EDGESHOT_INTERNAL_H
#define EDGESHOT_INTERNAL_H

#include "edgeshot.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "edgeshot needs a little-endian processor"
#endif

#if defined(__GNUC__) /* these need no header, which a freestanding build may lack */
#define es_copy __builtin_memcpy
#define es_fill __builtin_memset
#else
#include <string.h>
#define es_copy memcpy
#define es_fill memset
#endif

#if defined(__GNUC__) /* hints for the few loops that take nearly all the time */
#define ES_PRAGMA(text) _Pragma(#text)
#define ES_UNROLL(times) ES_PRAGMA(GCC unroll times)
#define ES_APART __attribute__((noinline))
/* Left to itself, a compiler does all the loads of a long sum first, and runs out of registers;
 * and it turns a loop that shifts an array into memmove, which a board may lack. */
#define ES_KEEP_ORDER(sum) __asm__ volatile("" : "+r"(sum) : : "memory")
#else
#define ES_UNROLL(times)
#define ES_APART
#define ES_KEEP_ORDER(sum)
#endif

#if defined(__GNUC__) && defined(__arm__) && defined(__ARM_FEATURE_SIMD32)
#define ES_DSP 1 /* Cortex-M4 and M7 */
#else
#define ES_DSP 0
#endif

#ifdef EDGESHOT_RECOGNISE_ONLY
#define ES_LEARNT(es) ((void)(es), &edgeshot_exported)
#else
#define ES_LEARNT(es) (&(es)->learnt)
#endif

enum { VALUES = EDGESHOT_VALUES, CELL = EDGESHOT_CELL };
enum { ES_CLIP, ES_TEACH, ES_WATCH };
#define NO_CLASS 0xFFFF /* no label, or the class_id of background */
#define MASS_BITS 17    /* a histogram's entry is a bin above its mass */
#define MASS 0x1FFFFu
#define WHOLE 65535u
#define ALIKE 4096u /* the similarity that is a score of one half */
#define THRESHOLD (7 * ALIKE / 10)
#define LEAST_SELF_SIMILARITY (WHOLE / 8)
#define BREAK_MS 2000

typedef struct {
    const char *text;
    uint16_t size;
} es_label;

extern const edgeshot_learnt edgeshot_exported;
extern const es_label edgeshot_exported_labels[EDGESHOT_EXPORTED_CLASSES + 1];

static inline int32_t es_min(int32_t a, int32_t b) { return a < b ? a : b; }
static inline int32_t es_max(int32_t a, int32_t b) { return a > b ? a : b; }
static inline int32_t es_abs(int32_t a) { return a < 0 ? -a : a; }
static inline int32_t es_clamp(int32_t a, int32_t low, int32_t high) {
    return es_min(es_max(a, low), high);
}
static inline int32_t es_since(uint32_t now_ms, uint32_t then_ms) {
    return (int32_t)(now_ms - then_ms);
}

/* Marsaglia's xorshift32. */
static inline uint32_t es_next_random(uint32_t state) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^ state << 5;
}

/* True for `quota` of the indices below `total`, evenly spread. */
static inline int es_is_picked(int32_t index, int32_t quota, int32_t total, int32_t phase) {
    return quota >= total || (index * quota + phase) % total < quota;
}

/* A search answers with a key, which orders by |dot| and then prefers the earlier atom. */
static inline int32_t es_atom_of(int32_t key) { return 1023 - (key & 1023); }
static inline int32_t es_size_of(int32_t key) { return key >> 10; }

/* integers.c */
uint32_t es_root(uint32_t value);
uint32_t es_wide_root(uint64_t value);

/* shrink.c */
void es_grid(int32_t cells, int32_t width, int32_t height, int32_t *rows, int32_t *columns);
void es_shrink_begin(edgeshot_scale *scale, const edgeshot_frame *frame);
void es_shrink_row(edgeshot_scale *scale, const edgeshot_frame *frame, const uint8_t *row,
                   uint8_t *out);

/* flow.c and blocks.c */
typedef struct {
    const uint8_t *before, *after;
    int32_t rows, columns; /* of cells */
} es_frames;
int32_t es_find_change(const es_frames *frames, uint8_t *change);
void es_find_flow(const es_frames *frames, const uint8_t *strengths, int32_t moving,
                  int32_t matches, edgeshot_flow *field);
void es_match(const es_frames *frames, int32_t y, int32_t x, int32_t *right, int32_t *down);

/* patches.c */
typedef struct {
    const edgeshot_flow *earlier, *later;
    int32_t rows, columns;
} es_moments;
typedef struct {
    int32_t x, y, half_height;
} es_mover;
int es_is_patch(const es_moments *moments, int32_t row, int32_t column);
void es_gather(const es_moments *moments, int32_t row, int32_t column, int8_t pair[2][VALUES]);
void es_track(edgeshot_scale *scale, const edgeshot_flow *field, int32_t elapsed_ms);
es_mover es_locate(const edgeshot_scale *scale);
int32_t es_zone(const es_mover *mover, int32_t row, int32_t column);

/* coder.c */
int32_t es_dot(const int8_t *left, const int8_t *right);
int32_t es_search(const edgeshot_learnt *learnt, const int8_t *patch);
void es_search_pair(const edgeshot_learnt *learnt, int8_t pair[2][VALUES], int32_t keys[2]);

/* stream.c */
void es_begin(edgeshot *es, int32_t mode);
void es_begin_frame(edgeshot *es, edgeshot_scale *scale);
void es_take_row(edgeshot *es, edgeshot_scale *scale, const uint8_t *row);
void es_end_frame(edgeshot *es, edgeshot_scale *scale);

/* histogram.c */
typedef struct {
    uint32_t direct, mirrored;
} es_shared;
int32_t es_summarise(uint32_t *codes, int32_t count);
void es_normalise(uint32_t *histogram, int32_t length);
int32_t es_keep_largest(const uint32_t *histogram, int32_t length, uint32_t *kept);
es_shared es_intersect(const uint32_t *left, int32_t left_length, const uint32_t *right,
                       int32_t right_length);

/* examples.c */
void es_rate(edgeshot *es, uint32_t *codes, int32_t count);
uint16_t es_best_label(const edgeshot *es);
void es_add_example(edgeshot *es, uint16_t class_id);
void es_forget(edgeshot_learnt *learnt, uint16_t class_id);

/* spotting.c and learning.c */
void es_spot(edgeshot *es);
void es_learn(edgeshot_learnt *learnt, int8_t (*patches)[VALUES], int32_t count);

#endif
