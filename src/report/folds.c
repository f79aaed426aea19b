/* How a folded model narrows: the tokens that leave each block. */
#include "model/folding.h"
#include "report/sections.h"
#include "report/svg.h"

enum { WIDTH = 420, LEFT = 8, TOP = 18, BOTTOM = 200 };

static void draw_bar(Page *page, const char *colour, double x, double width, double from,
                     double to) {
    page_print(page, "<rect class='filled %s' x='%.1f' y='%.1f' width='%.1f' height='%.1f'/>",
               colour, x, BOTTOM - to, width, to - from);
}

static void draw_blocks(Page *page, const void *subject) {
    const Model *model = subject;
    const Fold *next = model->folding.folds, *end = next + model->folding.count;
    int depth = model->shape.depth, core = 0, tokens = model_patches(model);
    double step = (WIDTH - 2.0 * LEFT) / (depth + 1), scale = (double)(BOTTOM - TOP) / tokens;
    for (int block = -1; block < depth; block++) {
        bool folds = next < end && next->block == block;
        if (folds) {
            core = next->core;
            tokens = core + next++->periphery;
        }
        double x = LEFT + (block + 1) * step, middle = x + 0.4 * step;
        draw_bar(page, "orange", x, 0.8 * step, 0, core * scale);
        draw_bar(page, core ? "blue" : "faint", x, 0.8 * step, core * scale, tokens * scale);
        if (folds || block < 0)
            page_print(page, "<text x='%.1f' y='%.1f' text-anchor='middle'>%d</text>", middle,
                       BOTTOM - tokens * scale - 5, tokens);
        if (folds)
            page_print(page, "<text x='%.1f' y='%d' text-anchor='middle'>%d</text>", middle,
                       BOTTOM + 17, block);
        page_print(page, "\n");
    }
    page_print(page, "<text x='%d' y='%d' text-anchor='middle'>Block</text>\n", WIDTH / 2,
               BOTTOM + 36);
}

pith_status section_folds(Page *page, const Report *report) {
    const Model *model = report->model;
    const char *schedule;
    TRY_SET(schedule, folding_text(&page->arena, &model->folding));
    page_print(
        page,
        "<h2>Folding</h2>\n<div class='row'>\n<div><p>The model ranks each image's %d "
        "patches as it goes. At each fold the core stays as it is, and the periphery is "
        "merged by likeness into fewer nodes, so the deep blocks see little but the core in "
        "full.</p>\n<p>That makes it about %.1f times as fast as the plain ViT. The schedule "
        "is <kbd>%s</kbd>, as block:core+periphery.</p></div>\n<figure>",
        model_patches(model), folding_speedup(model), schedule);
    svg_figure(page, &(Svg){"folds", "The tokens after each block", WIDTH, BOTTOM + 44, draw_blocks,
                            model});
    page_print(page, "<figcaption>The tokens after each block: <b class='orange'>core</b> and "
                     "<b class='blue'>periphery</b>.</figcaption></figure>\n</div>\n");
    return PITH_OK;
}
