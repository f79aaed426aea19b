#include "api/overlay_files.h"

#include "api/answer.h"

enum { LONGEST_STEM = 200 }; /* leaves room for our endings in a file's name */

pith_status overlay_files_begin(const char *folder, OverlayFiles *files) {
    *files = (OverlayFiles){folder, .uses = json_object()};
    return files->uses ? folder_create(folder) : FAIL(PITH_NO_MEMORY, "out of memory");
}

static pith_status choose_path(OverlayFiles *files, const char *image) {
    const char *slash = strrchr(image, '/'), *name = slash ? slash + 1 : image;
    const char *dot = strrchr(name, '.');
    size_t length = dot && dot > name ? (size_t)(dot - name) : strlen(name);
    Path stem;
    TRY(path_format(&stem, "%.*s", length < LONGEST_STEM ? (int)length : LONGEST_STEM, name));
    for (;;) { /* a numbered name may in turn be another image's */
        json_int_t uses = json_integer_value(json_object_get(files->uses, stem.text)) + 1;
        if (json_object_set_new_nocheck(files->uses, stem.text, json_integer(uses)) != 0)
            return FAIL(PITH_NO_MEMORY, "out of memory");
        if (uses == 1)
            return path_format(&files->latest, "%s/%s.core.png", files->folder, stem.text);
        const Path taken = stem;
        TRY(path_format(&stem, "%s.%lld", taken.text, uses));
    }
}

static pith_status write_png(const Image *image, const char *path) {
    Arena arena = {0};
    uint8_t *bytes;
    size_t size;
    pith_status status = image_encode_png(&arena, image, &bytes, &size);
    if (status == PITH_OK)
        status = file_write(path, bytes, size);
    arena_free(&arena);
    return status;
}

pith_status overlay_files_add(OverlayFiles *files, const Model *model, pith_answer *answer) {
    Image image, overlay = {0};
    TRY(choose_path(files, answer->file));
    TRY(image_read(answer->file, &image));
    pith_status status = answer_draw(model, answer, &image, OVERLAY_SIDE, &overlay);
    image_free(&image);
    if (status == PITH_OK)
        status = write_png(&overlay, files->latest.text);
    image_free(&overlay);
    answer->overlay = files->latest.text;
    return status;
}

void overlay_files_end(OverlayFiles *files) {
    json_decref(files->uses);
    files->uses = NULL;
}
