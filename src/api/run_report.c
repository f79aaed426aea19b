#include "api/run_report.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/numbers.h"
#include "base/rank.h"
#include "report/overlay.h"
#include "report/report.h"
#include "train/restart.h"
#include "train/softmax.h"

enum { MISTAKES = 4, EXAMPLES = 8 };

/* The mistakes, and then the examples. */
typedef struct {
    Sample samples[MISTAKES + EXAMPLES];
    ReportExample pictures[MISTAKES + EXAMPLES];
    Image by_row[MISTAKES + EXAMPLES];
    int count, mistakes;
} Gallery;

/* Those that gave the true class the least. */
static pith_status choose_mistakes(Arena *arena, const Answers *answers, Gallery *gallery) {
    int count = answers->samples.count, classes = answers->question.model->model.classes, *order;
    float *losses;
    TRY_NEW(arena, losses, count);
    TRY_NEW(arena, order, count);
    for (int row = 0; row < count; row++) {
        const float *logits = answers->predictions.logits + (size_t)row * (size_t)classes;
        Normaliser normaliser = normaliser_of(logits, classes);
        int label = answers->samples.items[row].label;
        losses[row] =
            normaliser.answer == label ? NAN : (float)-log_probability(normaliser, logits[label]);
    }
    rank_descending(losses, count, order);
    for (; gallery->count < MIN(MISTAKES, count) && !isnan(losses[order[gallery->count]]);
         gallery->count++)
        gallery->samples[gallery->count] = answers->samples.items[order[gallery->count]];
    gallery->mistakes = gallery->count;
    return PITH_OK;
}

static int compare_labels(const void *left, const void *right) {
    return ((const Sample *)left)->label - ((const Sample *)right)->label;
}

/* Takes turns among the classes, in the order of the hashes, so the choice favours neither right
 * nor wrong answers. */
static pith_status choose_examples(Arena *arena, Samples pool, int classes, Gallery *gallery) {
    Samples from = {0};
    TRY(samples_append(arena, &from, pool));
    samples_sort(&from);
    int *seen, end = gallery->count + MIN(EXAMPLES, from.count);
    for (int turn = 0; gallery->count < end; turn++) {
        TRY_NEW(arena, seen, classes);
        for (int i = 0; i < from.count && gallery->count < end; i++)
            if (seen[from.items[i].label]++ == turn)
                gallery->samples[gallery->count++] = from.items[i];
    }
    qsort(gallery->samples + gallery->mistakes, (size_t)(end - gallery->mistakes), sizeof(Sample),
          compare_labels);
    return PITH_OK;
}

static pith_status keep_picture(void *pictures, int row, Image *picture) {
    ((Image *)pictures)[row] = *picture;
    *picture = (Image){0};
    return PITH_OK;
}

static pith_status fill_gallery(Arena *arena, const Dataset *dataset, const Answers *shown,
                                const Truth *truth, Gallery *gallery) {
    TRY(choose_mistakes(arena, shown, gallery));
    TRY(choose_examples(arena, shown->samples.count ? shown->samples : dataset->parts[PART_TRAIN],
                        dataset->classes, gallery));
    Question question = {shown->question.model, shown->question.fold_index, .explains = true};
    Answers answers;
    TRY(answers_get(arena, &question, (Samples){gallery->samples, gallery->count}, NULL, &answers));
    TRY(examine_answers(&answers, truth,
                        &(Drawing){OVERLAY_THUMBNAIL_SIDE, keep_picture, gallery->by_row}));
    for (int i = 0; i < gallery->count; i++) {
        pith_answer answer = answers_at(&answers, answers.row_of[i]);
        ReportExample *picture = &gallery->pictures[i];
        *picture =
            (ReportExample){gallery->by_row[answers.row_of[i]], NULL, gallery->samples[i].label,
                            answer.ranking[0], answer.probabilities[answer.ranking[0]]};
        TRY_SET(picture->file, arena_format(arena, "%s", sample_name(&gallery->samples[i]).text));
    }
    return PITH_OK;
}

