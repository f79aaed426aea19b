#include "io/json.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

pith_status json_read(const char *path, json_t **object) {
    *object = NULL;
    MappedFile file;
    TRY(file_map(path, &file));
    if (file.size > MAX_JSON_BYTES) {
        file_unmap(&file);
        return FAIL(PITH_BAD_INPUT, "%s: larger than the limit of %d MB for JSON; restore the file",
                    path, MAX_JSON_BYTES / 1000000);
    }
    const char *text = file.bytes ? (const char *)file.bytes : "";
    size_t mark = file.size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *value;
    const pith_status status = json_parse(text + mark, file.size - mark, 0, &value, &error);
    file_unmap(&file);
    TRY(status);
    if (!value)
        return FAIL(PITH_BAD_INPUT, "%s: line %d is not valid JSON: %s", path, error.line,
                    error.text);
    if (!json_is_object(value)) {
        json_decref(value);
        return FAIL(PITH_BAD_INPUT, "%s: holds a list where a JSON object is expected", path);
    }
    *object = value;
    return PITH_OK;
}

pith_status json_write(const char *path, json_t *value) {
    char *text = json_print(value, JSON_INDENT(2));
    json_decref(value);
    if (!text)
        return FAIL_NO_MEMORY_FOR(path);
    size_t length = strlen(text);
    text[length] = '\n';
    pith_status status = file_write(path, text, length + 1);
    free(text);
    return status;
}

/* The bytes of the character at `text`, or 0 if it is not well-formed (RFC 3629, section 4). */
static size_t utf8_length(const unsigned char *text) {
    unsigned lead = text[0];
    if (lead < 0x80)
        return 1;
    if (lead < 0xC2 || lead > 0xF4)
        return 0;
    size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xBF)
        if (text[i] < low || text[i] > high)
            return 0;
    return length;
}

json_t *json_from_text(const char *text) {
    char *clean = malloc(2 * strlen(text) + 1);
    if (!clean)
        return NULL;
    size_t size = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = utf8_length(at);
        if (length) {
            memcpy(clean + size, at, length);
            size += length;
            at += length;
        } else {
            clean[size++] = (char)(0xC0 | *at >> 6);
            clean[size++] = (char)(0x80 | (*at++ & 0x3F));
        }
    }
    json_t *string = json_stringn(clean, size);
    free(clean);
    return string;
}

json_t *json_push(json_t *array, json_t *value) {
    if (json_array_append_new(array, value) == 0)
        return array;
    json_decref(array);
    return NULL;
}

const char *json_text_at(const json_t *object, const char *key, const char *fallback) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

double json_number_at(const json_t *object, const char *key, double fallback) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}
