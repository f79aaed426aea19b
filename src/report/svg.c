#include "report/svg.h"

#include "report/style.h"

static void end_opening_tag(Page *page, const Svg *svg) {
    page_print(page, " viewBox='0 0 %d %d' role='img' aria-label='", svg->width, svg->height);
    page_text(page, svg->title);
    page_print(page, "'>\n");
}

pith_status svg_write(const Svg *svg, const char *path) {
    Page page;
    TRY(page_begin(path, &page));
    page_print(&page, "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d'", svg->width,
               svg->height);
    end_opening_tag(&page, svg);
    page_print(&page, "<style>\n%s%s</style>\n<rect width='100%%' height='100%%' fill='#fff'/>\n",
               PALETTE_STYLE, DRAWING_STYLE);
    svg->draw(&page, svg->subject);
    page_print(&page, "</svg>\n");
    return page_finish(&page);
}

static pith_status write_among_figures(const Page *page, const Svg *svg) {
    Path path;
    TRY(path_format(&path, "%s/%s.svg", page->figures, svg->name));
    return svg_write(svg, path.text);
}

void svg_figure(Page *page, const Svg *svg) {
    page_print(page, "<svg");
    end_opening_tag(page, svg);
    svg->draw(page, svg->subject);
    page_print(page, "</svg>");
    if (page->figures && svg->name)
        page_note(page, write_among_figures(page, svg));
}
