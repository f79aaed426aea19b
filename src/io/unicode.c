#include "io/unicode.h"

#include <stdlib.h>
#include <utf8proc.h>

static const char *map_text(Arena *arena, const char *text, utf8proc_option_t more) {
    utf8proc_uint8_t *mapped = NULL;
    const utf8proc_ssize_t size =
        utf8proc_map((const utf8proc_uint8_t *)text, 0, &mapped,
                     UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE | more);
    const char *result = size < 0 ? text : arena_format(arena, "%s", (const char *)mapped);
    free(mapped);
    return result;
}

const char *unicode_composed(Arena *arena, const char *text) {
    for (const char *at = text; *at; at++)
        if (*at & 0x80)
            return map_text(arena, text, 0);
    return text;
}

const char *unicode_folded(Arena *arena, const char *text) {
    return map_text(arena, text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
}
