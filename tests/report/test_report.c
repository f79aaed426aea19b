/* report.html and metrics.csv, for runs of many shapes. */
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/random.h"
#include "graph/sample.h"
#include "report/report.h"
#include "support/check.h"
#include "train/metrics.h"

#define assert_has(text, part) assert_non_null(strstr(text, part))
#define assert_lacks(text, part) assert_null(strstr(text, part))

static const char ODD_NAME[] = "<script>\"a\" & 'b'\033 caf\xE9 %s";

typedef struct {
    int classes, nodes, epochs, val_images, test_images;
} Shape;

typedef struct {
    Model model;
    pith_train_result result;
    ReportExample example;
    Report report;
} Run;

/* Every fifth answer is wrong. */
static Outcomes score(Arena *arena, int images, int classes, pith_scores *scores) {
    float *logits = arena_allocate(arena, (size_t)images * (size_t)classes, sizeof *logits);
    int *labels = arena_allocate(arena, (size_t)images, sizeof *labels);
    for (int i = 0; i < images; i++) {
        labels[i] = i % classes;
        logits[i * classes + (i + (i % 5 == 0)) % classes] = 1;
    }
    Outcomes outcomes = {logits, labels, images, .classes = classes};
    if (images > 0)
        assert_ok(scores_resample(&outcomes, scores));
    return outcomes;
}

static void make_model(Shape shape, Model *model) {
    *model = (Model){.shape.patch = 16, .fit = {.height = 224, .width = 224}, .origin = ODD_NAME};
    Arena *arena = &model->arena;
    model->classes = shape.classes;
    model->class_names = arena_allocate(arena, (size_t)shape.classes, sizeof(char *));
    for (int label = 0; label < shape.classes; label++)
        model->class_names[label] = label ? arena_format(arena, "kind %d", label) : ODD_NAME;
    Random random = random_stream(1, "test", 0, 0);
    assert_ok(graph_sample(arena, shape.nodes, shape.nodes / 2, (Blocks){1, 0.5, 0}, random,
                           &model->wiring.graph));
    model->wiring.assign = PITH_ASSIGN_SHARED;
    model->wiring.order = arena_allocate(arena, 196, sizeof(int));
    random_permutation(&random, model->wiring.order, 196);
}

static void make_run(Shape shape, Run *run) {
    static const Setting SETTING = {ODD_NAME, ODD_NAME};
    make_model(shape, &run->model);
    Arena *arena = &run->model.arena;
    run->result = (pith_train_result){shape.epochs, shape.epochs / 2, .connection_ratio = 0.431};
    Outcomes validated = score(arena, shape.val_images, shape.classes, &run->result.val);
    Outcomes tested = score(arena, shape.test_images, shape.classes, &run->result.test);
    pith_epoch *history = arena_allocate(arena, (size_t)shape.epochs + 1, sizeof *history);
    for (int epoch = 0; epoch <= shape.epochs; epoch++) {
        double val = shape.val_images ? 1 : NAN;
        history[epoch] = (pith_epoch){epoch, .loss = 1.0 / (epoch + 1), .val_accuracy = val,
                                      .val_loss = 0 * val, .val_balanced_accuracy = val};
    }
    Image black = {8, 8, arena_allocate(arena, 64, 3)};
    run->example = (ReportExample){black, ODD_NAME, 0, 1, 0.625};
    run->report = (Report){&run->model,
                           &run->result,
                           21704164,
                           4000000,
                           50,
                           ODD_NAME,
                           ODD_NAME,
                           ODD_NAME,
                           history,
                           shape.epochs + 1,
                           &SETTING,
                           1,
                           .mistakes = {&run->example, 1},
                           .outcomes = tested.cases ? tested : validated,
                           .grouped_by = ODD_NAME};
}

static void free_run(Run *run) {
    pith_scores_free(&run->result.val);
    pith_scores_free(&run->result.test);
    model_free(&run->model);
}

static const char *read_text(Arena *arena, const char *path) {
    MappedFile file;
    assert_ok(file_map(path, &file));
    char *text = memcpy(arena_allocate(arena, file.size + 1, 1), file.bytes, file.size);
    file_unmap(&file);
    return text;
}

static const char *page_of(Shape shape, Run *run) {
    make_run(shape, run);
    assert_ok(report_write(&run->report, scratch_path("report.html"), scratch_path("figures")));
    return read_text(&run->model.arena, scratch_path("report.html"));
}

static int occurrences(const char *text, const char *part) {
    const char *end = strchr(text, '\0');
    int count = 0;
    for (; (text = memmem(text, (size_t)(end - text), part, strlen(part))); text++)
        count++;
    return count;
}

static void a_full_run_shows_its_figures(void **state) {
    Run run;
    const char *page = page_of((Shape){4, 40, 5, 20, 100}, &run);
    assert_has(page, "Test accuracy<b class='blue'>80.0%</b><small>95% interval 71.1 to 86.7");
    assert_has(page, "Majority baseline<b>25.0%");
    assert_has(page, "Epoch 2 of 5");
    assert_has(page, "<sub>cc</sub><b>1.00");
    assert_has(page, "43.1%");
    assert_has(page, "21,704,164");
    assert_has(page, "4,000,000");
    assert_has(page, "&lt;script&gt;&quot;a&quot; &amp; &#39;b&#39;&#9243; caf\u00E9 %s");
    assert_int_equal(occurrences(page, "<svg"), 7);
    assert_has(read_text(&run.model.arena, scratch_path("figures/roc.svg")), "&lt;script&gt;");
    assert_true(is_file(scratch_path("figures/mistake-1.png")));
    assert_int_equal(occurrences(page, "src='data:image/"), 2);
    free_run(&run);
}

