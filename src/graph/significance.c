#include "graph/significance.h"

#include "base/monitor.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "graph/sample.h"

enum { EDGES_BETWEEN_REPORTS = 200000 }; /* on each thread */

typedef struct {
    const CoreTest *test;
    int first; /* of this round */
    _Atomic int as_good;
} Trials;

static pith_status run_trial(void *context, int index) {
    Trials *trials = context;
    const CoreTest *test = trials->test;
    const Graph *like = test->graph;
    int trial = trials->first + index;
    Random random = random_stream(test->seed, "null graph", test->null, (uint64_t)trial);
    Arena scratch = {0};
    Graph graph;
    CoreSplit split = {0};
    pith_status status =
        test->null == NULL_SAME_DEGREES
            ? graph_sample_same_degrees(&scratch, like, random, &graph)
            : graph_sample_edges(&scratch, like->nodes, graph_edges(like), random, &graph);
    if (status == PITH_OK)
        status = (test->quick ? graph_detect_core_quickly : graph_detect_core)(
            &scratch, &graph, test->between, test->seed, &split);
    arena_free(&scratch);
    trials->as_good += split.fit >= test->fit - 1e-12; /* equal fits may round differently */
    return status;
}

pith_status core_test_run(const CoreTest *test, const pith_monitor *monitor, double *p_value) {
    int64_t size = graph_edges(test->graph) + test->graph->nodes;
    int round = threads_count() * (int)(1 + EDGES_BETWEEN_REPORTS / (size + 1));
    pith_progress progress = {test->null == NULL_SAME_DEGREES ? "testing against the same degrees"
                                                              : "testing against random graphs",
                              "graphs", .total = test->trials};
    Trials trials = {.test = test};
    for (; trials.first < test->trials; progress.done = trials.first += round) {
        TRY(monitor_progress(monitor, progress));
        TRY(threads_try_each(MIN(round, test->trials - trials.first), run_trial, &trials));
    }
    *p_value = (trials.as_good + 1.0) / (test->trials + 1.0);
    return PITH_OK;
}
