/* Other libraries' checkpoints, each made here from a list of its tensors. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "io/safetensors.h"
#include "model/checkpoint.h"
#include "support/check.h"
#include "support/server.h"

/* "NAME:SHAPE" is a tensor, and "NAME=SHAPE" a module's weight and bias. */
#define TIMM_BODY                                                                                  \
    "cls_token:1,1,16 patch_embed.proj=16,3,2,2 blocks.0.norm1=16 blocks.0.attn.qkv=48,16 "        \
    "blocks.0.attn.proj=16,16 blocks.0.norm2=16 blocks.0.mlp.fc1=64,16 blocks.0.mlp.fc2=16,64 "
#define TIMM TIMM_BODY "pos_embed:1,5,16 norm=16 head=3,16 "
#define TIMM_CONFIG(name, arguments)                                                               \
    "{'architecture':'" name "','num_classes':3,'label_names':{'0':'a','2':'c'},"                  \
    "'pretrained_cfg':{'input_size':[3,224,224],'crop_pct':0.9,'mean':[0.5]},'model_args':"        \
    "{'img_size':4,'patch_size':2,'embed_dim':16,'depth':1,'num_heads':1" arguments "}}"
#define PLAIN TIMM_CONFIG("vit_tiny_patch16_224", ",'drop_rate':0.1,'in_chans':3")

#define OUTER(at)                                                                                  \
    at "embeddings.cls_token:1,1,16 " at "embeddings.position_embeddings:1,5,16 " at               \
       "embeddings.patch_embeddings.projection=16,3,2,2 " at "layernorm=16 "
#define ATTENTION_4(at)                                                                            \
    at "attention.attention.query=16,16 " at "attention.attention.key=16,16 " at                   \
       "attention.attention.value=16,16 " at "attention.output.dense=16,16 "
#define ATTENTION_5(at)                                                                            \
    at "attention.q_proj=16,16 " at "attention.k_proj=16,16 " at "attention.v_proj=16,16 " at      \
       "attention.o_proj=16,16 "
#define VIT_NORMS(at) at "layernorm_before=16 " at "layernorm_after=16 "
#define MLP(at) at "mlp.fc1=64,16 " at "mlp.fc2=16,64 "
#define DINOV2_REST(at)                                                                            \
    MLP(at)                                                                                        \
    at "norm1=16 " at "norm2=16 " at "layer_scale1.lambda1:16 " at "layer_scale2.lambda1:16 "
#define VIT_5 OUTER("") ATTENTION_5("layers.0.") VIT_NORMS("layers.0.") MLP("layers.0.")
#define TRANSFORMERS_CONFIG(type, rest)                                                            \
    "{'model_type':'" type "','image_size':4,'patch_size':2,'hidden_size':16,"                     \
    "'num_hidden_layers':1,'num_attention_heads':1,'intermediate_size':64" rest "}"

static const char *folder;
static Model model;
static char notices[4096];

static void keep_notice(void *user, const char *line) {
    strncat(notices, line, sizeof notices - strlen(notices) - 1);
}

/* The text has ' for ". NULL removes the file. */
static void write_json(const char *name, const char *text) {
    const char *path = scratch_path("model/%s", name);
    remove(path);
    if (!text)
        return;
    FILE *file = fopen(path, "w");
    for (; *text; text++)
        fputc(*text == '\'' ? '"' : *text, file);
    fclose(file);
}

/* Every value of a tensor tells which tensor it is. */
static float mark(const char *name) {
    unsigned hash = 0;
    while (*name)
        hash = (hash * 31 + (unsigned char)*name++) % 1000003;
    return (float)hash;
}

static void write_tensors(const char *list) {
    Arena arena = {0};
    enum { MOST_VALUES = 16000 };
    StoredTensor tensors[64] = {0};
    size_t count = 0;
    for (char *at = (char *)list; *at; at++) {
        const char *name = at;
        const int length = (int)strcspn(at, ":=");
        const bool module = name[length] == '=';
        StoredTensor *tensor = &tensors[count++];
        tensor->name = arena_format(&arena, "%.*s%s", length, name, module ? ".weight" : "");
        for (at += length; *at != ' ';)
            tensor->shape[tensor->rank++] = strtol(at + 1, &at, 10);
        if (module)
            tensors[count++] =
                (StoredTensor){.name = arena_format(&arena, "%.*s.bias", length, name),
                               .rank = 1,
                               .shape = {tensor->shape[0]}};
    }
    for (size_t i = 0; i < count; i++) {
        float *values = arena_allocate(&arena, MOST_VALUES, sizeof *values);
        for (int k = 0; k < MOST_VALUES; k++)
            values[k] = mark(tensors[i].name);
        tensors[i].data = values;
    }
    assert_ok(safetensors_write(scratch_path("model/model.safetensors"), tensors, count, NULL));
    arena_free(&arena);
}

static pith_status load_folder(const char *name, int size) {
    model_free(&model);
    notices[0] = '\0';
    return model_load(name, size, size, &(pith_monitor){.notice = keep_notice}, &model);
}

