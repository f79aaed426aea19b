/* k-cores, cuts, coreness and the other generators, each against its definition. */
#include <math.h>
#include <string.h>

#include "graph/coreness.h"
#include "graph/cores.h"
#include "graph/sample.h"
#include "graph/strongest.h"
#include "support/check.h"

enum { MOST = 40 };

static Graph random_graph(Arena *arena, uint64_t seed) {
    Random random = random_stream(seed, "test", 0, 0);
    int nodes = 1 + (int)random_below(&random, MOST);
    Blocks p = {random_uniform(&random), random_uniform(&random) / 2, random_uniform(&random) / 8};
    Graph graph;
    assert_ok(graph_sample(arena, nodes, nodes / 3, p, random, &graph));
    return graph;
}

static bool is_in_k_core(const Graph *graph, int node, int k) {
    bool gone[MOST] = {0};
    for (int pass = 0; pass < graph->nodes; pass++) {
        for (int a = 0; a < graph->nodes; a++) {
            int degree = 0;
            for (int64_t at = graph->offsets[a]; at < graph->offsets[a + 1]; at++)
                degree += !gone[graph->neighbours[at]];
            gone[a] |= degree < k;
        }
    }
    return !gone[node];
}

static void core_numbers_follow_their_definition(void **state) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        Arena arena = {0};
        Graph graph = random_graph(&arena, seed);
        int cores[MOST];
        assert_ok(graph_core_numbers(&graph, cores));
        for (int node = 0; node < graph.nodes; node++)
            assert_true(is_in_k_core(&graph, node, cores[node]) &&
                        !is_in_k_core(&graph, node, cores[node] + 1));
        arena_free(&arena);
    }
}

static void null_graphs_keep_the_edges_or_the_degrees(void **state) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        Arena arena = {0};
        Graph graph = random_graph(&arena, seed), other;
        Random random = random_stream(seed, "null", 0, 0);
        assert_ok(graph_sample_edges(&arena, graph.nodes * (1 + (int)seed % 5), graph_edges(&graph),
                                     random, &other));
        assert_int_equal(graph_edges(&other), graph_edges(&graph));
        assert_ok(graph_sample_same_degrees(&arena, &graph, random, &other));
        assert_memory_equal(other.offsets, graph.offsets,
                            ((size_t)graph.nodes + 1) * sizeof *graph.offsets);
        arena_free(&arena);
    }
}

/* Five nodes of degrees 2, 2, 2, 1 and 1 form a path in six ways, or a triangle and an edge in one.
 */
static void graphs_of_the_same_degrees_are_equally_likely(void **state) {
    Arena arena = {0};
    Graph start, other;
    assert_ok(graph_from_edges(&arena, 5, 0, (Edge[]){{0, 1}, {1, 2}, {0, 2}, {3, 4}}, 4, &start));
    int triangles = 0;
    for (uint64_t seed = 0; seed < 7000; seed++) {
        assert_ok(
            graph_sample_same_degrees(&arena, &start, random_stream(seed, "null", 0, 0), &other));
        triangles += graph_joined(&other, 3, 4);
    }
    assert_near(triangles, 1000, 100);
    arena_free(&arena);
}

static void a_small_world_moves_its_share_of_a_ring(void **state) {
    Arena arena = {0};
    Graph graph;
    for (int tenths = 0; tenths <= 10; tenths += 2) {
        assert_ok(graph_sample_small_world(&arena, 1000, 3, tenths / 10.0,
                                           random_stream(1, "ring", 0, 0), &graph));
        int stayed = 0;
        for (int i = 0; i < 3000; i++)
            stayed += graph_joined(&graph, i / 3, (i / 3 + 1 + i % 3) % 1000);
        assert_int_equal(graph_edges(&graph), 3000);
        assert_near(stayed, 3000 - 300 * tenths, tenths ? 90 : 0);
    }
    assert_ok(graph_sample_small_world(&arena, 7, 3, 1, random_stream(1, "ring", 0, 0), &graph));
    assert_int_equal(graph_edges(&graph), 21); /* complete, so no edge has anywhere to go */
    arena_free(&arena);
}

