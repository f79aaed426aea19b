#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/numbers.h"
#include "faults/jobs.h"
#include "support/check.h"

static void make_out(void) {
    assert_ok(folder_create(OUT));
}

static void note_answer(void *user, const pith_answer *answer) {
    Told *told = user;
    if (answer->error && !told->file_failure)
        told->file_failure = FAIL(PITH_IO_ERROR, "%s", answer->error);
    if (answer->logits)
        told_add(told, answer->logits, 2 * sizeof *answer->logits);
    if (answer->core)
        told_add(told, answer->core, (size_t)answer->core_count * sizeof *answer->core);
}

static pith_status with_model(const char *folder, pith_status (*use)(pith_model *, Told *),
                              Told *told) {
    const pith_runtime runtime = job_runtime(told);
    pith_model *model;
    TRY(pith_model_open(&(pith_model_options){.from = folder}, &runtime, 0, &model));
    const pith_status status = use(model, told);
    pith_model_close(model);
    return status;
}

static pith_status answer_pixels_and_files(pith_model *model, Told *told) {
    static const uint8_t pixels[5 * 7 * 3] = {1, 200, 30};
    float logits[2];
    TRY(pith_predict_images(model, &(pith_image){pixels, 5, .width = 7}, 1, logits, NULL));
    told_add(told, logits, sizeof logits);
    return pith_predict_files(model, (const char *[]){"data/test"}, 1, note_answer, told);
}

static pith_status predict(Told *told) {
    return with_model("masked", answer_pixels_and_files, told);
}

static pith_status answer_study(pith_model *model, Told *told) {
    return pith_predict_files(model, (const char *[]){"data/train/dark/1.png"}, 1, note_answer,
                              told);
}

static pith_status predict_by_fold(Told *told) {
    return with_model("study", answer_study, told);
}

static pith_status score(pith_model *model, Told *told) {
    pith_scores scores;
    TRY(pith_evaluate(model, &(pith_eval_options){"labels.csv", .predictions = OUT "/rows.csv"},
                      &scores));
    told_add_scores(told, &scores);
    pith_scores_free(&scores);
    return PITH_OK;
}

static pith_status evaluate(Told *told) {
    return with_model("masked", score, told);
}

static pith_status rank_patches(pith_model *model, Told *told) {
    pith_explanation_scores scores;
    TRY(pith_explain_files(model, (const char *[]){"data/test/light/8.png"}, 1,
                           &(pith_explain_options){OUT, {"truth.csv", .faithfulness = true}},
                           note_answer, told, &scores));
    told_add(told, &scores.model, sizeof scores.model);
    return PITH_OK;
}

static pith_status explain(Told *told) {
    return with_model("masked", rank_patches, told);
}

static pith_status inspect(Told *told) {
    const pith_runtime runtime = job_runtime(told);
    pith_data_facts data;
    TRY(pith_inspect_data(&(pith_train_options){"data", .model = {.height = 8, .width = 8}},
                          &runtime, OUT "/sheet.png", &data));
    told_add(told, &data.images, sizeof data.images);
    if (data.problem_count > 0)
        told->file_failure = FAIL(PITH_IO_ERROR, "%s", data.problems[0]);
    pith_data_facts_free(&data);
    TRY(told->file_failure);
    TRY(pith_inspect_image("data/test/dark/9.jpg", &runtime, OUT "/image.png",
                           &(pith_image_facts){0}));
    char *configuration;
    TRY(pith_inspect_model("checkpoint", &runtime, &configuration));
    told_add(told, configuration, strlen(configuration));
    free(configuration);
    return PITH_OK;
}

static pith_status hcore(Told *told) {
    const pith_runtime runtime = job_runtime(told);
    return pith_hcore(
        &(pith_hcore_options){"checkpoint/model.safetensors", .out = OUT "/new.safetensors"},
        &runtime);
}

static pith_status export_model(Told *told) {
    const pith_runtime runtime = job_runtime(told);
    return pith_export(
        &(pith_export_options){{.from = "masked"}, OUT "/model.onnx", .preprocess = true}, &runtime,
        NULL);
}

static pith_status analyse(pith_graph *graph, const pith_runtime *runtime, Told *told) {
    enum { NODES = 6 };
    pith_detection detection;
    pith_graph_measures measures;
    int cores[NODES];
    double figures[NODES + 1];
    TRY(pith_graph_detect(graph, &(pith_detect_options){.trials = {true, 2}}, runtime, &detection));
    TRY(pith_graph_measure(graph, 0, runtime, &measures));
    TRY(pith_graph_cores(graph, cores));
    TRY(pith_graph_coreness(graph, figures + 1, figures));
    told_add(told, &detection.p_value, sizeof detection.p_value);
    told_add(told, &measures, sizeof measures);
    told_add(told, cores, sizeof cores);
    told_add(told, figures, sizeof figures);
    return pith_graph_draw(graph, runtime, OUT "/graph.svg");
}

static pith_status write_and_free(pith_graph *graph, const char *path) {
    const pith_status status = pith_graph_write(graph, path);
    pith_graph_free(graph);
    return status;
}

static void note_cores(void *told, const char *const *vertices, const double *cores, int count) {
    told_add(told, cores, (size_t)count * sizeof *cores);
}

static pith_status graphs(Told *told) {
    static const char *const chain[] = {"edges.csv", OUT "/a.graphml", OUT "/b.mtx", OUT "/c.csv"};
    const pith_runtime runtime = job_runtime(told);
    pith_graph *graph;
    for (size_t i = 1; i < COUNT_OF(chain); i++) {
        TRY(pith_graph_read(&(pith_graph_file){.path = chain[i - 1]}, &runtime, &graph));
        TRY(write_and_free(graph, chain[i]));
    }
    TRY(pith_graph_generate(&(pith_generate_options){.nodes = 16}, &runtime, &graph));
    TRY(write_and_free(graph, OUT "/drawn.txt"));
    const pith_correlate_options series = {(const char *[]){"series.csv"}, 1,
                                           .cut.density = {true, 0.5}};
    TRY(pith_graph_correlate(&series, &runtime, &graph, &(pith_correlation){0}));
    TRY(write_and_free(graph, OUT "/network.txt"));
    TRY(pith_file_hypercores(&(pith_hypercore_options){"edges.csv", .on_cores = note_cores},
                             &runtime));
    TRY(pith_graph_create(
        &(pith_edges){.nodes = 6, .ends = (int[]){0, 1, 0, 2, 1, 2, 0, 3, 1, 4, 2, 5}, .count = 6},
        &runtime, &graph));
    const pith_status status = analyse(graph, &runtime, told);
    pith_graph_free(graph);
    return status;
}

const Job OTHER_JOBS[] = {
    {"predict", .run = predict},
    {"predict-cv", .run = predict_by_fold},
    {"eval", evaluate, .prepare = make_out},
    {"explain", .run = explain},
    {"inspect", inspect, .prepare = make_out},
    {"hcore", hcore, .prepare = make_out},
    {"export", export_model, .prepare = make_out},
    {"graph", graphs, .prepare = make_out},
    {0},
};
