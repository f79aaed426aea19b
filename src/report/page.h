/* Writing a text file piece by piece. The first failure is kept for page_finish to return. */
#ifndef PITH_REPORT_PAGE_H
#define PITH_REPORT_PAGE_H

#include <locale.h>

#include "base/arena.h"
#include "base/file.h"
#include "io/image.h"
#include "pith/scores.h"

typedef struct {
    NewFile file;
    Arena arena; /* lasts until page_finish */
    pith_status status;
    const char
        *figures; /* if set, an existing folder in which each named drawing gets a file too */
    locale_t numbers, callers_locale; /* a decimal comma would break SVG and CSV */
} Page;

pith_status page_begin(const char *path, Page *page);
pith_status page_finish(Page *page);

/* The same for an HTML page that needs no other file, around what goes in its <body>. */
pith_status page_begin_html(const char *path, const char *title, Page *page);
pith_status page_finish_html(Page *page);

/* Keeps `status` if it is the first failure. */
void page_note(Page *page, pith_status status);

/* For our own markup and numbers, never for a user's text. */
void page_print(Page *page, const char *format, ...) PRINTF_LIKE(2);

/* A user's bytes as HTML text, also within a quoted attribute. NULL writes nothing. */
void page_text(Page *page, const char *text);

/* A user's text as a quoted cell of a CSV file, which a spreadsheet does not run as a formula. */
void page_csv_text(Page *page, const char *text);

/* Writes "21,704,164". */
void page_count(Page *page, int64_t count);

/* A table's cell with a fraction, as per cent or as it is, and its interval if it has one. */
void page_estimate_cell(Page *page, double value, pith_interval interval, bool percent);

/* An <img> that holds its own file: a JPEG, or a PNG that is shown with one sharp square a pixel.
 */
void page_photo(Page *page, const Image *image, const char *description);
void page_cells(Page *page, const Image *image, const char *description);

/* A white image in the page's arena. */
pith_status page_blank_image(Page *page, int height, int width, Image *image);

#endif
