#include "api/overlay_files.h"

#include <string.h>

#include "base/file.h"
#include "data/own_output.h"

enum { LONGEST_STEM = 200 }; /* leaves room for our endings in a file's name */

pith_status overlay_files_begin(const char *folder, OverlayFiles *files) {
    *files = (OverlayFiles){folder, .uses = json_object()};
    if (!files->uses)
        return FAIL_NO_MEMORY();
    TRY(folder_create(folder));
    return own_output_mark(folder);
}

pith_status overlay_files_name(Arena *arena, OverlayFiles *files, const char *image,
                               const char **path) {
    const char *slash = strrchr(image, '/'), *name = slash ? slash + 1 : image;
    const char *dot = strrchr(name, '.');
    size_t length = dot && dot > name ? (size_t)(dot - name) : strlen(name);
    Path stem;
    TRY(path_format(&stem, "%.*s", length < LONGEST_STEM ? (int)length : LONGEST_STEM, name));
    for (;;) { /* a numbered name may in turn be another image's */
        json_int_t uses = json_integer_value(json_object_get(files->uses, stem.text)) + 1;
        if (json_object_set_new_nocheck(files->uses, stem.text, json_integer(uses)) != 0)
            return FAIL_NO_MEMORY();
        if (uses == 1)
            break;
        const Path taken = stem;
        TRY(path_format(&stem, "%s.%lld", taken.text, uses));
    }
    TRY_SET(*path, arena_format(arena, "%s/%s" PICTURE_ENDING, files->folder, stem.text));
    return PITH_OK;
}

void overlay_files_end(OverlayFiles *files) {
    json_decref(files->uses);
    files->uses = NULL;
}
