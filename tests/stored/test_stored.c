/* Models and an unfinished run, as an earlier Pith wrote them. Every later one must answer as that
 * did, so the files in version1/ never change. For a new format_version, `test_stored /FOLDER`
 * trains a new set. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/entries.h"
#include "base/numbers.h"
#include "base/random.h"
#include "io/safetensors.h"
#include "model/architecture.h"
#include "model/checkpoint.h"
#include "pith/pith.h"
#include "support/check.h"
#include "support/pictures.h"

#define VERSION_1 STORED_FOLDER "/version1"

enum { HEIGHT = 24, WIDTH = 20, CLASSES = 3, IMAGES = 12, PROBES = 3, LOGITS = PROBES * CLASSES };

static const char *const MODELS[] = {"folded", "masked", "convolutional"};
static const pith_runtime runtime = {.precision = PITH_PRECISION_FP32, .threads = 1};
static const double tolerance = 1e-4;

/* Stripes, with one colour stronger. No random numbers, which a later Pith might draw otherwise. */
static Image picture(int index) {
    Image image;
    assert_ok(image_create(HEIGHT, WIDTH, &image));
    for (int i = 0; i < HEIGHT * WIDTH * 3; i++) {
        const int y = i / 3 / WIDTH, x = i / 3 % WIDTH;
        image.pixels[i] =
            (uint8_t)((x * x * (index + 2) + y * (7 * index + 5) + 31 * (i % 3)) % 160 +
                      (i % 3 == index % CLASSES ? 90 : 0));
    }
    return image;
}

static int write_data(void **state) {
    for (int i = 0; i < IMAGES; i++)
        picture_save(scratch_path("data/%c/%d.png", "rgb"[i % CLASSES], i), picture(i));
    return chdir(scratch_path("."));
}

static void predict(pith_model_options options, float logits[LOGITS]) {
    pith_model *model;
    assert_ok(pith_model_open(&options, &runtime, 0, &model));
    assert_string_equal(pith_model_describe(model).class_names[0], "b");
    for (int i = 0; i < PROBES; i++) {
        Image image = picture(IMAGES + i);
        assert_ok(pith_predict_images(model, &(pith_image){image.pixels, HEIGHT, .width = WIDTH}, 1,
                                      logits + i * CLASSES, NULL));
        image_free(&image);
    }
    pith_model_close(model);
}

/* The largest difference from the logits that are stored under `name`. */
static double distance(pith_model_options options, const char *name) {
    json_t *stored;
    float logits[LOGITS];
    predict(options, logits);
    assert_ok(json_read(VERSION_1 "/logits.json", &stored));
    const json_t *list = json_object_get(stored, name);
    assert_int_equal(json_array_size(list), LOGITS);
    double most = 0;
    for (size_t i = 0; i < LOGITS; i++) {
        assert_true(isfinite(logits[i]));
        most = fmax(most, fabs(logits[i] - json_number_value(json_array_get(list, i))));
    }
    json_decref(stored);
    return most;
}

static pith_status copy_into(const void *folder, const char *path, const char *name) {
    MappedFile file;
    TRY(file_map(path, &file));
    bytes_save(scratch_path("%s/%s", (const char *)folder, name), file.bytes, file.size);
    file_unmap(&file);
    return PITH_OK;
}

static pith_status resume(const char *folder) {
    pith_train_result result;
    const pith_status status =
        pith_train(&(pith_train_options){"data", folder, .resume = true}, &runtime, &result);
    pith_train_result_free(&result);
    return status;
}

static void each_model_gives_the_logits_that_it_gave(void **state) {
    for (size_t i = 0; i < COUNT_OF(MODELS); i++) {
        Path folder;
        assert_ok(path_format(&folder, VERSION_1 "/%s", MODELS[i]));
        assert_near(distance((pith_model_options){.from = folder.text}, MODELS[i]), 0, tolerance);
    }
}

static void the_logits_would_show_a_lost_fold_or_graph(void **state) {
    const pith_model_options unfolded = {VERSION_1 "/folded", .wiring.speedup = 1};
    const pith_model_options dense = {VERSION_1 "/masked", .wiring.graph = PITH_GRAPH_DENSE};
    assert_true(distance(unfolded, "folded") > 100 * tolerance);
    assert_true(distance(dense, "masked") > 100 * tolerance);
}

static void the_unfinished_run_ends_where_it_did(void **state) {
    assert_ok(folder_visit(VERSION_1 "/masked", "*", copy_into, "resumed"));
    assert_true(distance((pith_model_options){.from = "resumed"}, "resumed") > 100 * tolerance);
    assert_ok(resume("resumed"));
    assert_near(distance((pith_model_options){.from = "resumed"}, "resumed"), 0, 10 * tolerance);
}