static pith_status load(const char *config, const char *processor, const char *tensors) {
    folder = scratch_path("model");
    write_json("config.json", config);
    write_json("preprocessor_config.json", processor);
    write_tensors(tensors);
    return load_folder(folder, 0);
}

static float *values_of(const char *name) {
    const Weight *weight = weights_find(&model.weights, name);
    assert_non_null(weight);
    return weight_values(&model.weights, weight);
}

static void assert_from(const char *ours, int index, const char *theirs) {
    assert_near(values_of(ours)[index], mark(theirs), 0);
}

static void a_head_that_answers_with_imagenet_indices_says_so(void **state) {
    assert_ok(load("{'architecture':'vit_tiny_patch16_224','input_size':[3,4,4],'model_args':{"
                   "'patch_size':2,'embed_dim':16,'depth':1,'num_heads':1}}",
                   NULL, TIMM_BODY "pos_embed:1,5,16 norm=16 head=1000,16 "));
    assert_string_equal(notices, ""); /* training replaces the head */
    model_free(&model);
    assert_ok(model_load_to_run(folder, 0, 0, &(pith_monitor){.notice = keep_notice}, &model));
    assert_non_null(strstr(notices, "ImageNet-1k"));
}

static void timm_checkpoints_load(void **state) {
    assert_ok(load(PLAIN, NULL, TIMM));
    for (int i = 0; i < model.weights.count; i++)
        assert_from(model.weights.list[i].name, 1, model.weights.list[i].name);
    assert_true(model.fit.mode == FIT_CROP_TIMM && model.fit.filter == FILTER_BICUBIC);
    assert_true(model.fit.crop_share == 0.9 && model.shape.antialiased_positions);
    assert_true(model.mean[2] == 0.5F && model.deviation[2] == 0.225F);
    assert_string_equal(model.class_names[1], "1");
    assert_string_equal(model.class_names[2], "c");
    assert_string_equal(notices, "");
    assert_fails(load_folder(folder, 7), PITH_BAD_OPTION, "6 or 8");
    assert_ok(load_folder(folder, 8));
    assert_near(values_of("pos_embed")[17 * 16 - 1] / mark("pos_embed"), 1, 1e-6);

    assert_ok(load(TIMM_CONFIG("deit3_small_patch16_224", ""), NULL,
                   TIMM_BODY "pos_embed:1,4,16 norm=16 head=3,16 blocks.0.ls1.gamma:16 "
                             "blocks.0.ls2.gamma:16 "));
    assert_near(values_of("pos_embed")[15], 0, 0);
    assert_from("pos_embed", 16, "pos_embed");
}

static void a_head_may_pool_the_patches(void **state) {
    assert_ok(load(TIMM_CONFIG("vit_tiny_patch16_224", ",'global_pool':'avg'"), NULL,
                   TIMM_BODY "pos_embed:1,5,16 fc_norm=16 head=3,16 "));
    assert_true(model.classes == 3 && model.shape.pooling == POOLING_MEAN);
    assert_from("norm.bias", 0, "fc_norm.bias");

    assert_ok(load(TIMM_CONFIG("vit_tiny_patch16_224", ",'global_pool':'max'"), NULL,
                   TIMM_BODY "pos_embed:1,5,16 fc_norm=16 head=3,16 "));
    assert_int_equal(model.classes, 0);
    assert_non_null(strstr(notices, "head is left out"));

    assert_ok(load(
        TRANSFORMERS_CONFIG("dinov2", ",'architectures':['Dinov2ForImageClassification']"), "{}",
        OUTER("dinov2.") ATTENTION_5("dinov2.encoder.layer.0.")
            DINOV2_REST("dinov2.encoder.layer.0.") "classifier=2,32 "));
    assert_true(model.classes == 2 && model_features(&model) == 32);
    assert_from("head.weight", 63, "classifier.weight");
}

static void transformers_checkpoints_load(void **state) {
    assert_ok(load(
        TRANSFORMERS_CONFIG("vit", ",'architectures':['ViTForImageClassification'],"
                                   "'id2label':{'1':'dog','0':'cat'}"),
        "{'size':4}",
        OUTER("vit.") ATTENTION_4("vit.encoder.layer.0.") VIT_NORMS(
            "vit.encoder.layer.0.") "vit.encoder.layer.0.intermediate.dense=64,16 "
                                    "vit.encoder.layer.0.output.dense=16,64 classifier=2,16 "));
    assert_from("blocks.0.attn.qkv.weight", 255,
                "vit.encoder.layer.0.attention.attention.query.weight");
    assert_from("blocks.0.attn.qkv.weight", 256,
                "vit.encoder.layer.0.attention.attention.key.weight");
    assert_from("blocks.0.norm2.bias", 0, "vit.encoder.layer.0.layernorm_after.bias");
    assert_string_equal(model.class_names[1], "dog");
    assert_true(model.fit.mode == FIT_SQUASH && model.fit.filter == FILTER_BILINEAR);
    assert_true(model.shape.norm_epsilon == 1e-12F && !model.shape.antialiased_positions);

    assert_ok(load(TRANSFORMERS_CONFIG("vit", ""), NULL, VIT_5 "pooler.dense=16,16 "));
    assert_from("blocks.0.attn.qkv.bias", 32, "layers.0.attention.v_proj.bias");
    assert_true(model.classes == 0 && model.fit.height == 4);
    assert_non_null(strstr(notices, "preprocessor_config.json"));

    assert_ok(load(TRANSFORMERS_CONFIG("dinov2", ""),
                   "{'image_processor_type':'BitImageProcessor','size':{'shortest_edge':8},"
                   "'crop_size':{'height':6,'width':6},'do_rescale':false,'image_std':51}",
                   OUTER("") ATTENTION_4("encoder.layer.0.")
                       DINOV2_REST("encoder.layer.0.") "embeddings.mask_token:1,16 "));
    assert_from("blocks.0.ls2.gamma", 0, "encoder.layer.0.layer_scale2.lambda1");
    assert_true(model.fit.mode == FIT_CROP_TRANSFORMERS && model.fit.filter == FILTER_BICUBIC);
    assert_true(model.fit.width == 6 && model.fit.crop_share == 0.75);
    assert_near(model.deviation[1], 0.2, 1e-7);
}

