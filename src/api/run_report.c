#include "api/run_report.h"

#include <stdlib.h>

#include "api/answer.h"
#include "api/run_folder.h"
#include "base/file.h"
#include "base/numbers.h"
#include "report/report.h"
#include "train/inference.h"

enum { EXAMPLES = 12 };

/* Takes turns among the classes. Samples are in the order of their hashes, so the choice favours
 * neither right nor wrong answers. */
static pith_status choose_examples(Arena *arena, Samples from, int classes, Samples *chosen) {
    int *seen;
    TRY_NEW(arena, chosen->items, EXAMPLES);
    for (int turn = 0; chosen->count < MIN(EXAMPLES, from.count); turn++) {
        TRY_NEW(arena, seen, classes);
        for (int i = 0; i < from.count && chosen->count < EXAMPLES; i++)
            if (seen[from.items[i].label]++ == turn)
                chosen->items[chosen->count++] = from.items[i];
    }
    return PITH_OK;
}

static pith_status draw_example(const Network *network, const Sample *sample,
                                const pith_answer *answer, ReportExample *example) {
    Image image;
    TRY(sample_read(sample, &image));
    pith_status status =
        answer_draw(network->model, answer, &image, OVERLAY_THUMBNAIL_SIDE, &example->overlay);
    image_free(&image);
    example->label = sample->label;
    example->predicted = answer->ranking[0];
    example->probability = answer->probabilities[example->predicted];
    return status;
}

static pith_status draw_examples(Arena *arena, Network *network, const Dataset *dataset,
                                 ReportExample *examples, int *count) {
    Part part = dataset->parts[PART_VAL].count ? PART_VAL : PART_TRAIN;
    Samples chosen = {0};
    Answers answers;
    TRY(choose_examples(arena, dataset->parts[part], dataset->classes, &chosen));
    TRY(answers_create(arena, network, chosen.count, true, &answers));
    TRY(infer_samples(network, chosen, (Stage){0}, answers.predictions));
    for (*count = 0; *count < chosen.count; ++*count) {
        const Sample *sample = &chosen.items[*count];
        pith_answer answer = answers_at(&answers, *count);
        TRY_SET(examples[*count].file, arena_format(arena, "%s", sample_name(sample).text));
        TRY(draw_example(network, sample, &answer, &examples[*count]));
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

static pith_status list_settings(Arena *arena, json_t *object, const Network *network,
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
    bool is_bf16 = network->parameters.backend->activations == TYPE_BF16;
    list[report->setting_count++] = (Setting){"precision", is_bf16 ? "bf16" : "fp32"};
    return PITH_OK;
}

static pith_status write_files(const Report *report) {
    Path path;
    TRY(path_format(&path, "%s/" METRICS_FILE, report->out));
    TRY(report_write_metrics(report->history, report->history_count, path.text));
    TRY(path_format(&path, "%s/" REPORT_FILE, report->out));
    return report_write(report, path.text);
}

pith_status run_report_write(Network *network, const Settings *settings, const Dataset *dataset,
                             const RunState *state, const pith_train_result *result) {
    ReportExample examples[EXAMPLES] = {0};
    Report report = {
        .model = network->model,
        .result = result,
        .parameters = weights_total(&network->model->weights),
        .multiply_adds = program_multiply_adds(&network->predict.program),
        .train_images = dataset->parts[PART_TRAIN].count,
        .data = settings->options.data,
        .out = settings->options.out,
        .command = settings->options.command,
        .history = state->history,
        .history_count = state->history_count,
        .examples = examples,
    };
    Arena arena = {0};
    json_t *object = settings_to_json(settings);
    pith_status status = object ? list_settings(&arena, object, network, &report)
                                : FAIL(PITH_NO_MEMORY, "out of memory");
    if (status == PITH_OK)
        status = draw_examples(&arena, network, dataset, examples, &report.example_count);
    if (status == PITH_OK)
        status = write_files(&report);
    for (int i = 0; i < EXAMPLES; i++)
        image_free(&examples[i].overlay);
    json_decref(object);
    arena_free(&arena);
    return status;
}
