/* A drawing that is written once, and serves within a page and as a file of its own. */
#ifndef PITH_REPORT_SVG_H
#define PITH_REPORT_SVG_H

#include "report/page.h"

/* `draw` writes the elements, as XML. It may use the classes of style.c's DRAWING_STYLE. */
typedef struct {
    const char *name;  /* of its file among the page's figures, without ".svg"; or NULL */
    const char *title; /* for screen readers */
    int width, height;
    void (*draw)(Page *page, const void *subject);
    const void *subject;
} Svg;

/* Writes the <svg> element and, if the page has a folder for figures, the file too. */
void svg_figure(Page *page, const Svg *svg);

/* Dark on white, whatever the viewer's theme, as print needs it. */
pith_status svg_write(const Svg *svg, const char *path);

#endif
