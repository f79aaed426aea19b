#include "data/files.h"

#include "base/file.h"
#include "data/folder.h"

static pith_status expand(Walk *walk, const char *path) {
    if (!is_folder(path))
        return walk_add(walk, path);
    const int before = walk->count;
    TRY(walk_start(walk, path));
    TRY(walk_collect(walk, path));
    if (walk->count == before)
        return FAIL(PITH_BAD_INPUT, "%s: no images in or below this folder; give image files",
                    path);
    return PITH_OK;
}

pith_status files_expand(Arena *arena, const char *const *paths, size_t count,
                         const pith_monitor *monitor, FileList *files) {
    Walk walk = {.arena = arena, .monitor = monitor};
    pith_status status = PITH_OK;
    for (size_t i = 0; i < count && status == PITH_OK; i++)
        status = expand(&walk, paths[i]);
    walk_end(&walk);
    walk_report_masks(&walk, monitor);
    *files = (FileList){walk.paths, (size_t)walk.count};
    return status;
}
