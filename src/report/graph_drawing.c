#include "report/graph_drawing.h"

#include <math.h>

#include "base/numbers.h"
#include "graph/measure.h"
#include "report/svg.h"

enum { SIDE = 400, MOST_LINES = 1500, MOST_DOTS = 2000, MOST_SQUARES = 200, SHADES = 4 };
enum { MOST_NAMES = 64, NAME_ROOM = 70, GAP = 30, CAPTION = 30 };

/* A block is numbered by how many ends of its edges are periphery. */
static const char *const BLOCK_COLOURS[] = {"orange", "violet", "blue"};

static int block_of(const Graph *graph, int a, int b) {
    return (a >= graph->core) + (b >= graph->core);
}

typedef struct {
    double x, y;
} Point;

/* The core on an inner ring, and the periphery around it; `beyond` moves the point outwards. */
static Point node_place(const Graph *graph, int node, double beyond) {
    bool core = node < graph->core;
    double turn = core ? (double)node / graph->core
                       : (node - graph->core + 0.5) / (graph->nodes - graph->core);
    double radius = beyond + (core && graph->core < graph->nodes ? 95 : 190);
    return (Point){SIDE / 2.0 + radius * sin(2 * M_PI * turn),
                   SIDE / 2.0 - radius * cos(2 * M_PI * turn)};
}

static int64_t edge_stride(const Graph *graph) {
    return 1 + graph_edges(graph) / MOST_LINES;
}

static void draw_edges(Page *page, const Graph *graph, int block) {
    double opacity = fmin(0.8, 9 / sqrt(fmin((double)graph_edges(graph) + 1, MOST_LINES)));
    page_print(page, "<path class='edges %s' stroke-width='.7' opacity='%.2f' d='",
               BLOCK_COLOURS[block], opacity);
    int64_t met = 0, stride = edge_stride(graph);
    for (int node = 0; node < graph->nodes; node++) {
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++) {
            int other = graph->neighbours[at];
            if (other < node || block_of(graph, node, other) != block || met++ % stride != 0)
                continue;
            Point from = node_place(graph, node, 0), to = node_place(graph, other, 0);
            page_print(page, "M%.0f %.0fL%.0f %.0f", from.x, from.y, to.x, to.y);
        }
    }
    page_print(page, "'/>\n");
}

static void draw_wiring(Page *page, const void *subject) {
    const Graph *graph = subject;
    for (int block = 2; block >= 0; block--)
        draw_edges(page, graph, block);
    double radius = fmax(1, fmin(6, 400.0 / graph->nodes));
    for (int node = 0; node < graph->nodes; node += 1 + graph->nodes / MOST_DOTS) {
        Point at = node_place(graph, node, 0);
        page_print(page, "<circle class='%s' cx='%.1f' cy='%.1f' r='%.1f'/>\n",
                   BLOCK_COLOURS[block_of(graph, node, node)], at.x, at.y, radius);
    }
}

/* In a large graph a square stands for several nodes, and its shade for the share that is joined.
 */
typedef struct {
    const Graph *graph;
    int side;
    double *shares; /* of the most in any square */
} Squares;

static int first_node(const Squares *squares, int square) {
    return (int)CEIL_DIV((int64_t)square * squares->graph->nodes, squares->side);
}

static int square_of(const Squares *squares, int node) {
    return (int)((int64_t)node * squares->side / squares->graph->nodes);
}

static pith_status fill_squares(Arena *arena, Squares *squares) {
    const Graph *graph = squares->graph;
    int side = squares->side = MIN(graph->nodes, MOST_SQUARES);
    TRY_NEW(arena, squares->shares, side * side);
    for (int node = 0; node < graph->nodes; node++) {
        double *row = squares->shares + square_of(squares, node) * side;
        row[square_of(squares, node)] += side == graph->nodes;
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++)
            row[square_of(squares, graph->neighbours[at])]++;
    }
    double most = 1e-300;
    for (int square = 0; square < side * side; square++) {
        int row = square / side, column = square % side;
        squares->shares[square] /= first_node(squares, row + 1) - first_node(squares, row);
        squares->shares[square] /= first_node(squares, column + 1) - first_node(squares, column);
        most = fmax(most, squares->shares[square]);
    }
    for (int square = 0; square < side * side; square++)
        squares->shares[square] /= most;
    return PITH_OK;
}

static bool has_look(const Squares *squares, int row, int column, int block, int shade) {
    return column < squares->side &&
           (int)ceil(SHADES * squares->shares[row * squares->side + column]) == shade &&
           block_of(squares->graph, first_node(squares, row), first_node(squares, column)) == block;
}

