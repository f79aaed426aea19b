/* A part of a text file, which ends with no zero. */
#ifndef PITH_IO_TEXT_H
#define PITH_IO_TEXT_H

#include <string.h>

#include "base/file.h"

enum { MAX_TEXT_BYTES = 1000 * 1000 * 1000 };

typedef struct {
    const char *begin, *end;
} Text;

static inline size_t text_size(Text text) {
    return (size_t)(text.end - text.begin);
}

static inline bool text_starts_with(Text text, const char *start) {
    return text_size(text) >= strlen(start) && memcmp(text.begin, start, strlen(start)) == 0;
}

/* Takes a line off `rest`, and gives it without its ending. */
static inline Text text_next_line(Text *rest) {
    Text line = {rest->begin, rest->begin};
    while (line.end < rest->end && *line.end != '\n' && *line.end != '\r')
        line.end++;
    rest->begin = line.end;
    rest->begin += text_starts_with(*rest, "\r\n") ? 2 : line.end < rest->end;
    return line;
}

/* All of a file but its byte-order mark. Fails past MAX_TEXT_BYTES. */
static inline pith_status text_of_file(const char *path, MappedFile file, Text *text) {
    if (file.size > MAX_TEXT_BYTES)
        return FAIL(PITH_BAD_INPUT, "%s: larger than the limit of %d MB of text; split it", path,
                    MAX_TEXT_BYTES / 1000000);
    const char *bytes = file.size ? (const char *)file.bytes : "";
    *text = (Text){bytes, bytes + file.size};
    text->begin += text_starts_with(*text, "\xEF\xBB\xBF") ? 3 : 0;
    return PITH_OK;
}

#endif
