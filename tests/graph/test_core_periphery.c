/* The Borgatti-Everett search against trying every split, and the generator that relies on it. */
#include <math.h>
#include <string.h>

#include "graph/detect.h"
#include "graph/generate.h"
#include "graph/sample.h"
#include "graph/significance.h"
#include "support/check.h"

/* Pearson's correlation from its definition. Bit i of `core` says that node i is in it. */
static double plain_fit(const Graph *graph, unsigned core, Between between) {
    double n = 0, x = 0, y = 0, xy = 0;
    for (int a = 0; a < graph->nodes; a++) {
        for (int b = 0; b < a; b++) {
            unsigned ends = (core >> a & 1) + (core >> b & 1);
            if (ends == 1 && between == BETWEEN_IGNORE)
                continue;
            bool ideal = ends > 0, joined = graph_joined(graph, a, b);
            n++;
            x += ideal;
            y += joined;
            xy += ideal && joined;
        }
    }
    double variances = (x - x * x / n) * (y - y * y / n);
    return variances > 0 ? (xy - x * y / n) / sqrt(variances) : 0;
}

/* Tries every split in Gray's order, so that each differs from the last by one node. */
static unsigned best_of_all_splits(const Graph *graph, Between between) {
    unsigned rows[32] = {0}, core = 0, best = 0;
    for (int a = 0; a < graph->nodes; a++)
        for (int b = 0; b < graph->nodes; b++)
            rows[a] |= (unsigned)(a != b && graph_joined(graph, a, b)) << b;
    double edges = (double)graph_edges(graph), within = 0, without = edges, best_fit = 0;
    for (unsigned step = 1; step < 1U << graph->nodes; step++) {
        int node = __builtin_ctz(step), sign = core >> node & 1 ? -1 : 1;
        core ^= 1U << node;
        within += sign * __builtin_popcount(rows[node] & core);
        without -= sign * __builtin_popcount(rows[node] & ~core);
        Blocks pairs = block_pairs(graph->nodes, __builtin_popcount(core));
        double x = between == BETWEEN_ONE ? pairs.cc + pairs.cp : pairs.cc, n = x + pairs.pp;
        double xy = between == BETWEEN_ONE ? edges - without : within, y = xy + without;
        double fit = (n * xy - x * y) / sqrt(x * (n - x) * y * (n - y));
        if (fit > best_fit) {
            best_fit = fit;
            best = core;
        }
    }
    return best;
}

static void the_search_finds_the_best_of_all_splits(void **state) {
    for (uint64_t seed = 0; seed < 720; seed++) {
        Random random = random_stream(seed, "test", 0, 0);
        int nodes = 1 + (int)(seed / 2 % 18);
        Blocks p = {random_uniform(&random), random_uniform(&random), random_uniform(&random)};
        Between between = seed % 2 ? BETWEEN_ONE : BETWEEN_IGNORE;
        Arena arena = {0};
        Graph graph;
        CoreSplit split;
        assert_ok(graph_sample(&arena, nodes, seed % 5 ? nodes / 2 : 0, p, random, &graph));
        assert_ok(graph_detect_core(&arena, &graph, between, seed, &split));

        double best = plain_fit(&graph, best_of_all_splits(&graph, between), between);
        unsigned found = 0;
        for (int node = 0; node < nodes; node++)
            found |= (unsigned)split.in_core[node] << node;
        assert_near(split.fit, best, 1e-12);
        assert_near(plain_fit(&graph, found, between), best, 1e-12);
        assert_int_equal(split.core, __builtin_popcount(found));
        arena_free(&arena);
    }
}

static void a_core_is_found_wherever_it_lies(void **state) {
    Arena arena = {0};
    Graph graph; /* with the blocks' roles reversed, the last 30 nodes are the core */
    CoreSplit split;
    Random random = random_stream(3, "test", 0, 0);
    assert_ok(graph_sample(&arena, 70, 40, (Blocks){0.05, 0.5, 0.95}, random, &graph));
    assert_ok(graph_detect_core(&arena, &graph, BETWEEN_IGNORE, 1, &split));
    for (int node = 0; node < graph.nodes; node++)
        assert_int_equal(split.in_core[node], node >= 40);
    double p_value;
    CoreTest test = {&graph, BETWEEN_IGNORE, split.fit, NULL_SAME_EDGES, 49, .seed = 1};
    assert_ok(core_test_run(&test, NULL, &p_value));
    assert_near(p_value, 0.02, 1e-15);
    arena_free(&arena);
}

static double p_value_under(NullModel null, const Graph *skewed, uint64_t seed) {
    Arena arena = {0};
    Graph graph;
    CoreSplit split;
    double p_value;
    Random random = random_stream(seed, "test", 0, 0);
    assert_ok(null == NULL_SAME_EDGES
                  ? graph_sample(&arena, 40, 0, (Blocks){.pp = 0.2}, random, &graph)
                  : graph_sample_same_degrees(&arena, skewed, random, &graph));
    assert_ok(graph_detect_core_quickly(&arena, &graph, BETWEEN_IGNORE, seed, &split));
    CoreTest test = {&graph, BETWEEN_IGNORE, split.fit, null, 4, seed, true};
    assert_ok(core_test_run(&test, NULL, &p_value));
    arena_free(&arena);
    return p_value;
}

