#include "train/fields.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "pith/options.h"

static bool is_set(const Field *field, const void *at) {
    switch (field->type) {
    case FIELD_FLAG: return *(const bool *)at;
    case FIELD_INT64: return *(const int64_t *)at != 0;
    case FIELD_REAL: return *(const double *)at != 0;
    case FIELD_OPTIONAL: return ((const pith_optional *)at)->given;
    case FIELD_TEXT: return *(const char *const *)at != NULL;
    default: return *(const int *)at != 0;
    }
}

static json_t *real_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *value_of(const Field *field, const void *at) {
    switch (field->type) {
    case FIELD_FLAG: return json_true();
    case FIELD_INT: return json_integer(*(const int *)at);
    case FIELD_INT64: return json_integer(*(const int64_t *)at);
    case FIELD_REAL: return real_or_null(*(const double *)at);
    case FIELD_OPTIONAL: return real_or_null(((const pith_optional *)at)->value);
    case FIELD_TEXT: return json_from_text(*(const char *const *)at);
    default: return json_string(field->choices[*(const int *)at]);
    }
}

json_t *fields_to_json(const Field *fields, const void *record) {
    json_t *object = json_object();
    for (const Field *field = fields; object && field->name; field++) {
        const void *at = (const char *)record + field->offset;
        if (is_set(field, at) && json_object_set_new(object, field->name, value_of(field, at))) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

static bool read_choice(const Field *field, const json_t *value, int *choice) {
    for (*choice = 0; json_is_string(value) && field->choices[*choice]; ++*choice)
        if (strcmp(field->choices[*choice], json_string_value(value)) == 0)
            return true;
    return false;
}

/* Of a text, it only checks the type. */
static bool read_value(const Field *field, const json_t *value, void *at) {
    json_int_t integer = json_integer_value(value);
    switch (field->type) {
    case FIELD_FLAG: *(bool *)at = json_is_true(value); return json_is_boolean(value);
    case FIELD_INT:
        *(int *)at = (int)integer;
        return json_is_integer(value) && integer >= 0 && integer <= INT_MAX;
    case FIELD_INT64: *(int64_t *)at = integer; return json_is_integer(value);
    case FIELD_REAL:
        *(double *)at = json_is_null(value) ? NAN : json_number_value(value);
        return json_is_number(value) || json_is_null(value);
    case FIELD_OPTIONAL:
        *(pith_optional *)at = (pith_optional){true, json_number_value(value)};
        return json_is_number(value);
    case FIELD_TEXT: return json_is_string(value);
    default: return read_choice(field, value, at);
    }
}

pith_status fields_from_json(Arena *arena, const Field *fields, const json_t *object,
                             const char *source, void *record) {
    if (!json_is_object(object))
        return FAIL(PITH_BAD_INPUT, "%s: damaged; start again with --overwrite", source);
    for (const Field *field = fields; field->name; field++) {
        const json_t *value = json_object_get(object, field->name);
        void *at = (char *)record + field->offset;
        if (value && !read_value(field, value, at))
            return FAIL(PITH_BAD_INPUT, "%s: '%s' is damaged; start again with --overwrite", source,
                        field->name);
        if (value && field->type == FIELD_TEXT)
            TRY_SET(*(const char **)at, arena_format(arena, "%s", json_string_value(value)));
    }
    return PITH_OK;
}
