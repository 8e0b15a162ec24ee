/* What the public calls of a model of pictures share. */
#ifndef EDGESHOT_ENTRIES_H
#define EDGESHOT_ENTRIES_H

#include "edgeshot_pictures.h"
#include "edgeshot_watching.h"

extern const uint32_t edgeshot_exported_records[EDGESHOT_EXPORTED_BYTES / 4 + 1];

/* entries.c. Each that reads a record returns 0 on success. */
uint32_t es_record_bytes(const es_entry *entry);
int es_fetch(const edgeshot *es, int entry, uint32_t offset, void *bytes, uint32_t size);
int es_last_entry(const edgeshot *es, int kind); /* or EDGESHOT_NONE */
/* The ground that frames are compared with for `es->purpose`, or EDGESHOT_NONE. */
int es_ground_entry(const edgeshot *es);
/* Score the features in the arena against a class's entry. */
int es_score_entry(edgeshot *es, int entry, es_q16 *score);
edgeshot_error es_set_thresholds(edgeshot *es);

/* seeing.c */
/* Whether the frames now go to `es_finding.frame`, and not straight to the view. */
int es_keeps_frames(const edgeshot *es);
/* Turn the last frame into the view, and note in `es->is_empty` whether it showed only the ground.
 */
edgeshot_error es_make_view(edgeshot *es);
void es_make_features(edgeshot *es);

#endif