static const char *text_of(Arena *arena, const json_t *value) {
    if (json_is_string(value))
        return arena_format(arena, "%s", json_string_value(value));
    if (json_is_integer(value))
        return arena_format(arena, "%llu", (unsigned long long)json_integer_value(value));
    return json_is_true(value) ? "yes" : arena_format(arena, "%g", json_number_value(value));
}

static pith_status list_settings(Arena *arena, json_t *object, const pith_model *model,
                                 Report *report) {
    Setting *list;
    TRY_NEW(arena, list, json_object_size(object) + 2);
    report->settings = list;
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) {
        list[report->setting_count].name = name;
        TRY_SET(list[report->setting_count++].value, text_of(arena, value));
    }
    if (!json_object_get(object, "seed"))
        list[report->setting_count++] = (Setting){"seed", "0"};
    bool is_bf16 = pith_model_describe(model).precision == PITH_PRECISION_BF16;
    list[report->setting_count++] = (Setting){"precision", is_bf16 ? "bf16" : "fp32"};
    return PITH_OK;
}

static pith_status score_folds(Arena *arena, const Answers *answers, Report *report) {
    int classes = answers->question.model->model.classes, *images;
    double *accuracies;
    TRY_NEW(arena, images, MAX_FOLDS + 1);
    TRY_NEW(arena, accuracies, MAX_FOLDS + 1);
    for (int row = 0; row < answers->samples.count; row++) {
        const float *logits = answers->predictions.logits + (size_t)row * (size_t)classes;
        images[answers->folds[row]]++;
        accuracies[answers->folds[row]] +=
            normaliser_of(logits, classes).answer == answers->samples.items[row].label;
    }
    for (int fold = 1; fold <= report->folds; fold++)
        accuracies[fold] /= images[fold];
    report->fold_accuracies = accuracies + 1;
    return PITH_OK;
}

static pith_status write_files(const Report *report, const char *folder) {
    Path path, figures;
    TRY(path_format(&path, "%s/" METRICS_FILE, folder));
    TRY(report_write_metrics(report->history, report->history_count, path.text));
    TRY(path_format(&path, "%s/" REPORT_FILE, folder));
    TRY(path_format(&figures, "%s/" FIGURES_FOLDER, folder));
    return report_write(report, path.text, figures.text);
}

pith_status run_report_write(const Run *run, const Dataset *dataset, const Findings *findings,
                             const Truth *truth, const pith_train_result *result) {
    const pith_train_options *options = &run->settings.options;
    const pith_model *model = findings->answers.question.model;
    Path cores;
    TRY(path_format(&cores, "%s/" CORES_FILE, run->folder.path));
    Report report = {
        .model = &model->model,
        .result = result,
        .parameters = weights_total(&model->model.weights),
        .multiply_adds = model->multiply_adds,
        .train_images = dataset->parts[PART_TRAIN].count,
        .data = options->data,
        .out = options->out,
        .command = options->command,
        .history = run->trainer.state.history,
        .history_count = run->trainer.state.history_count,
        .cores_file = is_file(cores.text) ? cores.text : NULL,
        .outcomes = findings->outcomes,
        .grouped_by = dataset->grouped_by,
        .folds = options->folds,
    };
    Arena arena = {0};
    Gallery gallery = {0};
    json_t *object = settings_to_json(&run->settings);
    pith_status status = object ? list_settings(&arena, object, model, &report) : FAIL_NO_MEMORY();
    if (status == PITH_OK)
        status = used_count_leaks(&arena, dataset, &report.leaks);
    if (status == PITH_OK)
        status = score_folds(&arena, &findings->answers, &report);
    if (status == PITH_OK && has_patches(&model->model))
        status = fill_gallery(&arena, dataset, &findings->answers, truth, &gallery);
    report.mistakes = (ReportExamples){gallery.pictures, gallery.mistakes};
    report.examples =
        (ReportExamples){gallery.pictures + gallery.mistakes, gallery.count - gallery.mistakes};
    if (status == PITH_OK)
        status = run_files_remove_figures(run->folder.path);
    if (status == PITH_OK)
        status = write_files(&report, run->folder.path);
    for (int i = 0; i < gallery.count; i++)
        image_free(&gallery.by_row[i]);
    json_decref(object);
    arena_free(&arena);
    return status;
}