static void a_newer_version_is_refused_and_left_alone(void **state) {
    assert_ok(folder_visit(VERSION_1 "/masked", "*", copy_into, "newer"));
    json_t *newer = json_pack("{ss}", "format_version", "2");
    assert_ok(safetensors_write("newer/state.safetensors", NULL, 0, newer));
    json_decref(newer);
    assert_fails(resume("newer"), PITH_UNSUPPORTED, "state.safetensors: its format_version is 2");

    pith_model *model;
    assert_ok(json_write("newer/config.json", json_pack("{si}", "format_version", 2)));
    assert_fails(resume("newer"), PITH_UNSUPPORTED, "use a newer Pith");
    assert_fails(pith_model_open(&(pith_model_options){.from = "newer"}, &runtime, 0, &model),
                 PITH_UNSUPPORTED, "its format_version is 2, and this Pith reads 1");
}

/* With weights large enough that every part of it matters. */
static void save_checkpoint(const char *folder, int depth) {
    const VitShape shape = {4, 16, depth, 1, 16, 1e-6F, .layer_scale = depth > 2};
    Model model;
    assert_ok(model_from_shape(&shape, 16, 20, 1, &model));
    Random random = random_stream(1, "stored", 0, 0);
    for (const Weight *weight = model.weights.list;
         weight < model.weights.list + model.weights.count; weight++)
        for (size_t i = 0; i < weight->count; i++)
            weight_values(&model.weights, weight)[i] =
                (weight->role == WEIGHT_GAIN) + 0.3F * (float)random_normal(&random);
    assert_ok(model_save(&model, folder));
    model_free(&model);
}

static bool until_within_second_epoch(void *user, const pith_progress *progress) {
    return progress->epoch < 2 || progress->done == 0;
}

static void note_logits(json_t *all, const char *folder, const char *name) {
    float logits[LOGITS];
    predict((pith_model_options){.from = folder}, logits);
    json_t *list = json_array();
    for (int i = 0; i < LOGITS; i++)
        list = json_push(list, json_real(logits[i]));
    json_object_set_new(all, name, list);
}

static void train_new_set(void **folder) {
    save_checkpoint("deep", 3);
    save_checkpoint("shallow", 2);
    const pith_model_options models[] = {
        {"deep", .wiring = {PITH_GRAPH_CORE_PERIPHERY, .dense_blocks = {true, 1},
                            .schedule = "0:5+9,1:3+4"}},
        {"shallow", .wiring = {.mask = PITH_MASK_MULTIPLY,
                               .assign = PITH_ASSIGN_SHARED,
                               .dense_blocks = {true, 0}}},
        {.arch = "lenet:4,8,16", .height = 20, .width = 20}};
    json_t *all = json_object();
    for (size_t i = 0; i < COUNT_OF(MODELS); i++) {
        const bool stops = strcmp(MODELS[i], "masked") == 0;
        pith_train_options options = {"data",
                                      NULL,
                                      models[i],
                                      .val.fraction = {true, 0},
                                      .augment = PITH_AUGMENT_NONE,
                                      .epochs = 3,
                                      .batch = 4,
                                      .learning_rate = 3e-3};
        Path out;
        assert_ok(path_format(&out, "%s/%s", (const char *)*folder, MODELS[i]));
        options.out = out.text;
        pith_runtime watched = runtime;
        watched.monitor.progress = stops ? until_within_second_epoch : NULL;
        pith_train_result result;
        assert_int_equal(pith_train(&options, &watched, &result), stops ? PITH_CANCELLED : PITH_OK);
        pith_train_result_free(&result);
        note_logits(all, out.text, MODELS[i]);
        if (stops)
            assert_ok(folder_visit(out.text, "*", copy_into, "resumed"));
    }
    assert_ok(resume("resumed"));
    note_logits(all, "resumed", "resumed");
    assert_int_equal(chdir(*folder), 0);
    assert_ok(json_write("logits.json", all));
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_model_gives_the_logits_that_it_gave),
        cmocka_unit_test(the_logits_would_show_a_lost_fold_or_graph),
        cmocka_unit_test(the_unfinished_run_ends_where_it_did),
        cmocka_unit_test(a_newer_version_is_refused_and_left_alone),
    };
    const struct CMUnitTest making[] = {cmocka_unit_test_prestate(train_new_set, arguments[1])};
    return count > 1 ? cmocka_run_group_tests(making, write_data, NULL)
                     : cmocka_run_group_tests(tests, write_data, NULL);
}
