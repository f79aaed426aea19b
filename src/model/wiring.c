#include "model/wiring.h"

#include "base/monitor.h"
#include "base/numbers.h"
#include "base/random.h"
#include "graph/cut.h"
#include "graph/generate.h"
#include "io/graph_file.h"

/* The paper's best on mammograms is 30 nodes, a third of them core. With fewer patches it is drawn
 * smaller, down to where draws still pass the checks, and below that it is trimmed. */
enum { DEFAULT_NODES = 30, FEWEST_NODES = 16, NODES_PER_CORE_NODE = 3 };

static pith_status fail_too_many_nodes(int nodes, int patches) {
    return FAIL(PITH_BAD_OPTION,
                "--graph: its %d nodes are more than the %d patches; use a larger --size, or "
                "--trim-graph to keep the %d nodes of highest degree",
                nodes, patches, patches);
}

static pith_status draw_graph(Model *model, const pith_wiring_options *options, uint64_t seed) {
    bool named = options->nodes || options->core;
    int patches = model_patches(model), nodes = MAX(FEWEST_NODES, MIN(patches, DEFAULT_NODES));
    CorePeriphery wanted = {named ? options->nodes : nodes,
                            named ? options->core : nodes / NODES_PER_CORE_NODE,
                            options->p_cc,
                            options->p_cp,
                            options->p_pp,
                            .exact_core = options->exact_core};
    if (named && wanted.nodes > patches && !options->trim_graph)
        return fail_too_many_nodes(wanted.nodes, patches);
    Graph drawn;
    TRY(graph_generate_core_periphery(&model->arena, &wanted, seed, &drawn));
    return graph_by_degree(&model->arena, &drawn, MIN(drawn.nodes, patches), &model->wiring.graph);
}

static pith_status read_graph(Arena *scratch, Model *model, const pith_graph_file *file,
                              uint64_t seed, const pith_monitor *monitor) {
    NamedGraph named;
    TRY(graph_file_read(scratch, file, monitor, &named));
    bool is_detected = !named.in_core;
    TRY(named_graph_find_core(scratch, &named, seed));
    Graph *graph = &model->wiring.graph;
    TRY(named_graph_sort(&model->arena, &named, graph));
    if (graph->core == 0)
        return FAIL(PITH_BAD_INPUT, "%s: it has no core; name one with --core", file->path);
    if (is_detected)
        monitor_notice(monitor, "%s: Borgatti-Everett finds a core of %d among its %d nodes",
                       file->path, graph->core, graph->nodes);
    return PITH_OK;
}

static pith_status take_graph(Model *model, const pith_wiring_options *options, uint64_t seed,
                              const pith_monitor *monitor) {
    if (options->graph == PITH_GRAPH_CORE_PERIPHERY)
        return draw_graph(model, options, seed);
    if (options->graph != PITH_GRAPH_FILE)
        return PITH_OK;
    if (!options->file.path)
        return FAIL(PITH_BAD_OPTION, "--graph: name the file");
    Arena scratch = {0};
    pith_status status = read_graph(&scratch, model, &options->file, seed, monitor);
    arena_free(&scratch);
    return status;
}

static pith_status fit_graph(Model *model, bool trim) {
    Graph graph = model->wiring.graph;
    int patches = model_patches(model);
    if (graph.nodes <= patches)
        return PITH_OK;
    if (!trim)
        return fail_too_many_nodes(graph.nodes, patches);
    return graph_by_degree(&model->arena, &graph, patches, &model->wiring.graph);
}

