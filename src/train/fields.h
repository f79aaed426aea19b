/* Structs to and from JSON, by a table of their fields. A field at zero, or an optional that is not
 * given, is left out; NaN is null. */
#ifndef PITH_TRAIN_FIELDS_H
#define PITH_TRAIN_FIELDS_H

#include <stddef.h>

#include "base/arena.h"
#include "io/json.h"

typedef enum {
    FIELD_FLAG,
    FIELD_INT,
    FIELD_INT64, /* or uint64_t */
    FIELD_REAL,
    FIELD_OPTIONAL,
    FIELD_TEXT,
    FIELD_CHOICE, /* an enum, stored by name */
} FieldType;

/* A table ends with a field without a name. */
typedef struct {
    const char *name;
    FieldType type;
    size_t offset;
    const char *const *choices; /* by value, up to a NULL */
} Field;

/* NULL when out of memory. */
json_t *fields_to_json(const Field *fields, const void *record);

/* Sets the fields that `object` has. `source` names the file in errors. */
pith_status fields_from_json(Arena *arena, const Field *fields, const json_t *object,
                             const char *source, void *record);

#endif
