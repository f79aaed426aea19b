/* The graph that wires attention, and where the shared map puts its core. */
#include <math.h>

#include "graph/measure.h"
#include "report/colour.h"
#include "report/graph_drawing.h"
#include "report/sections.h"

static pith_status draw_shared_map(Page *page, const Model *model) {
    int patches = model_patches(model);
    Image image;
    TRY(page_blank_image(page, model_grid_rows(model), model_grid_columns(model), &image));
    for (int rank = 0; rank < patches; rank++)
        tint(image.pixels + 3 * model->wiring.order[rank], ORANGE, 1 - (double)rank / patches);
    page_print(page, "<figure>");
    page_cells(page, &image, "The rank of each patch");
    page_print(page, "<figcaption>The map of patches that all images share. The strongest colour "
                     "ranks first, and goes to the core.</figcaption></figure>\n");
    return PITH_OK;
}

static void write_probability(Page *page, const char *block, const char *meaning, double share) {
    if (!isnan(share))
        page_print(page,
                   "<div><var>I</var><sub>%s</sub><b>%.2f</b><small>of the pairs %s are "
                   "joined</small></div>\n",
                   block, share, meaning);
}

pith_status section_graph(Page *page, const Report *report) {
    const Wiring *wiring = &report->model->wiring;
    const Graph *graph = &wiring->graph;
    page_print(page, "<h2>Core and periphery</h2>\n");
    if (graph->nodes == 0) {
        page_print(page, "<p>This model is dense: every patch attends to every other.</p>\n");
        return PITH_OK;
    }
    page_print(page,
               "<p>The %d patches are dealt to %d nodes, the most important to the %d of the "
               "core. Two patches attend to each other when their nodes are joined.</p>\n",
               model_patches(report->model), graph->nodes, graph->core);
    page_print(page,
               "<div class='tiles'><div>Connection ratio<b>%.1f%%</b><small>of the attention "
               "mask is ones</small></div>\n",
               100 * report->result->connection_ratio);
    Blocks share = graph_independent_probabilities(graph);
    write_probability(page, "cc", "within the core", share.cc);
    write_probability(page, "cp", "across the two", share.cp);
    write_probability(page, "pp", "within the periphery", share.pp);
    page_print(page, "</div>\n<div class='row'>\n");
    graph_figures(page, graph);
    if (wiring->assign == PITH_ASSIGN_SHARED && wiring->order)
        TRY(draw_shared_map(page, report->model));
    page_print(page, "</div>\n");
    return PITH_OK;
}
