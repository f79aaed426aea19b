/* The style sheets. A drawing in a file of its own has the first two, and a page all three. */
#ifndef PITH_REPORT_STYLE_H
#define PITH_REPORT_STYLE_H

extern const char PALETTE_STYLE[], DRAWING_STYLE[], PAGE_STYLE[];

#endif