static pith_status choose_dense_blocks(Model *model, pith_optional wanted, bool is_new) {
    Wiring *wiring = &model->wiring;
    int least = wiring->assign == PITH_ASSIGN_ATTENTION, most = model->shape.depth - 1;
    if (wanted.given && !(wanted.value >= least && wanted.value <= most))
        return FAIL(PITH_BAD_OPTION, "--dense-blocks %g: give %d to %d%s", wanted.value, least,
                    most, least ? ", since --assign attention ranks in a dense block" : "");
    if (least > most)
        return FAIL(PITH_BAD_OPTION, "--assign attention needs two blocks; use --assign shared");
    if (wanted.given)
        wiring->dense_blocks = (int)wanted.value;
    else if (is_new || wiring->dense_blocks < least)
        wiring->dense_blocks = MAX(least, 2 * model->shape.depth / 3);
    return PITH_OK;
}

static bool names_use(const pith_wiring_options *options) {
    return options->mask || options->assign || options->dense_blocks.given;
}

static bool names_draw(const pith_wiring_options *options) {
    return options->p_cc != 0 || options->p_cp != 0 || options->p_pp != 0 || options->exact_core;
}

static bool names_file(const pith_wiring_options *options) {
    return cut_is_given(options->file.cut) || options->file.core || options->file.format;
}

bool wiring_names_details(const pith_wiring_options *options) {
    return names_use(options) || names_draw(options) || names_file(options);
}

static pith_status apply_graph(Model *model, const pith_wiring_options *options, uint64_t seed,
                               const pith_monitor *monitor) {
    Wiring *wiring = &model->wiring;
    bool was_dense = !is_wired(model);
    if (options->graph == PITH_GRAPH_DENSE) {
        *wiring = (Wiring){0};
        return PITH_OK;
    }
    if (options->graph == PITH_GRAPH_FILE ? names_draw(options) : names_file(options))
        return FAIL(PITH_BAD_OPTION, "--density, --threshold and --core go with --graph FILE, and "
                                     "--wiring and --exact-core with --graph N,M");
    if (!options->graph && (names_draw(options) || (was_dense && names_use(options))))
        return FAIL(PITH_BAD_OPTION, "the wiring options have no graph to apply to; add --graph");
    TRY(take_graph(model, options, seed, monitor));
    if (!is_wired(model))
        return PITH_OK;
    TRY(fit_graph(model, options->trim_graph));

    if (options->mask || was_dense)
        wiring->mask = options->mask ? options->mask : PITH_MASK_EXCLUDE;
    if (options->assign || was_dense)
        wiring->assign = options->assign ? options->assign : PITH_ASSIGN_ATTENTION;
    TRY(choose_dense_blocks(model, options->dense_blocks, was_dense));
    if (wiring->assign != PITH_ASSIGN_SHARED) {
        wiring->order = NULL;
    } else if (!wiring->order) {
        TRY_NEW(&model->arena, wiring->order, model_patches(model));
        Random random = random_stream(seed, "first deal", 0, 0);
        random_permutation(&random, wiring->order, (size_t)model_patches(model));
    }
    return PITH_OK;
}

static pith_status refuse_wiring(const Model *model, const pith_wiring_options *options) {
    if (options->graph > PITH_GRAPH_DENSE || wiring_names_details(options) || options->schedule ||
        (options->speedup != 0 && options->speedup != 1 && options->speedup != PITH_USUAL_SPEEDUP))
        return FAIL(PITH_BAD_OPTION,
                    "%s: it has no attention to wire or fold; leave out --graph, --speedup, "
                    "--recipe paper and their kin, or use a ViT",
                    model->origin);
    return PITH_OK;
}

pith_status wiring_apply(Model *model, const pith_wiring_options *options, uint64_t seed,
                         const pith_monitor *monitor) {
    if (!has_patches(model))
        return refuse_wiring(model, options);
    TRY(apply_graph(model, options, seed, monitor));
    TRY(folding_apply(model, options));
    if (is_folded(model) && is_wired(model) && !assigns_by(model, PITH_ASSIGN_ATTENTION))
        return FAIL(PITH_BAD_OPTION, "folding ranks each image's patches by attention; give "
                                     "--assign attention, --graph dense or --speedup 1");
    return PITH_OK;
}
