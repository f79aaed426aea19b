#include "model/source.h"

#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "model/architecture.h"

pith_status source_find(const Source *source, const char *file, Path *path) {
    if (!source->hub) {
        TRY(path_format(path, "%s/%s", source->name, file));
        if (!is_file(path->text))
            path->text[0] = '\0';
        return PITH_OK;
    }
    const pith_status status = hub_fetch(source->hub, file, path);
    if (status == PITH_OK || status == PITH_CANCELLED)
        return status;
    /* Until the hub has known the name, it may as well be a mistyped path. */
    return FAIL(status, "%s: %s%s", source->name,
                *source->hub->commit ? "" : "no such folder, and ", pith_error_message());
}

pith_status source_refuse(const Source *source, const char *key, const json_t *value) {
    char *text = json_dumps(value, JSON_ENCODE_ANY);
    error_set("%s: Pith cannot run a model whose %s is %.100s; use a plain ViT, DeiT or DINOv2",
              source->name, key, text ? text : "missing");
    free(text);
    return PITH_UNSUPPORTED;
}

static pith_status fail_value(const Source *source, const char *key, const char *expected) {
    return FAIL(PITH_BAD_INPUT, "%s: \"%s\" in its configuration must be %s; correct or restore it",
                source->name, key, expected);
}

static const json_t *given(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static bool take_integer(const json_t *value, int least, int *integer) {
    const double number = json_number_value(value);
    if (!json_is_number(value) || number < least || number > INT_MAX || number != floor(number))
        return false;
    *integer = (int)number;
    return true;
}

pith_status source_integer(const Source *source, const json_t *object, const char *key,
                           int *value) {
    const json_t *found = given(object, key);
    if (found && !take_integer(found, 0, value))
        return fail_value(source, key, "a whole number");
    return PITH_OK;
}

pith_status source_size(const Source *source, const json_t *object, const char *key, int *height,
                        int *width) {
    const json_t *size = given(object, key), *first = size, *second = size;
    if (json_is_object(size)) {
        first = json_object_get(size, "height");
        second = json_object_get(size, "width");
    } else if (json_array_size(size) == 2) {
        first = json_array_get(size, 0);
        second = json_array_get(size, 1);
    }
    if (size && !(take_integer(first, 1, height) && take_integer(second, 1, width)))
        return fail_value(source, key, "a size in pixels");
    return PITH_OK;
}

pith_status source_side(const Source *source, const json_t *object, const char *key, int *side) {
    int other = *side;
    TRY(source_size(source, object, key, side, &other));
    return other == *side ? PITH_OK : source_refuse(source, key, json_object_get(object, key));
}

pith_status source_channels(const Source *source, const json_t *object, const char *key,
                            float values[3]) {
    const json_t *found = given(object, key);
    const size_t count = json_array_size(found);
    for (size_t channel = 0; found && channel < 3; channel++) {
        const json_t *one =
            count == 1 || count == 3 ? json_array_get(found, channel % count) : found;
        if (!json_is_number(one))
            return fail_value(source, key, "one number or three");
        values[channel] = (float)json_number_value(one);
    }
    return PITH_OK;
}

int source_hidden_width(int width, double ratio) {
    return (int)fmin(fmax(width * ratio, 0), INT_MAX);
}

pith_status source_name_classes(const json_t *names, int classes, Model *model) {
    Arena arena = {0};
    const int known = MIN(classes, MAX_CLASSES);
    const char **texts;
    TRY_NEW(&arena, texts, known);
    for (int i = 0; i < known; i++) {
        char key[16];
        snprintf(key, sizeof key, "%d", i);
        texts[i] = json_text_at(names, key, json_string_value(json_array_get(names, (size_t)i)));
    }
    const pith_status status = architecture_name_classes(model, texts, classes);
    arena_free(&arena);
    return status;
}

void source_notice_fit(const Source *source, const char *theirs, const char *ours) {
    monitor_notice(source->monitor,
                   "%s: it asks for %s; Pith uses %s, so answers may differ a little", source->name,
                   theirs, ours);
}
