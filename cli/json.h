/* JSON Lines on standard output. Out of memory, these give NULL, and printing NULL is a failure. */
#ifndef PITH_CLI_JSON_H
#define PITH_CLI_JSON_H

#include <jansson.h>

/* Bytes that are not UTF-8 are taken as Latin-1, and NULL becomes null. */
json_t *text_json(const char *text);

/* NaN and the infinities become null. */
json_t *number_json(double number);

json_t *floats_json(const float *numbers, int count);

/* Both take over `item`, and return their first argument or, having freed it, NULL. */
json_t *with_item(json_t *array, json_t *item);
json_t *with_field(json_t *object, const char *name, json_t *item);

/* Prints and frees one line. */
void print_json(json_t *line);

#endif
