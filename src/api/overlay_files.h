/* The pictures that explaining writes: `x.jpg` gets `x.core.png`, which can never be the image
 * itself, and the next `x` from another folder gets `x.2.core.png`. */
#ifndef PITH_API_OVERLAY_FILES_H
#define PITH_API_OVERLAY_FILES_H

#include "base/arena.h"
#include "io/json.h"

/* `OverlayFiles files = {0};` is safe to end. */
typedef struct {
    const char *folder;
    json_t *uses; /* how often each name has been given out */
} OverlayFiles;

pith_status overlay_files_begin(const char *folder, OverlayFiles *files);

/* Chooses the path of this image's picture. */
pith_status overlay_files_name(Arena *arena, OverlayFiles *files, const char *image,
                               const char **path);

void overlay_files_end(OverlayFiles *files);

#endif
