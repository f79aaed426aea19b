/* JSON files and strings, over Jansson. */
#ifndef PITH_IO_JSON_H
#define PITH_IO_JSON_H

#include <jansson.h>

#include "base/error.h"

enum { MAX_JSON_BYTES = 2000 * 1000 * 1000 }; /* the split of the largest data set is within it */

/* In place of json_loadb and json_dumps, which may give wrong results when memory is short. They
 * fail only then: text that is no JSON leaves `*value` NULL and says why in `error`, if given. */
pith_status json_parse(const char *text, size_t size, size_t flags, json_t **value,
                       json_error_t *error);
char *json_print(const json_t *value, size_t flags);

/* Reads a file that holds one object. The caller owns `*object`, which is NULL on failure. */
pith_status json_read(const char *path, json_t **object);

/* Writes a file that appears whole or not at all, and takes the reference to `value`. A NULL value
 * is a failure to build it, so the result of json_pack can be passed as it is. */
pith_status json_write(const char *path, json_t *value);

/* A string from a user's bytes, such as a file's name. A byte that is not UTF-8 is taken as
 * Latin-1, so that different names stay different. NULL only when out of memory. */
json_t *json_from_text(const char *text);

/* Appends to an array and takes the reference to `value`. If that fails, or either is NULL, frees
 * both and returns NULL; so a loop of `array = json_push(array, ...)` needs one check, after it. */
json_t *json_push(json_t *array, json_t *value);

/* An object's member, or `fallback` if it is missing or of another type. `object` may be NULL. */
const char *json_text_at(const json_t *object, const char *key, const char *fallback);
double json_number_at(const json_t *object, const char *key, double fallback);

#endif
