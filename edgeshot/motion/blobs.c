/* The scene's heat -> blobs: the boxes of its connected warm tiles. */
#include "edgeshot_movers.h"

#if EDGESHOT_SCENES
/* Put a tile on the stack if it is warm and new. Returns the stack's new height. */
static int32_t visit(es_scene *scene, int32_t tile, int32_t waiting) {
    if (scene->heat[tile] < WARM || scene->marks[tile] & VISITED) return waiting;
    ES_ASSERT(waiting < EDGESHOT_MOST_CELLS);
    scene->marks[tile] |= VISITED;
    scene->stack[waiting] = (uint16_t)tile;
    return waiting + 1;
}

/* Visit the warm tiles that are joined to the one on the stack. */
static es_box flood(es_scene *scene, int32_t rows, int32_t columns) {
    es_box box = {.left = columns, .top = rows};
    for (int32_t waiting = 1; waiting > 0;) {
        const int32_t tile = scene->stack[--waiting], row = tile / columns, column = tile % columns;
        es_box own = {column, row, column + 1, row + 1, scene->heat[tile]};
        es_absorb(&box, &own);
        for (int32_t y = es_max(row - 1, 0); y < es_min(row + 2, rows); y++) {
            for (int32_t x = es_max(column - 1, 0); x < es_min(column + 2, columns); x++)
                waiting = visit(scene, y * columns + x, waiting);
        }
    }
    return box;
}

/* Fill `scene->blobs` with the heaviest, in order. The rest of them get no heat. */
void es_find_blobs(es_scene *scene, int32_t rows, int32_t columns) {
    es_box *blobs = scene->blobs;
    for (int index = 0; index < MAX_BLOBS; index++) blobs[index].heat = 0;
    for (int32_t tile = 0; tile < rows * columns; tile++) {
        if (!visit(scene, tile, 0)) continue;
        const es_box blob = flood(scene, rows, columns);
        if (blob.heat < MIN_BLOB_HEAT || blob.heat <= blobs[MAX_BLOBS - 1].heat) continue;
        int place = MAX_BLOBS - 1;
        for (; place > 0 && blobs[place - 1].heat < blob.heat; place--) {
            blobs[place] = blobs[place - 1];
            ES_KEEP_ORDER(place);
        }
        blobs[place] = blob;
    }
}

/* Grow `box` to cover `other`, and take its heat from it. */
void es_absorb(es_box *box, es_box *other) {
    box->left = es_min(box->left, other->left);
    box->top = es_min(box->top, other->top);
    box->right = es_max(box->right, other->right);
    box->bottom = es_max(box->bottom, other->bottom);
    box->heat += other->heat;
    other->heat = 0;
}

/* Whether they are at most a tile apart, plus this share (Q8) of the taller one's height sideways,
 * or half of that vertically. */
int es_are_near(const es_box *one, const es_box *other, int32_t share) {
    const int32_t reach =
        share * es_max(one->bottom - one->top, other->bottom - other->top) / Q8_ONE;
    const int32_t across = es_max(one->left - other->right, other->left - one->right);
    const int32_t down = es_max(one->top - other->bottom, other->top - one->bottom);
    return across <= 1 + reach && down <= 1 + reach / 2;
}
#endif
