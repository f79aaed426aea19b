/* Building, sorting, measuring and sampling graphs, against a plain adjacency matrix. */
#include <math.h>

#include "base/numbers.h"
#include "graph/sample.h"
#include "support/check.h"

enum { MOST = 24 };

static void edges_give_the_sorted_lists_of_their_matrix(void **state) {
    for (uint64_t seed = 0; seed < 200; seed++) {
        Random random = random_stream(seed, "test", 0, 0);
        int nodes = 1 + (int)random_below(&random, MOST), count = (int)random_below(&random, 200);
        bool joined[MOST][MOST] = {0};
        Edge edges[200];
        for (int i = 0; i < count; i++) {
            int a = (int)random_below(&random, nodes), b = (int)random_below(&random, nodes);
            edges[i] = (Edge){a, b};
            joined[a][b] = joined[b][a] = true;
        }
        Arena arena = {0};
        Graph graph;
        assert_ok(graph_from_edges(&arena, nodes, 0, edges, count, &graph));
        for (int a = 0; a < nodes; a++) {
            int64_t at = graph.offsets[a];
            for (int b = 0; b < nodes; b++) {
                assert_int_equal(graph_joined(&graph, a, b), a == b || joined[a][b]);
                if (a != b && joined[a][b])
                    assert_int_equal(graph.neighbours[at++], b);
            }
            assert_int_equal(at, graph.offsets[a + 1]);
        }
        arena_free(&arena);
    }
}

static void ends_and_cores_out_of_range_are_refused(void **state) {
    Arena arena = {0};
    Graph graph;
    assert_fails(graph_from_edges(&arena, 3, 1, &(Edge){0, 3}, 1, &graph), PITH_BAD_INPUT, "to 4");
    assert_fails(graph_from_edges(&arena, 3, 1, &(Edge){-1, 0}, 1, &graph), PITH_BAD_INPUT, "edge");
    assert_fails(graph_from_edges(&arena, 3, 4, NULL, 0, &graph), PITH_BAD_INPUT, "core of 4");
    arena_free(&arena);
}

static void sorting_keeps_the_nodes_of_highest_degree(void **state) {
    const Edge edges[] = {{1, 2}, {1, 3}, {1, 4}, {3, 4}, {4, 5}, {0, 4}};
    Arena arena = {0};
    Graph graph, sorted;
    assert_ok(graph_from_edges(&arena, 6, 2, edges, COUNT_OF(edges), &graph));
    assert_ok(graph_by_degree(&arena, &graph, 3, &sorted)); /* the triangle 1, 3, 4 */
    assert_int_equal(sorted.nodes, 3);
    assert_int_equal(sorted.core, 1);
    assert_int_equal(graph_edges(&sorted), 3);
    arena_free(&arena);
}

static void each_group_is_sorted_by_its_degree_in_the_subgraph(void **state) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        Arena arena = {0};
        Graph graph, sorted;
        int keep = 1 + (int)(seed % 30);
        Random random = random_stream(seed, "test", 0, 0);
        assert_ok(graph_sample(&arena, 30, 12, (Blocks){0.6, 0.4, 0.3}, random, &graph));
        assert_ok(graph_by_degree(&arena, &graph, keep, &sorted));
        assert_int_equal(sorted.nodes, keep);
        for (int node = 1; node < keep; node++)
            if (node != sorted.core)
                assert_true(graph_degree(&sorted, node - 1) >= graph_degree(&sorted, node));
        if (keep == graph.nodes) {
            Blocks before = graph_independent_probabilities(&graph);
            Blocks after = graph_independent_probabilities(&sorted);
            assert_memory_equal(&before, &after, sizeof before);
        }
        arena_free(&arena);
    }
}

static void probabilities_and_connectedness_of_a_small_graph(void **state) {
    const Edge edges[] = {{0, 1}, {0, 2}, {1, 3}, {2, 3}, {0, 4}};
    Arena arena = {0};
    Graph graph;
    bool connected;
    assert_ok(graph_from_edges(&arena, 5, 2, edges, 5, &graph));
    Blocks share = graph_independent_probabilities(&graph);
    assert_near(share.cc, 1, 0);
    assert_near(share.cp, 3 / 6.0, 0);
    assert_near(share.pp, 1 / 3.0, 0);
    assert_ok(graph_connected(&graph, &connected));
    assert_true(connected);

    assert_ok(graph_from_edges(&arena, 5, 1, edges, 4, &graph));
    assert_true(isnan(graph_independent_probabilities(&graph).cc));
    assert_ok(graph_connected(&graph, &connected));
    assert_false(connected);
    arena_free(&arena);
}

static void every_pair_is_joined_with_the_probability_of_its_block(void **state) {
    enum { NODES = 7, CORE = 3, SAMPLES = 4000 };
    const double wanted[] = {0.89, 0.53, 0.10};
    double joined[NODES][NODES] = {0};
    for (uint64_t sample = 0; sample < SAMPLES; sample++) {
        Arena arena = {0};
        Graph graph;
        assert_ok(graph_sample(&arena, NODES, CORE, (Blocks){wanted[0], wanted[1], wanted[2]},
                               random_stream(1, "test", 0, sample), &graph));
        for (int a = 0; a < NODES; a++)
            for (int b = 0; b < a; b++)
                joined[a][b] += graph_joined(&graph, a, b);
        arena_free(&arena);
    }
    for (int a = 0; a < NODES; a++)
        for (int b = 0; b < a; b++)
            assert_near(joined[a][b] / SAMPLES, wanted[(a >= CORE) + (b >= CORE)], 0.03);
}

static void certain_and_impossible_edges_in_a_large_graph(void **state) {
    Arena arena = {0};
    Graph graph;
    Random random = random_stream(1, "test", 0, 0);
    assert_ok(graph_sample(&arena, 300000, 10, (Blocks){1, 0, 1e-300}, random, &graph));
    assert_int_equal(graph_edges(&graph), 45);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edges_give_the_sorted_lists_of_their_matrix),
        cmocka_unit_test(ends_and_cores_out_of_range_are_refused),
        cmocka_unit_test(sorting_keeps_the_nodes_of_highest_degree),
        cmocka_unit_test(each_group_is_sorted_by_its_degree_in_the_subgraph),
        cmocka_unit_test(probabilities_and_connectedness_of_a_small_graph),
        cmocka_unit_test(every_pair_is_joined_with_the_probability_of_its_block),
        cmocka_unit_test(certain_and_impossible_edges_in_a_large_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
