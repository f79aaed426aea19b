/* The ONNX file as protobuf-c reads it back. tests/parity runs it in ONNX Runtime and OpenVINO. */
#include <onnx.pb-c.h>
#include <string.h>

#include "base/file.h"
#include "base/numbers.h"
#include "io/json.h"
#include "model/checkpoint.h"
#include "model/wiring.h"
#include "pith/export.h"
#include "support/check.h"
#include "support/command.h"
#include "support/network_rig.h"
#include "support/pictures.h"

static Onnx__ModelProto *exported(pith_export_options options) {
    pith_export_result result;
    MappedFile file;
    options.onnx = scratch_path("model.onnx");
    assert_ok(pith_export(&options, &(pith_runtime){.threads = 1}, &result));
    assert_ok(file_map(options.onnx, &file));
    assert_int_equal(file.size, result.bytes);
    Onnx__ModelProto *model = onnx__model_proto__unpack(NULL, file.size, file.bytes);
    file_unmap(&file);
    assert_non_null(model);
    assert_string_equal(model->graph->input[0]->name, result.input);
    assert_string_equal(model->graph->output[0]->name, result.output);
    return model;
}

static const char *saved(Model *model, const char *name) {
    assert_ok(model_save(model, scratch_path("%s", name)));
    model_free(model);
    return scratch_path("%s", name);
}

/* `values` tells of each name so far whether it has been read. */
static void define(json_t *values, const char *name) {
    assert_null(json_object_get(values, name));
    json_object_set_new(values, name, json_false());
}

static void use(json_t *values, const char *name) {
    assert_non_null(json_object_get(values, name));
    json_object_set_new(values, name, json_true());
}

/* Each value is defined once, before its use. */
static void follow(const Onnx__GraphProto *graph, json_t *values) {
    for (size_t i = 0; i < graph->n_initializer; i++)
        define(values, graph->initializer[i]->name);
    for (size_t i = 0; i < graph->n_input; i++)
        define(values, graph->input[i]->name);
    for (size_t n = 0; n < graph->n_node; n++) {
        const Onnx__NodeProto *node = graph->node[n];
        for (size_t i = 0; i < node->n_input; i++)
            use(values, node->input[i]);
        for (size_t i = 0; i < node->n_attribute; i++)
            if (node->attribute[i]->g)
                follow(node->attribute[i]->g, values);
        for (size_t i = 0; i < node->n_output; i++)
            define(values, node->output[i]);
    }
    for (size_t i = 0; i < graph->n_output; i++)
        use(values, graph->output[i]->name);
}

static int count_nodes(const Onnx__GraphProto *graph, const char *type) {
    int count = 0;
    for (size_t i = 0; i < graph->n_node; i++)
        count += strcmp(graph->node[i]->op_type, type) == 0;
    return count;
}

static void check_graph(pith_export_options options, int rankings, int loops) {
    Onnx__ModelProto *model = exported(options);
    const Onnx__GraphProto *graph = model->graph;
    json_t *values = json_object();
    follow(graph, values);
    for (size_t i = 0; i < graph->n_initializer; i++)
        assert_true(json_is_true(json_object_get(values, graph->initializer[i]->name)));
    assert_int_equal(count_nodes(graph, "TopK"), rankings);
    assert_int_equal(count_nodes(graph, "Loop"), loops);
    json_decref(values);
    onnx__model_proto__free_unpacked(model, NULL);
}

static void every_kind_of_model_gives_a_sound_graph(void **state) {
    const struct {
        pith_wiring_options wiring;
        int rankings, loops;
    } kinds[] = {
        {{.graph = PITH_GRAPH_DENSE}, 0, 0},
        {rig_wiring(PITH_ASSIGN_SHARED, PITH_MASK_MULTIPLY), 0, 0},
        {rig_wiring(PITH_ASSIGN_ATTENTION, PITH_MASK_EXCLUDE), 1, 0},
        {{.schedule = "0:10+30,1:4+12"}, 2, 2},
    };
    for (uint64_t seed = 0; seed < 2 * COUNT_OF(kinds); seed++) {
        Random random = random_stream(seed, "test", 0, 0);
        Model model;
        tiny_model(seed, &model);
        model.shape.pooling = seed % 2 ? POOLING_MEAN : POOLING_CLASS;
        model.fit.mode = (FitMode)(seed % 3);
        model.fit.filter = (Filter)random_below(&random, 2);
        const int width = TINY_SIDE + 4 * (int)random_below(&random, 3);
        const pith_model_options source = {saved(&model, "vit"), .width = width,
                                           .wiring = kinds[seed / 2].wiring};
        check_graph((pith_export_options){source, .preprocess = seed > 1}, kinds[seed / 2].rankings,
                    kinds[seed / 2].loops);
    }
    check_graph((pith_export_options){.model.arch = "lenet-mnist"}, 0, 0);
    check_graph((pith_export_options){.model.arch = "mlp:16", .preprocess = true}, 0, 0);
}

