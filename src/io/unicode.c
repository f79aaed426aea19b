#include "io/unicode.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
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

static bool is_one_character(const char *text) {
    int characters = 0;
    for (; *text; text++)
        characters += (*text & 0xC0) != 0x80;
    return characters == 1;
}

const char *unicode_word(Arena *arena, const char *text) {
    if (is_one_character(text))
        return text;
    const char *folded = unicode_folded(arena, text);
    const size_t length = folded ? strlen(folded) : 0;
    if (length > 1 && folded[length - 1] == '.')
        return arena_format(arena, "%.*s", (int)length - 1, folded);
    return folded;
}