static void graphs_of_a_null_model_have_even_p_values(void **state) {
    enum { GRAPHS = 400 };
    Arena arena = {0};
    Graph skewed;
    assert_ok(graph_sample(&arena, 40, 12, (Blocks){0.4, 0.25, 0.1},
                           random_stream(1, "skewed", 0, 0), &skewed));
    for (NullModel null = NULL_SAME_EDGES; null <= NULL_SAME_DEGREES; null++) {
        int counts[5] = {0};
        for (uint64_t seed = 0; seed < GRAPHS; seed++)
            counts[lround(5 * p_value_under(null, &skewed, seed)) - 1]++;
        for (int fifth = 0; fifth < 5; fifth++)
            assert_near(counts[fifth], GRAPHS / 5.0, 28); /* 3.5 standard errors */
    }
    arena_free(&arena);
}

static CorePeriphery usual(int nodes, int core) {
    return (CorePeriphery){nodes, core, 0.89, 0.53, 0.10, .exact_core = false};
}

static void drawn_graphs_pass_their_checks(void **state) {
    const int types[][2] = {{20, 10}, {30, 10}, {30, 20}, {100, 50}, {190, 10}, {190, 180}};
    for (uint64_t i = 0; i < 6; i++) {
        Arena arena = {0};
        Graph graph;
        bool connected;
        CorePeriphery wanted = usual(types[i][0], types[i][1]);
        assert_ok(graph_generate_core_periphery(&arena, &wanted, i, &graph));
        assert_int_equal(graph.nodes, wanted.nodes);
        assert_int_equal(graph.core, wanted.core);
        assert_ok(graph_connected(&graph, &connected));
        Blocks share = graph_independent_probabilities(&graph);
        assert_true(connected && share.cc > share.cp && share.cp > share.pp);
        arena_free(&arena);
    }
}

static bool same_graph(const Graph *a, const Graph *b) {
    size_t bytes = 2 * (size_t)graph_edges(a) * sizeof *a->neighbours;
    return graph_edges(a) == graph_edges(b) && memcmp(a->neighbours, b->neighbours, bytes) == 0;
}

static void the_seed_decides_the_graph(void **state) {
    Arena arena = {0};
    Graph first, again, other;
    CorePeriphery wanted = usual(40, 20);
    assert_ok(graph_generate_core_periphery(&arena, &wanted, 7, &first));
    assert_ok(graph_generate_core_periphery(&arena, &wanted, 7, &again));
    assert_ok(graph_generate_core_periphery(&arena, &wanted, 8, &other));
    assert_true(same_graph(&first, &again));
    assert_false(same_graph(&first, &other));
    arena_free(&arena);
}

static void all_core_is_complete_and_an_exact_core_is_recovered(void **state) {
    Arena arena = {0};
    Graph graph;
    CoreSplit split;
    CorePeriphery wanted = usual(10, 10);
    assert_ok(graph_generate_core_periphery(&arena, &wanted, 1, &graph));
    assert_int_equal(graph_edges(&graph), 45);

    wanted = usual(40, 20);
    wanted.exact_core = true;
    assert_ok(graph_generate_core_periphery(&arena, &wanted, 1, &graph));
    assert_ok(graph_detect_core(&arena, &graph, BETWEEN_IGNORE, 2, &split));
    for (int node = 0; node < graph.nodes; node++)
        assert_int_equal(split.in_core[node], node < 20);
    arena_free(&arena);
}

static void impossible_requests_name_the_option_and_the_reason(void **state) {
    const struct {
        CorePeriphery wanted;
        const char *text;
    } cases[] = {
        {usual(10, 20), "--graph 10,20"},
        {usual(10, 0), "--graph 10,0"},
        {usual(-5, -5), "--graph -5,-5"},
        {usual(2000000000, 5), "20000000 nodes"},
        {usual(50000, 25000), "edges"},
        {usual(3, 2), "beats chance"},
        {{30, 10, 1.5, 0.5, 0.1, .exact_core = false}, "--wiring 1.5"},
        {{30, 10, 0.9, NAN, 0.1, .exact_core = false}, "--wiring"},
        {{30, 10, 0.1, 0.5, 0.9, .exact_core = false}, "descending"},
        {{30, 10, 0.9, 0.001, 0, .exact_core = false}, "connected"},
        {{30, 2, 0.52, 0.51, 0.5, .exact_core = true}, "--exact-core"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Arena arena = {0};
        Graph graph;
        assert_fails(graph_generate_core_periphery(&arena, &cases[i].wanted, 1, &graph),
                     PITH_BAD_OPTION, cases[i].text);
        assert_null(arena.newest);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_finds_the_best_of_all_splits),
        cmocka_unit_test(a_core_is_found_wherever_it_lies),
        cmocka_unit_test(graphs_of_a_null_model_have_even_p_values),
        cmocka_unit_test(drawn_graphs_pass_their_checks),
        cmocka_unit_test(the_seed_decides_the_graph),
        cmocka_unit_test(all_core_is_complete_and_an_exact_core_is_recovered),
        cmocka_unit_test(impossible_requests_name_the_option_and_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
