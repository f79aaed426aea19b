#include "json.h"

#include <math.h>
#include <stdlib.h>

#include "console.h"
#include "text.h"

json_t *text_json(const char *text) {
    if (!text)
        return json_null();
    char *mended = NULL;
    size_t bytes;
    FILE *stream = open_memstream(&mended, &bytes);
    if (!stream)
        return NULL;
    print_as_utf8(stream, text);
    json_t *string = fclose(stream) == 0 ? json_string(mended) : NULL;
    free(mended);
    return string;
}

json_t *number_json(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *floats_json(const float *numbers, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        array = with_item(array, number_json(numbers[i]));
    return array;
}

json_t *with_item(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *with_field(json_t *object, const char *name, json_t *item) {
    if (json_object_set_new(object, name, item) == 0)
        return object;
    json_decref(object);
    return NULL;
}

void print_json(json_t *line) {
    result_begin();
    if (json_dumpf(line, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15)) != 0)
        result_lost();
    putchar('\n');
    result_end();
    json_decref(line);
}
