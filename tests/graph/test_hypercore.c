/* Peeling is checked against the definition, which is tried on every subset of the vertices. */
#include <math.h>

#include "base/numbers.h"
#include "base/random.h"
#include "graph/hypercore.h"
#include "support/check.h"

enum { MOST = 64, MOST_FOR_SUBSETS = 8 };

typedef struct {
    int rows, columns;
    float values[MOST * MOST];
} Table;

static float entry(const Table *table, int row, int column) {
    return table->values[row * table->columns + column];
}

/* The least strength among the vertices of `subset`, on the hyperedges that it keeps. */
static double weakest_in(const Table *table, unsigned subset, int least) {
    double strengths[MOST] = {0}, weakest = INFINITY;
    for (int column = 0; column < table->columns; column++) {
        int size = 0;
        for (int row = 0; row < table->rows; row++)
            size += subset >> row & 1 && entry(table, row, column) > 0;
        for (int row = 0; size >= least && row < table->rows; row++)
            strengths[row] += fmaxf(entry(table, row, column), 0);
    }
    for (int row = 0; row < table->rows; row++)
        if (subset >> row & 1)
            weakest = fmin(weakest, strengths[row]);
    return weakest;
}

static void cores_by_definition(const Table *table, int least, double *cores) {
    for (unsigned subset = 1; subset < 1U << table->rows; subset++) {
        const double k = weakest_in(table, subset, least);
        for (int row = 0; row < table->rows; row++)
            if (subset >> row & 1)
                cores[row] = fmax(cores[row], k);
    }
}

/* In random order, with some incidences repeated and the absent ones given a weight of 0. */
static void cores_by_incidences(const Table *table, int least, Random *random, double *cores) {
    static pith_incidence list[2 * MOST * MOST];
    int order[MOST * MOST], count = 0;
    random_permutation(random, order, (size_t)table->rows * table->columns);
    for (int i = 0; i < table->rows * table->columns; i++)
        for (int again = random_below(random, 5) == 0; again >= 0; again--)
            list[count++] = (pith_incidence){order[i] / table->columns, order[i] % table->columns,
                                             fmaxf(table->values[order[i]], 0)};
    assert_ok(pith_hypercores(&(pith_hypergraph){table->rows, table->columns, list, count}, least,
                              cores));
}

static void assert_same(const double *actual, const double *expected, int count) {
    for (int i = 0; i < count; i++)
        assert_near(actual[i], expected[i], 1e-13 * expected[i]);
}

static void the_worked_example(void **state) {
    const float values[] = {4, 3, 0, 1, 5, 2, 3, 1, 0, 0, 3, 2, 0, 0, 0, 0, 0, 1, 0.5F, 0};
    pith_weight_matrix matrix = {values, .rows = 4, .columns = 5};
    double cores[4];
    assert_ok(pith_matrix_hypercores(&matrix, 2, cores));
    assert_same(cores, (double[]){5, 5, 5, 1.5}, 4);
    assert_ok(pith_matrix_hypercores(&matrix, 3, cores));
    assert_same(cores, (double[]){5, 5, 5, 0}, 4);
    matrix.unweighted = true;
    assert_ok(pith_matrix_hypercores(&matrix, 2, cores));
    assert_same(cores, (double[]){2, 2, 2, 2}, 4);
    matrix.negative = true;
    assert_ok(pith_matrix_hypercores(&matrix, 2, cores));
    assert_same(cores, (double[]){0, 0, 0, 0}, 4);
}

/* Small whole numbers tie; the third kind spans forty powers of ten. */
static float random_weight(Random *random, int kind) {
    const double normal = random_normal(random);
    return (float)(kind == 0 ? round(normal) : kind == 1 ? normal : normal * exp(12 * normal));
}

static void equals_the_definition(void **state) {
    static Table table, negated;
    for (int trial = 0; trial < 4000; trial++) {
        Random random = random_stream(1, "hypergraph", 0, (uint64_t)trial);
        table.rows = (int)random_below(&random, MOST_FOR_SUBSETS + 1);
        table.columns = (int)random_below(&random, 10);
        const double density = random_uniform(&random) + 0.3;
        for (int i = 0; i < table.rows * table.columns; i++) {
            table.values[i] =
                random_uniform(&random) < density ? random_weight(&random, trial % 3) : 0;
            negated.values[i] = -table.values[i];
        }
        const int least = 1 + (int)random_below(&random, 3);
        double expected[MOST] = {0}, cores[MOST];
        cores_by_definition(&table, least, expected);
        cores_by_incidences(&table, least, &random, cores);
        assert_same(cores, expected, table.rows);
        const pith_weight_matrix matrix = {negated.values, table.rows, table.columns,
                                           .negative = true};
        assert_ok(pith_matrix_hypercores(&matrix, least, cores));
        assert_same(cores, expected, table.rows);
    }
}

