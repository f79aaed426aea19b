/* Parsing and printing JSON when memory is short.
 *
 * Jansson overlooks it when the buffer of a token or of its output cannot grow. It drops bytes and
 * goes on: to print a wrong key, to read past the buffer or, in a number, to abort. So its
 * allocator is watched. After one failure all that follow fail too, and the input ends there. A
 * number is first let finish in a spare block. */
#include <stdbool.h>
#include <stdlib.h>

#include "io/json.h"

enum { SPARE_BYTES = 256 };

static _Thread_local struct {
    bool is_on, has_failed;
    void *spare;
} watch;

static json_malloc_t next_malloc;
static json_free_t next_free;

static void *watched_malloc(size_t size) {
    if (!watch.is_on)
        return next_malloc(size);
    void *memory = watch.has_failed ? NULL : next_malloc(size);
    if (!memory && !watch.has_failed && size <= SPARE_BYTES) {
        memory = watch.spare;
        watch.spare = NULL;
        watch.has_failed = true;
    }
    watch.has_failed |= !memory;
    return memory;
}

__attribute__((constructor)) static void watch_allocator(void) {
    json_get_alloc_funcs(&next_malloc, &next_free);
    json_set_alloc_funcs(watched_malloc, next_free);
}

static void start_watching(void) {
    watch.spare = next_malloc(SPARE_BYTES);
    watch.has_failed = !watch.spare;
    watch.is_on = true;
}

/* Returns whether all went well. */
static bool stop_watching(void) {
    if (watch.spare)
        next_free(watch.spare);
    watch.is_on = false;
    return !watch.has_failed;
}

typedef struct {
    const char *next, *end;
} Input;

static size_t give_byte(void *buffer, size_t room, void *any) {
    Input *input = any;
    if (watch.has_failed || input->next == input->end)
        return 0;
    *(char *)buffer = *input->next++;
    return 1;
}

pith_status json_parse(const char *text, size_t size, size_t flags, json_t **value,
                       json_error_t *error) {
    start_watching();
    *value = json_load_callback(give_byte, &(Input){text, text + size}, flags, error);
    if (stop_watching())
        return PITH_OK;
    json_decref(*value);
    *value = NULL;
    return FAIL_NO_MEMORY();
}

char *json_print(const json_t *value, size_t flags) {
    start_watching();
    char *text = json_dumps(value, flags);
    if (stop_watching())
        return text;
    free(text);
    return NULL;
}
