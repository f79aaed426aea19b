#include "report/page.h"

#include <nettle/base64.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "io/json.h"
#include "report/style.h"

static pith_status no_memory(const char *path) {
    return FAIL_NO_MEMORY_FOR(path);
}

pith_status page_begin(const char *path, Page *page) {
    *page = (Page){0};
    TRY(file_begin(path, &page->file));
    page->numbers = newlocale(LC_ALL_MASK, "C", NULL);
    if (!page->numbers)
        return file_finish(&page->file, no_memory(path));
    page->callers_locale = uselocale(page->numbers);
    return PITH_OK;
}

pith_status page_finish(Page *page) {
    uselocale(page->callers_locale);
    freelocale(page->numbers);
    arena_free(&page->arena);
    return file_finish(&page->file, page->status);
}

pith_status page_begin_html(const char *path, const char *title, Page *page) {
    TRY(page_begin(path, page));
    page_print(page, "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
                     "<meta name='viewport' content='width=device-width,initial-scale=1'>\n"
                     "<title>Pith: ");
    page_text(page, title);
    page_print(page, "</title>\n<style>\n%s%s%s</style>\n</head>\n<body>\n", PALETTE_STYLE,
               DRAWING_STYLE, PAGE_STYLE);
    return PITH_OK;
}

pith_status page_finish_html(Page *page) {
    page_print(page, "</body>\n</html>\n");
    return page_finish(page);
}

void page_note(Page *page, pith_status status) {
    if (page->status == PITH_OK)
        page->status = status;
}

void page_print(Page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(page->file.stream, format, arguments);
    va_end(arguments);
}

void page_text(Page *page, const char *text) {
    json_t *utf8 = json_from_text(text ? text : "");
    if (!utf8) {
        page_note(page, no_memory(page->file.path.text));
        return;
    }
    for (const char *at = json_string_value(utf8); *at; at++) {
        const char *entity = *at == '<'    ? "&lt;"
                             : *at == '>'  ? "&gt;"
                             : *at == '&'  ? "&amp;"
                             : *at == '"'  ? "&quot;"
                             : *at == '\'' ? "&#39;"
                                           : NULL;
        if (entity)
            fputs(entity, page->file.stream);
        else if ((unsigned char)*at < ' ')
            page_print(page, "&#%d;", 0x2400 + *at); /* Unicode's pictures of control characters */
        else
            fputc(*at, page->file.stream);
    }
    json_decref(utf8);
}

static bool is_formula(const char *text) {
    char *end;
    strtod(text, &end);
    return *text && strchr("=+-@\t\r", *text) && *end;
}

void page_csv_text(Page *page, const char *text) {
    json_t *utf8 = json_from_text(text ? text : "");
    if (!utf8) {
        page_note(page, no_memory(page->file.path.text));
        return;
    }
    const char *at = json_string_value(utf8);
    page_print(page, is_formula(at) ? "\"'" : "\"");
    for (; *at; at++)
        page_print(page, *at == '"' ? "\"%c" : "%c", *at);
    page_print(page, "\"");
    json_decref(utf8);
}

void page_count(Page *page, int64_t count) {
    if (count >= 1000)
        page_count(page, count / 1000);
    page_print(page, count >= 1000 ? ",%03d" : "%d", (int)(count % 1000));
}

void page_estimate_cell(Page *page, double value, pith_interval interval, bool percent) {
    double scale = percent ? 100 : 1;
    int decimals = percent ? 1 : 3;
    page_print(page, "<td class='number'>");
    if (!isnan(value))
        page_print(page, "%.*f%s", decimals, scale * value, percent ? "%" : "");
    if (!isnan(interval.low))
        page_print(page, "<small>%.*f&ndash;%.*f</small>", decimals, scale * interval.low, decimals,
                   scale * interval.high);
    page_print(page, "</td>");
}

static pith_status embed(Page *page, const Image *image, bool photo, const char *description) {
    uint8_t *bytes;
    size_t size;
    TRY((photo ? image_encode_jpeg : image_encode_png)(&page->arena, image, &bytes, &size));
    char *base64;
    TRY_NEW(&page->arena, base64, BASE64_ENCODE_RAW_LENGTH(size) + 1);
    base64_encode_raw(base64, size, bytes);
    page_print(page, "<img class='%s' alt='%s' src='data:image/%s;base64,%s'>\n",
               photo ? "photo" : "cells", description, photo ? "jpeg" : "png", base64);
    return PITH_OK;
}

void page_photo(Page *page, const Image *image, const char *description) {
    page_note(page, embed(page, image, true, description));
}

void page_cells(Page *page, const Image *image, const char *description) {
    page_note(page, embed(page, image, false, description));
}

pith_status page_blank_image(Page *page, int height, int width, Image *image) {
    *image = (Image){.height = height, .width = width};
    TRY_NEW(&page->arena, image->pixels, image_bytes(height, width));
    memset(image->pixels, 255, image_bytes(height, width));
    return PITH_OK;
}