static void a_filter_equals_its_written_out_matrix(void **state) {
    for (int trial = 0; trial < 300; trial++) {
        Random random = random_stream(2, "filter", 0, (uint64_t)trial);
        const int height = 1 + trial % 4, width = 1 + trial / 4 % 3, down = 1 + trial % 5;
        const int across = 1 + trial / 5 % 6, plane_width = across + width - 1;
        float taps[12];
        Table table = {.rows = down * across, .columns = (down + height - 1) * plane_width};
        for (int tap = 0; tap < height * width; tap++) {
            taps[tap] = random_weight(&random, trial % 2);
            for (int at = 0; at < table.rows; at++)
                table.values[at * table.columns + (at / across + tap / width) * plane_width +
                             at % across + tap % width] = taps[tap];
        }
        double expected[MOST], cores[MOST];
        cores_by_incidences(&table, 2, &random, expected);
        assert_ok(hypercores_of_filter(&(SignedWeights){taps, height, width, .sign = 1}, down,
                                       across, 2, cores));
        assert_same(cores, expected, table.rows);
    }
}

/* Deletes nodes of degree below k until none is left, for each k in turn. */
static void k_cores(const pith_incidence *ends, int edges, int nodes, double *cores) {
    for (int k = 1; k < nodes; k++) {
        bool gone[MOST] = {0};
        for (int round = 0; round < nodes; round++) {
            int degrees[MOST] = {0};
            for (int i = 0; i < 2 * edges; i++)
                degrees[ends[i].vertex] += !gone[ends[i ^ 1].vertex];
            for (int node = 0; node < nodes; node++)
                gone[node] |= degrees[node] < k;
        }
        for (int node = 0; node < nodes; node++)
            cores[node] += !gone[node];
    }
}

static void on_a_graph_they_are_k_cores(void **state) {
    static pith_incidence ends[MOST * MOST];
    for (int trial = 0; trial < 100; trial++) {
        Random random = random_stream(3, "graph", 0, (uint64_t)trial);
        int nodes = 2 + trial % 30, edges = 0;
        for (int a = 0; a < nodes; a++)
            for (int b = 0; b < a; b++)
                if (random_uniform(&random) < 2.0 / (b + 2)) {
                    ends[2 * edges] = (pith_incidence){a, edges, 1};
                    ends[2 * edges + 1] = (pith_incidence){b, edges, 1};
                    edges++;
                }
        double expected[MOST] = {0}, cores[MOST];
        k_cores(ends, edges, nodes, expected);
        assert_ok(pith_hypercores(&(pith_hypergraph){nodes, edges, ends, 2L * edges}, 2, cores));
        assert_same(cores, expected, nodes);
    }
}

static pith_status decompose_pair(pith_incidence second, int least) {
    const pith_incidence list[] = {{0, 0, 1e308}, second};
    double cores[2];
    return pith_hypercores(&(pith_hypergraph){2, 2, list, 2}, least, cores);
}

static void refuses_what_has_no_meaning(void **state) {
    assert_fails(decompose_pair((pith_incidence){2, 0, 1}, 2), PITH_BAD_INPUT, "out of range");
    assert_fails(decompose_pair((pith_incidence){1, 0, -1}, 2), PITH_BAD_INPUT, "weight is -1");
    assert_fails(decompose_pair((pith_incidence){1, 0, NAN}, 2), PITH_BAD_INPUT, "incidence 1");
    assert_fails(decompose_pair((pith_incidence){0, 0, 2}, 2), PITH_BAD_INPUT, "two weights");
    assert_fails(decompose_pair((pith_incidence){0, 1, 1e308}, 1), PITH_BAD_INPUT, "infinity");
    assert_fails(decompose_pair((pith_incidence){1, 0, 1}, 0), PITH_BAD_OPTION, "--least 0");
    const pith_weight_matrix matrix = {(float[]){1, INFINITY}, .rows = 1, .columns = 2};
    assert_fails(pith_matrix_hypercores(&matrix, 2, (double[1]){0}), PITH_BAD_INPUT, "column 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worked_example),
        cmocka_unit_test(equals_the_definition),
        cmocka_unit_test(a_filter_equals_its_written_out_matrix),
        cmocka_unit_test(on_a_graph_they_are_k_cores),
        cmocka_unit_test(refuses_what_has_no_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