static Graph weighted_graph(Arena *arena, float weights[MOST][MOST]) {
    Edge ends[MOST * MOST];
    double values[MOST * MOST];
    Edges edges = {ends, values, 0};
    for (int a = 0; a < MOST; a++) {
        for (int b = a + 1; b < MOST; b++) {
            values[edges.count] = weights[a][b];
            ends[edges.count++] = (Edge){b, a};
        }
    }
    Graph graph;
    assert_ok(graph_from_weighted_edges(arena, MOST, 0, edges, &graph));
    return graph;
}

static Graph streamed_graph(Arena *arena, float weights[MOST][MOST], pith_cut cut) {
    Strongest strongest;
    Graph graph;
    double least;
    assert_ok(strongest_begin(MOST, cut, &strongest));
    for (int a = 0; a < MOST; a++)
        for (int b = a + 1; b < MOST; b++)
            assert_ok(strongest_offer(&strongest, a, &b, &weights[a][b], 1));
    assert_ok(strongest_finish(arena, &strongest, &graph, &least));
    strongest_free(&strongest);
    return graph;
}

static bool passes(float weights[MOST][MOST], float weight, pith_cut cut) {
    int heavier = 0;
    for (int a = 0; a < MOST; a++)
        for (int b = a + 1; b < MOST; b++)
            heavier += weights[a][b] > weight;
    return cut.threshold.given
               ? weight > cut.threshold.value
               : weight > 0 && heavier < lround(cut.density.value * MOST * (MOST - 1) / 2);
}

static void a_cut_keeps_the_heaviest_and_their_ties(void **state) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        Arena arena = {0};
        Random random = random_stream(seed, "test", 0, 0);
        float weights[MOST][MOST];
        uint64_t levels = seed % 2 ? 10 : 1000000;
        for (int i = 0; i < MOST * MOST; i++)
            weights[i / MOST][i % MOST] =
                (float)(1 + random_below(&random, levels)) / (float)levels * (i % 4 ? 1.0F : -1.0F);
        pith_optional value = {true, pow(random_uniform(&random), 3)};
        pith_cut cut = seed % 3 ? (pith_cut){.density = value} : (pith_cut){.threshold = value};
        Graph whole = weighted_graph(&arena, weights), kept,
              streamed = streamed_graph(&arena, weights, cut);
        assert_ok(graph_cut(&arena, &whole, cut, &kept));
        for (int a = 0; a < MOST; a++) {
            for (int b = a + 1; b < MOST; b++) {
                assert_int_equal(graph_joined(&kept, a, b), passes(weights, weights[a][b], cut));
                assert_int_equal(graph_joined(&streamed, a, b), graph_joined(&kept, a, b));
            }
        }
        arena_free(&arena);
    }
}

static void coreness_recovers_the_factors_of_a_product(void **state) {
    Arena arena = {0};
    float weights[MOST][MOST];
    for (int a = 0; a < MOST; a++)
        for (int b = 0; b < MOST; b++)
            weights[a][b] = (float)((1 + a) * (1 + b));
    Graph graph = weighted_graph(&arena, weights);
    double scores[MOST], shares[MOST], fit, length = sqrt(MOST * (MOST + 1) * (2 * MOST + 1) / 6.0);
    graph_coreness(&graph, scores, &fit);
    assert_near(fit, 1, 1e-9);
    for (int node = 0; node < MOST; node++)
        assert_near(scores[node], (1 + node) / length, 1e-8);

    assert_ok(graph_core_stability(&graph, (double[]){0.05, 0.6}, 2, BETWEEN_IGNORE, 0, shares));
    assert_true(shares[0] == 0 && shares[MOST / 2] == 0.5 && shares[MOST - 1] == 1);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(core_numbers_follow_their_definition),
        cmocka_unit_test(null_graphs_keep_the_edges_or_the_degrees),
        cmocka_unit_test(graphs_of_the_same_degrees_are_equally_likely),
        cmocka_unit_test(a_small_world_moves_its_share_of_a_ring),
        cmocka_unit_test(a_cut_keeps_the_heaviest_and_their_ties),
        cmocka_unit_test(coreness_recovers_the_factors_of_a_product),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
