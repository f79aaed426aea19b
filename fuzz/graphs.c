/* Graphs in every form, lists of core nodes, and bipartite edge lists. */
#include <ctype.h>
#include <string.h>

#include "fuzz.h"
#include "io/graph_file.h"
#include "pith/hypercore.h"
#include "report/graph_export.h"

/* An empty file of such a name asks that the graph be written in that form, and read again. */
#define COPIES "copy.txt", "copy.csv", "copy.mtx", "copy.graphml"

/* In Matrix Market, a few digits rightly make millions of nodes. */
static pith_status check_small(const char *path) {
    MappedFile file;
    TRY(file_map(path, &file));
    bool is_large = false;
    for (size_t i = 0, digits = 0; i < file.size; i++) {
        digits = isdigit(file.bytes[i]) ? digits + 1 : 0;
        is_large |= digits > 3;
    }
    is_large = is_large && memchr(file.bytes, '%', file.size);
    file_unmap(&file);
    return is_large ? FAIL(PITH_BAD_INPUT, "%s: it may be too large to fuzz", path) : PITH_OK;
}

static int count_core(const NamedGraph *graph) {
    int core = 0;
    for (int node = 0; graph->in_core && node < graph->whole.nodes; node++)
        core += graph->in_core[node];
    return core;
}

/* Other names may rightly change when they are written, or be taken for a table's own words. */
static bool is_ordinary(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at < ' ' || *at > '~' || *at == '{')
            return false;
    return !strchr("' ", *name) && name[strlen(name) - 1] != ' ' && strcmp(name, "source") != 0;
}

static void check_copy(Arena *arena, const NamedGraph *graph, const char *path) {
    NamedGraph copy;
    REQUIRE(graph_export(graph, path) == PITH_OK);
    for (int node = 0; node < graph->names.count; node++)
        if (!is_ordinary(graph->names.items[node]))
            return;
    REQUIRE(graph_file_read(arena, &(pith_graph_file){.path = path}, NULL, &copy) == PITH_OK);
    REQUIRE(copy.whole.nodes == graph->whole.nodes);
    REQUIRE(graph_edges(&copy.whole) == graph_edges(&graph->whole));
    REQUIRE(count_core(&copy) == count_core(graph));
}

static pith_status read_graph(Arena *arena, const char *path, pith_graph_format format) {
    TRY(check_small(path));
    const pith_graph_file file = {path, format, .core = is_file("core") ? "core" : NULL};
    NamedGraph graph;
    TRY(graph_file_read(arena, &file, NULL, &graph));
    REQUIRE(graph.names.count == graph.whole.nodes);
    for (int node = 0; node < graph.names.count; node++)
        REQUIRE(names_find(&graph.names, graph.names.items[node]) == node);
    for (const char *const *copy = (const char *[]){COPIES, NULL}; *copy; copy++)
        if (is_file(*copy))
            check_copy(arena, &graph, *copy);
    return named_graph_cut(arena, &graph, (pith_cut){.density = {true, 0.5}}, NULL);
}

static void check_cores(void *user, const char *const *vertices, const double *cores, int count) {
    for (int vertex = 0; vertex < count; vertex++)
        REQUIRE(strlen(vertices[vertex]) > 0 && cores[vertex] >= 0);
}

static pith_status read_files(void) {
    if (is_file("bipartite"))
        return pith_file_hypercores(&(pith_hypercore_options){"bipartite", .on_cores = check_cores},
                                    &(pith_runtime){.threads = 1});
    Arena arena = {0};
    const pith_status status = is_file("edges") ? read_graph(&arena, "edges", PITH_FORMAT_EDGES)
                               : is_file("matrix")
                                   ? read_graph(&arena, "matrix", PITH_FORMAT_MATRIX)
                                   : read_graph(&arena, "graph", PITH_FORMAT_BY_SHAPE);
    arena_free(&arena);
    return status;
}

const FuzzTarget FUZZ_GRAPHS = {
    "graphs", {"graph", "edges", "matrix", "core", "bipartite", COPIES}, read_files};
