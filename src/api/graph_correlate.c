/* The group's functional network, and then each subject's under the same core. */
#include "api/correlator.h"
#include "api/graph_handle.h"
#include "base/threads.h"
#include "graph/cut.h"

typedef struct {
    const pith_correlate_options *options;
    const pith_runtime *runtime;
    Cohort cohort;
    Correlator correlator;
    Arena scratch;
} Job;

static pith_status measure_subject(Job *job, int subject, const NamedGraph *group,
                                   pith_graph_measures *measures) {
    Arena scratch = {0};
    Graph own = group->graph;
    double least;
    pith_status status = PITH_OK;
    if (job->cohort.count > 1)
        status = correlator_run(&job->correlator, &job->cohort.subjects[subject], 1,
                                job->options->cut, &scratch, &own, &least);
    if (status == PITH_OK)
        status = measure_graph(&own, group->in_core, 0, measures);
    arena_free(&scratch);
    return status;
}

static pith_status correlate(Job *job, pith_graph *graph, pith_correlation *correlation) {
    const pith_cut cut = job->options->cut;
    NamedGraph *group = &graph->named;
    Cohort *cohort = &job->cohort;
    TRY(cohort_read(&graph->arena, &job->scratch, job->options, &job->runtime->monitor, cohort));
    TRY(correlator_open(cohort, job->runtime, &job->correlator));
    TRY(correlator_run(&job->correlator, cohort->subjects, cohort->count, cut, &graph->arena,
                       &group->whole, &correlation->least_correlation));
    group->graph = group->whole;
    group->needs_cut = !cut_is_given(cut);
    group->names = cohort->names;
    group->in_core = cohort->in_core;
    for (int subject = 0; subject < cohort->count; subject++)
        correlation->time_points += cohort->subjects[subject].length;
    if (group->needs_cut)
        return PITH_OK;

    pith_graph_measures *measures;
    TRY_NEW(&job->scratch, measures, cohort->count);
    TRY(named_graph_find_core(&graph->arena, group, job->runtime->seed));
    for (int subject = 0; subject < cohort->count; subject++)
        TRY(measure_subject(job, subject, group, &measures[subject]));
    correlation->subjects = summarise_measures(measures, cohort->count);
    return PITH_OK;
}

pith_status pith_graph_correlate(const pith_correlate_options *options, const pith_runtime *runtime,
                                 pith_graph **graph, pith_correlation *correlation) {
    *graph = NULL;
    *correlation = (pith_correlation){.subjects = summarise_measures(NULL, 0)};
    if (options->count < 1)
        return FAIL(PITH_BAD_OPTION, "give at least one file of time series");
    TRY(cut_check(options->cut));
    TRY(threads_use(runtime->threads));
    TRY(graph_handle_create(graph));
    Job job = {options, .runtime = runtime};
    pith_status status = correlate(&job, *graph, correlation);
    correlator_close(&job.correlator);
    arena_free(&job.scratch);
    return graph_handle_finish(graph, status);
}
