/* Making text that looks the same compare the same. These leave bytes that are not UTF-8 as they
 * are, may return `text` itself, and give NULL only when out of memory. */
#ifndef PITH_IO_UNICODE_H
#define PITH_IO_UNICODE_H

#include "base/arena.h"

/* With accents joined to their letters (NFC), as keyboards type them and macOS does not store them.
 */
const char *unicode_composed(Arena *arena, const char *text);

/* Also without differences of case and width, and without invisible characters. */
const char *unicode_folded(Arena *arena, const char *text);

/* The same for spellings of one word: folded, and without a full stop at its end. A letter on its
 * own keeps its case, since A and a are classes of handwriting. */
const char *unicode_word(Arena *arena, const char *text);

#endif
