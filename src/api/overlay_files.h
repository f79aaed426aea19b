/* The pictures that explaining writes: `x.jpg` gets `x.core.png`, which can never be the image
 * itself, and the next `x` from another folder gets `x.2.core.png`. */
#ifndef PITH_API_OVERLAY_FILES_H
#define PITH_API_OVERLAY_FILES_H

#include "base/file.h"
#include "io/json.h"
#include "model/model.h"
#include "pith/model.h"

/* `OverlayFiles files = {0};` is safe to end. */
typedef struct {
    const char *folder;
    json_t *uses; /* how often each name has been given out */
    Path latest;
} OverlayFiles;

pith_status overlay_files_begin(const char *folder, OverlayFiles *files);

/* Writes the picture, and sets `answer->overlay` until the next call. */
pith_status overlay_files_add(OverlayFiles *files, const Model *model, pith_answer *answer);

void overlay_files_end(OverlayFiles *files);

#endif