static const char *property(const Onnx__ModelProto *model, const char *key) {
    for (size_t i = 0; i < model->n_metadata_props; i++)
        if (strcmp(model->metadata_props[i]->key, key) == 0)
            return model->metadata_props[i]->value;
    return "";
}

static const Onnx__TensorProto *initializer(const Onnx__GraphProto *graph, const char *name) {
    size_t i = 0;
    while (i + 1 < graph->n_initializer && strcmp(graph->initializer[i]->name, name) != 0)
        i++;
    assert_string_equal(graph->initializer[i]->name, name);
    return graph->initializer[i];
}

static void the_file_holds_the_classes_the_preprocessing_and_the_weights(void **state) {
    Model model;
    tiny_model(1, &model);
    model.class_names[0] = "007 \"caf\xE9\"";
    model.mean[1] = 0.25F;
    const float weight =
        weight_values(&model.weights, weights_find(&model.weights, "head.weight"))[2 * 32 + 5];
    Onnx__ModelProto *file = exported((pith_export_options){.model.from = saved(&model, "named")});
    assert_string_equal(property(file, "classes"), "[\"007 \\\"caf\u00E9\\\"\", \"1\", \"2\"]");
    assert_string_equal(property(file, "mean"), "[0.5, 0.25, 0.5]");
    assert_string_equal(property(file, "std"), "[0.5, 0.5, 0.5]");
    assert_string_equal(property(file, "fit"), "\"squash\"");
    const Onnx__TensorProto *head = initializer(file->graph, "head.weight");
    assert_int_equal(head->raw_data.len, sizeof(float[32][TINY_CLASSES]));
    assert_memory_equal(head->raw_data.data + sizeof(float[5 * TINY_CLASSES + 2]), &weight,
                        sizeof weight);
    Onnx__TensorShapeProto__Dimension **axes = file->graph->input[0]->type->tensor_type->shape->dim;
    assert_string_equal(axes[0]->dim_param, "batch");
    assert_true(axes[1]->dim_value == 3 && axes[3]->dim_value == TINY_SIDE);
    onnx__model_proto__free_unpacked(file, NULL);
}

static void what_a_graph_cannot_do_is_refused_and_leaves_no_file(void **state) {
    static NoticeLog notices;
    const pith_runtime runtime = {.threads = 1, .monitor = *notice_log_start(&notices)};
    Model model;
    tiny_model(1, &model);
    model.fit.mode = FIT_FOREGROUND;
    pith_export_options options = {
        {saved(&model, "scans"), .wiring = rig_wiring(PITH_ASSIGN_GRADIENT, PITH_MASK_EXCLUDE)},
        .onnx = scratch_path("refused.onnx")};
    assert_fails(pith_export(&options, &runtime, NULL), PITH_UNSUPPORTED, "backward pass");
    options.model.wiring = (pith_wiring_options){0};
    options.preprocess = true;
    assert_fails(pith_export(&options, &runtime, NULL), PITH_UNSUPPORTED, "foreground");
    options.preprocess = false;
    assert_fails(pith_export(&options, &(pith_runtime){.precision = PITH_PRECISION_INT8}, NULL),
                 PITH_BAD_OPTION, "fp32");
    assert_false(is_file(options.onnx));
    assert_ok(pith_export(&options, &runtime, NULL));
    assert_non_null(strstr(notices.text, "foreground"));

    options.onnx = scratch_path("scans/model.safetensors");
    assert_fails(pith_export(&options, &runtime, NULL), PITH_BAD_OPTION, "another name");
}

static void the_command_says_what_it_wrote(void **state) {
    tiny_checkpoint();
    json_t *lines = shell_json("pith export tiny-checkpoint --onnx a.onnx --batch 2 --json", 0);
    assert_string_equal(json_text_at(json_array_get(lines, 0), "input", ""), "pixels");
    assert_near(json_number_at(json_array_get(lines, 0), "outputs", 0), TINY_CLASSES, 0);
    json_decref(lines);
    assert_non_null(strstr(shell("pith export tiny-checkpoint --onnx a.onnx --preprocess")->out,
                           "images [batch, height, width, 3]"));
    expect_complaint("pith export tiny-checkpoint", 2, "--onnx FILE");
    expect_complaint("pith export tiny-checkpoint --onnx no/a.onnx", 1, "cannot write");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_model_gives_a_sound_graph),
        cmocka_unit_test(the_file_holds_the_classes_the_preprocessing_and_the_weights),
        cmocka_unit_test(what_a_graph_cannot_do_is_refused_and_leaves_no_file),
        cmocka_unit_test(the_command_says_what_it_wrote),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