static void other_networks_are_refused_by_name(void **state) {
    static const char *const cases[][2] = {
        {TIMM_CONFIG("deit_tiny_distilled_patch16_224", ""), "distilled"},
        {TIMM_CONFIG("vit_base_patch16_clip_224", ""), "clip"},
        {TIMM_CONFIG("vit_base_patch16_224_miil", ""), "miil"},
        {TIMM_CONFIG("cp_vit_tiny_patch16_224", ""), "cp_vit"},
        {TIMM_CONFIG("vit_tiny_patch16_224", ",'act_layer':'quick_gelu'"), "quick_gelu"},
        {TIMM_CONFIG("vit_tiny_patch16_224", ",'new_idea':1"), "new_idea"},
        {TRANSFORMERS_CONFIG("swin", ""), "swin"},
        {TRANSFORMERS_CONFIG("vit", ",'hidden_act':'gelu_new'"), "gelu_new"},
        {TRANSFORMERS_CONFIG("dinov2", ",'use_swiglu_ffn':true"), "swiglu"},
        {"{}", "model_type is missing"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(load(cases[i][0], NULL, TIMM), PITH_UNSUPPORTED, cases[i][1]);
}

static void a_wrong_tensor_is_named_as_its_file_names_it(void **state) {
    assert_fails(load(PLAIN, NULL, TIMM "dist_token:1,1,16 "), PITH_BAD_INPUT,
                 "dist_token has no place");
    assert_fails(load(PLAIN, NULL, TIMM_BODY "pos_embed:1,5,16 norm=16 "), PITH_BAD_INPUT,
                 "head.weight is missing");
    assert_fails(load(PLAIN, NULL, TIMM_BODY "pos_embed:1,6,16 "), PITH_BAD_INPUT,
                 "pos_embed has the shape [1, 6, 16], not [1, 5, 16]");
    assert_fails(load(TRANSFORMERS_CONFIG("vit", ""), NULL, OUTER("")), PITH_BAD_INPUT,
                 "encoder.layer.0.layernorm_before.weight is missing");
    assert_ok(load(PLAIN, NULL, TIMM));
    values_of("norm.bias")[15] = NAN;
    assert_ok(model_save(&model, folder));
    assert_fails(load_folder(folder, 0), PITH_BAD_INPUT, "norm.bias holds NaN");
}

static void a_wrong_place_is_explained(void **state) {
    assert_ok(load(PLAIN, NULL, TIMM));
    assert_int_equal(
        rename(scratch_path("model/model.safetensors"), scratch_path("model/pytorch_model.bin")),
        0);
    assert_fails(load_folder(folder, 0), PITH_BAD_INPUT, "never runs a pickle");
    assert_fails(load_folder(scratch_path("model/config.json"), 0), PITH_BAD_INPUT,
                 "give the folder");
    assert_fails(load_folder(scratch_path("empty/"), 0), PITH_BAD_INPUT, "no config.json");

    static Server hub;
    server_start(&hub);
    server_be_hub(&hub);
    assert_fails(load_folder("flowrs", 0), PITH_BAD_INPUT, "flowrs: no such folder");
    assert_int_equal(hub.served, 0);
    server_reply(&hub, "404 Not Found", "", 0);
    assert_fails(load_folder("runs/flowrs", 0), PITH_BAD_INPUT, "runs/flowrs: no such folder, and");
    server_reply(&hub, "401 Unauthorized", "", 0);
    assert_fails(load_folder("runs/flowrs", 0), PITH_IO_ERROR, "runs/flowrs: no such folder, and");
    server_stop(&hub);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(timm_checkpoints_load),
        cmocka_unit_test(a_head_that_answers_with_imagenet_indices_says_so),
        cmocka_unit_test(a_head_may_pool_the_patches),
        cmocka_unit_test(transformers_checkpoints_load),
        cmocka_unit_test(other_networks_are_refused_by_name),
        cmocka_unit_test(a_wrong_tensor_is_named_as_its_file_names_it),
        cmocka_unit_test(a_wrong_place_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