/* Each run of like squares in a row is one stroke. */
static void draw_squares(Page *page, const Squares *squares, int block, int shade) {
    page_print(page, "<path class='edges %s' opacity='%.2f' d='", BLOCK_COLOURS[block],
               (double)shade / SHADES);
    for (int row = 0; row < squares->side; row++) {
        for (int column = 0; column < squares->side; column++) {
            int start = column;
            while (has_look(squares, row, column, block, shade))
                column++;
            if (column > start)
                page_print(page, "M%d %d.5h%d", start, row, column - start);
        }
    }
    page_print(page, "'/>\n");
}

static void draw_matrix(Page *page, const void *subject) {
    Squares squares = {.graph = subject};
    page_note(page, fill_squares(&page->arena, &squares));
    if (!squares.shares)
        return;
    page_print(page, "<g transform='scale(%g)' shape-rendering='crispEdges'>\n",
               (double)SIDE / squares.side);
    for (int block = 0; block < 3; block++)
        for (int shade = squares.side < squares.graph->nodes ? 1 : SHADES; shade <= SHADES; shade++)
            draw_squares(page, &squares, block, shade);
    page_print(page, "</g><rect class='rule' fill='none' width='%d' height='%d'/>\n", SIDE, SIDE);
}

static void mention_stride(Page *page, const Graph *graph) {
    if (edge_stride(graph) > 1)
        page_print(page, " One edge in %lld is drawn.", (long long)edge_stride(graph));
}

void graph_figures(Page *page, const Graph *graph) {
    page_print(page, "<figure>");
    svg_figure(page, &(Svg){"wiring", "The graph", SIDE, SIDE, draw_wiring, graph});
    page_print(page, "<figcaption>The <b class='orange'>core</b> within the "
                     "<b class='blue'>periphery</b>.");
    mention_stride(page, graph);
    page_print(page, "</figcaption></figure>\n<figure>");
    svg_figure(page, &(Svg){"adjacency", "The adjacency matrix", SIDE, SIDE, draw_matrix, graph});
    page_print(page, "<figcaption>Which nodes are joined: the core first, each group by falling "
                     "degree.</figcaption></figure>\n");
}

typedef struct {
    const Graph *graph;
    const char *const *names;
    int margin;
} Sheet;

static void draw_names(Page *page, const Sheet *sheet) {
    for (int node = 0; node < sheet->graph->nodes; node++) {
        Point at = node_place(sheet->graph, node, 13);
        double lean = at.x - SIDE / 2.0;
        page_print(page, "<text class='ink' x='%.0f' y='%.0f' text-anchor='%s'>", at.x, at.y + 4,
                   fabs(lean) < 25 ? "middle"
                   : lean < 0      ? "end"
                                   : "start");
        page_text(page, sheet->names[node]);
        page_print(page, "</text>\n");
    }
}

static void draw_sheet(Page *page, const void *subject) {
    const Sheet *sheet = subject;
    const Graph *graph = sheet->graph;
    page_print(page, "<g transform='translate(%d %d)'>\n", sheet->margin, GAP);
    draw_wiring(page, graph);
    if (sheet->names)
        draw_names(page, sheet);
    page_print(page, "<text y='%d'>%d of %d nodes are core.", SIDE + CAPTION + 10, graph->core,
               graph->nodes);
    mention_stride(page, graph);
    page_print(page, "</text></g><g transform='translate(%d %d)'>\n", SIDE + 2 * sheet->margin,
               GAP);
    draw_matrix(page, graph);
    Blocks share = graph_independent_probabilities(graph);
    const double shares[] = {share.cc, share.cp, share.pp};
    const char *const blocks[] = {"core", "between", "periphery"};
    page_print(page, "<text y='%d'>Pairs joined:", SIDE + CAPTION + 10);
    for (int block = 0; block < 3; block++)
        if (!isnan(shares[block]))
            page_print(page, " <tspan class='filled %s'>%s %.2g</tspan>", BLOCK_COLOURS[block],
                       blocks[block], shares[block]);
    page_print(page, "</text></g>\n");
}

pith_status graph_drawing_write(const Graph *graph, const char *const *names, const char *path) {
    Sheet sheet = {graph, .names = graph->nodes <= MOST_NAMES ? names : NULL};
    sheet.margin = sheet.names ? NAME_ROOM : GAP;
    Svg svg = {NULL,
               "A graph's wiring and its adjacency matrix",
               2 * SIDE + 2 * sheet.margin + GAP,
               SIDE + 2 * GAP + CAPTION,
               draw_sheet,
               &sheet};
    return svg_write(&svg, path);
}