static void a_dense_run_without_held_out_images_claims_no_accuracy(void **state) {
    Run run;
    const char *page = page_of((Shape){2, 0, 0, 0, 0}, &run);
    assert_has(page, "accuracy is unknown");
    assert_has(page, "This model is dense");
    assert_lacks(page, "Sensitivity");
    assert_int_equal(occurrences(page, "<svg"), 0);
    free_run(&run);
}

static void a_network_without_attention_is_not_said_to_attend(void **state) {
    Run run;
    make_run((Shape){2, 0, 1, 0, 10}, &run);
    run.model.kind = MODEL_CONVNET;
    run.model.shape = (VitShape){0};
    assert_ok(report_write(&run.report, scratch_path("mlp.html"), scratch_path("figures")));
    const char *page = read_text(&run.model.arena, scratch_path("mlp.html"));
    assert_has(page, "multilayer perceptron");
    assert_lacks(page, "attends");
    free_run(&run);
}

static void a_study_shows_its_folds_and_how_its_explanations_scored(void **state) {
    Run run;
    make_run((Shape){3, 0, 2, 0, 60}, &run);
    run.model.shape.depth = 4;
    run.model.folding = (Folding){1, {{1, 20, 30}}};
    run.result.cv = run.result.test;
    run.result.test = (pith_scores){0};
    run.result.explanations =
        (pith_explanation_scores){60, 1234, {0.75, 0.25}, .chance = {0.125, 0.1}};
    run.report.folds = 2;
    run.report.fold_accuracies = (const double[]){0.7, 0.9};
    assert_ok(report_write(&run.report, scratch_path("study.html"), scratch_path("figures")));
    const char *page = read_text(&run.model.arena, scratch_path("study.html"));
    assert_has(page, "The folds scored 70.0% and 90.0%.");
    assert_has(page, "regions of 1,234 images");
    assert_has(page, "At random</td><td class='number'>12.5%");
    assert_has(page, "1:20+30");
    assert_lacks(page, "This model is dense");
    pith_scores_free(&run.result.cv);
    free_run(&run);
}

static void every_shape_of_run_gives_a_sound_and_small_page(void **state) {
    const int classes[] = {2, 20, 21, 100, 1000, 3000}, nodes[] = {0, 1, 2, 40, 600};
    const char *const tags[] = {"div", "table", "figure", "svg", "tr", "td", "details", "g"};
    for (uint64_t seed = 0; seed < 18; seed++) {
        Random random = random_stream(seed, "test", 0, 0);
        Shape shape = {classes[seed % 6], nodes[seed % 5], (int)random_below(&random, 11),
                       (int)random_below(&random, 2) * 7, (int)random_below(&random, 3) * 60};
        shape.epochs *= shape.epochs;
        Run run;
        const char *page = page_of(shape, &run);
        Arena *arena = &run.model.arena;
        assert_lacks(page, "<script");
        assert_lacks(page, "http");
        assert_lacks(page, "nan%");
        assert_lacks(page, "nan'");
        assert_true(strlen(page) < 300000);
        for (size_t i = 0; i < sizeof tags / sizeof *tags; i++)
            assert_int_equal(occurrences(page, arena_format(arena, "<%s>", tags[i])) +
                                 occurrences(page, arena_format(arena, "<%s ", tags[i])),
                             occurrences(page, arena_format(arena, "</%s>", tags[i])));
        free_run(&run);
    }
}

static void metrics_leave_missing_figures_empty(void **state) {
    const pith_epoch history[] = {{0, .loss = 1.5, NAN, NAN, NAN, 0, 80, 2, .best = true},
                                  {1, .loss = 0.25, 0.75, 0.5, 0.625, 1e-5, 30, 9.5, .best = true}};
    const char *path = scratch_path("metrics.csv");
    Arena arena = {0};
    assert_ok(report_write_metrics(history, 2, path));
    assert_string_equal(
        read_text(&arena, path),
        "epoch,loss,val_loss,val_accuracy,val_balanced_accuracy,learning_rate,"
        "images_per_s,seconds\n0,1.5,,,,0,80,2\n1,0.25,0.5,0.75,0.625,1e-05,30,9.5\n");
    assert_fails(report_write_metrics(history, 2, arena_format(&arena, "%s/below", path)),
                 PITH_IO_ERROR, "cannot write");
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_run_shows_its_figures),
        cmocka_unit_test(a_dense_run_without_held_out_images_claims_no_accuracy),
        cmocka_unit_test(a_network_without_attention_is_not_said_to_attend),
        cmocka_unit_test(a_study_shows_its_folds_and_how_its_explanations_scored),
        cmocka_unit_test(every_shape_of_run_gives_a_sound_and_small_page),
        cmocka_unit_test(metrics_leave_missing_figures_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
