#include "text.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

typedef struct {
    wint_t code; /* WEOF for a byte that is not UTF-8 */
    int bytes;
} Character;

static Character first_character(const char *text) {
    wchar_t code;
    mbstate_t state = {0};
    size_t bytes = mbrtowc(&code, text, strnlen(text, 4), &state);
    if (bytes > 4 || code > 0x10FFFF)
        return (Character){WEOF, 1};
    return (Character){(wint_t)code, (int)bytes};
}

/* The two ranges reverse the direction of the rest of the line. */
static bool is_harmless(wint_t code) {
    return code != WEOF && !iswcntrl(code) && !(code >= 0x202A && code <= 0x202E) &&
           !(code >= 0x2066 && code <= 0x2069);
}

static int print_character(FILE *stream, const char *text, Character character) {
    if (is_harmless(character.code)) {
        if (stream)
            fwrite(text, 1, (size_t)character.bytes, stream);
        int columns = wcwidth((wchar_t)character.code);
        return columns < 0 ? 1 : columns;
    }
    for (int i = 0; stream && i < character.bytes; i++)
        fprintf(stream, "\\x%02x", (unsigned char)text[i]);
    return 4 * character.bytes;
}

int print_text(FILE *stream, const char *text) {
    int columns = 0;
    while (*text) {
        Character character = first_character(text);
        columns += print_character(stream, text, character);
        text += character.bytes;
    }
    return columns;
}

void print_padded(FILE *stream, const char *text, int width) {
    int columns = print_text(stream, text);
    fprintf(stream, "%*s", columns < width ? width - columns : 0, "");
}

void print_shell_word(FILE *stream, const char *word) {
    bool plain = *word != '\0';
    for (const char *at = word; *at; at++)
        plain &= (unsigned char)*at < 128 && (iswalnum((wint_t)*at) || strchr("-_./,:=+@%", *at));
    fputs(plain ? " " : " '", stream);
    while (*word) {
        Character character = first_character(word);
        bool escaped = !is_harmless(character.code);
        fputs(escaped ? "'$'" : character.code == '\'' ? "'\\'" : "", stream);
        print_character(stream, word, character);
        fputs(escaped ? "''" : "", stream);
        word += character.bytes;
    }
    fputs(plain ? "" : "'", stream);
}

void print_as_utf8(FILE *stream, const char *text) {
    while (*text) {
        Character character = first_character(text);
        if (character.code == WEOF)
            fprintf(stream, "%lc", (wint_t)(unsigned char)*text);
        else
            fwrite(text, 1, (size_t)character.bytes, stream);
        text += character.bytes;
    }
}

void print_duration(FILE *stream, double seconds) {
    long whole = lround(seconds);
    if (whole < 60)
        fprintf(stream, "%ld s", whole);
    else if (whole < 3600)
        fprintf(stream, "%ld min %02ld s", whole / 60, whole % 60);
    else
        fprintf(stream, "%ld h %02ld min", whole / 3600, whole / 60 % 60);
}
