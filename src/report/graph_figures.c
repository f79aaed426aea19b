/* The graph that wires attention, and where the shared map puts its core. */
#include <math.h>

#include "base/numbers.h"
#include "graph/measure.h"
#include "report/colour.h"
#include "report/sections.h"

enum { MOST_LINES = 1500, MOST_SQUARES = 256 };

/* A block is numbered by how many ends of its edges are periphery. */
static const char *const BLOCK_COLOURS[] = {"orange", "violet", "blue"};

static int block_of(const Graph *graph, int a, int b) {
    return (a >= graph->core) + (b >= graph->core);
}

typedef struct {
    double x, y;
} Point;

/* The core on an inner ring, and the periphery around it. */
static Point node_place(const Graph *graph, int node) {
    bool core = node < graph->core;
    double turn = core ? (double)node / graph->core
                       : (node - graph->core + 0.5) / (graph->nodes - graph->core);
    double radius = core && graph->core < graph->nodes ? 95 : 190;
    return (Point){200 + radius * sin(2 * M_PI * turn), 200 - radius * cos(2 * M_PI * turn)};
}

static void draw_edges(Page *page, const Graph *graph, int block, int64_t stride) {
    double opacity = fmin(0.8, 9 / sqrt(fmin((double)graph_edges(graph) + 1, MOST_LINES)));
    page_print(page, "<path class='edges %s' stroke-width='.7' opacity='%.2f' d='",
               BLOCK_COLOURS[block], opacity);
    int64_t met = 0;
    for (int node = 0; node < graph->nodes; node++) {
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++) {
            int other = graph->neighbours[at];
            if (other < node || block_of(graph, node, other) != block || met++ % stride != 0)
                continue;
            Point from = node_place(graph, node), to = node_place(graph, other);
            page_print(page, "M%.0f %.0fL%.0f %.0f", from.x, from.y, to.x, to.y);
        }
    }
    page_print(page, "'/>\n");
}

static void draw_wiring(Page *page, const Graph *graph) {
    int64_t stride = 1 + graph_edges(graph) / MOST_LINES;
    page_print(page, "<figure><svg viewBox='0 0 400 400' role='img' aria-label='The graph'>\n");
    for (int block = 2; block >= 0; block--)
        draw_edges(page, graph, block, stride);
    double radius = fmax(1, fmin(6, 400.0 / graph->nodes));
    for (int node = 0; node < graph->nodes; node++) {
        Point at = node_place(graph, node);
        page_print(page, "<circle class='%s' cx='%.1f' cy='%.1f' r='%.1f'/>\n",
                   BLOCK_COLOURS[block_of(graph, node, node)], at.x, at.y, radius);
    }
    page_print(page, "</svg><figcaption>The <b class='orange'>core</b> within the "
                     "<b class='blue'>periphery</b>.");
    if (stride > 1)
        page_print(page, " One edge in %d is drawn.", (int)stride);
    page_print(page, "</figcaption></figure>\n");
}

/* A large graph shows evenly spaced nodes. */
static pith_status draw_adjacency(Page *page, const Graph *graph) {
    const Colour colours[] = {ORANGE, VIOLET, BLUE};
    int side = MIN(graph->nodes, MOST_SQUARES);
    Image image;
    TRY(page_blank_image(page, side, side, &image));
    for (int square = 0; square < side * side; square++) {
        int a = square / side * graph->nodes / side, b = square % side * graph->nodes / side;
        if (graph_joined(graph, a, b))
            tint(image.pixels + 3 * square, colours[block_of(graph, a, b)], 1);
    }
    page_print(page, "<figure>");
    page_cells(page, &image, "The adjacency matrix");
    page_print(page,
               "<figcaption>Which nodes are joined%s: the core first, each group by falling "
               "degree.</figcaption></figure>\n",
               side < graph->nodes ? ", in a sample" : "");
    return PITH_OK;
}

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
    draw_wiring(page, graph);
    TRY(draw_adjacency(page, graph));
    if (wiring->assign == PITH_ASSIGN_SHARED && wiring->order)
        TRY(draw_shared_map(page, report->model));
    page_print(page, "</div>\n");
    return PITH_OK;
}
