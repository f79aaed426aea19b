#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "io/safetensors.h"
#include "pith/pith.h"
#include "support/check.h"

static const struct {
    const char *name, *type, *shape;
    int bytes;
    const char *fate; /* a part of what the callback hears */
} ENTRIES[] = {
    {"z.weight", "F32", "6,4", 96, "dense"},
    {"z.bias", "F32", "6", 24, "zeroed"},
    {"half.weight", "F16", "300,4", 2400, "dense"},
    {"half.bias", "BF16", "300", 600, "zeroed"},
    {"../a b.weight", "BF16", "2,2,3,3", 72, "convolution"},
    {"point.weight", "F32", "2,3,1,1", 24, "dense"},
    {"patch_embed.proj.weight", "F32", "2,3,2,2", 96, "dense"},
    {"attn.in_proj_weight", "F32", "6,2", 48, "dense"},
    {"attn.in_proj_bias", "F32", "6", 24, "zeroed"},
    {"norm.weight", "F32", "4", 16, "not the weights"},
    {"norm.bias", "F32", "4", 16, "not the weights"},
    {"steps", "I64", "", 8, "not the weights"},
    {"wide.weight", "F64", "2,2", 32, "not F32"},
    {"word_embeddings.weight", "F32", "5,2", 40, "an embedding"},
    {"c_fc.weight", "F32", "2,3", 24, "transposed"},
    {"c_fc.bias", "F32", "3", 12, "transposed"},
    {"none.weight", "F32", "0,3", 0, "empty"},
};

/* Bytes of 0x3C are a small positive number in every type; those of 0xFF are NaN. */
static const char *write_input(int byte) {
    char header[2048] = "{\"__metadata__\":{\"by\":\"me\"}";
    int offset = 0;
    for (size_t i = 0; i < COUNT_OF(ENTRIES); offset += ENTRIES[i++].bytes)
        sprintf(header + strlen(header),
                ",\"%s\":{\"dtype\":\"%s\",\"shape\":[%s],\"data_offsets\":[%d,%d]}",
                ENTRIES[i].name, ENTRIES[i].type, ENTRIES[i].shape, offset,
                offset + ENTRIES[i].bytes);
    const char *path = scratch_path("in.safetensors");
    FILE *file = fopen(path, "wb");
    fwrite(&(uint64_t){strlen(header) + 1}, sizeof(uint64_t), 1, file);
    fprintf(file, "%s}", header);
    while (offset--)
        fputc(byte, file);
    fclose(file);
    return path;
}

static void hear(void *user, const pith_redrawn *tensor) {
    const char *fate = tensor->kept             ? tensor->kept
                       : tensor->is_bias        ? "zeroed"
                       : tensor->is_convolution ? "convolution"
                                                : "dense";
    json_object_set_new(user, tensor->name, json_string(fate));
}

static void check_tensor(const Safetensors *in, const Safetensors *out, const char *name,
                         const char *fate) {
    const StoredTensor *before = safetensors_find(in, name), *after = safetensors_find(out, name);
    const bool zeroed = strcmp(fate, "zeroed") == 0;
    const bool changes = zeroed || strcmp(fate, "dense") == 0 || strcmp(fate, "convolution") == 0;
    assert_string_equal(after->type, before->type);
    assert_int_equal(memcmp(before->data, after->data, before->bytes) != 0, changes);
    for (size_t i = 0; zeroed && i < after->bytes; i++)
        assert_int_equal(((const uint8_t *)after->data)[i], 0);
}

static void redraws_layers_and_keeps_the_rest(void **state) {
    json_t *heard = json_object();
    const pith_hcore_options options = {write_input(0x3C), scratch_path("out.safetensors"),
                                        scratch_path("graphs"), .on_tensor = hear};
    assert_ok(pith_hcore(&options, &(pith_runtime){.monitor.user = heard}));
    Safetensors in, out;
    assert_ok(safetensors_open(options.in, &in));
    assert_ok(safetensors_open(options.out, &out));
    assert_true(json_equal(in.header, out.header));
    for (size_t i = 0; i < COUNT_OF(ENTRIES); i++) {
        assert_non_null(strstr(json_text_at(heard, ENTRIES[i].name, ""), ENTRIES[i].fate));
        check_tensor(&in, &out, ENTRIES[i].name, ENTRIES[i].fate);
    }
    float half[1200];
    double sum = 0;
    assert_ok(safetensors_read(&out, safetensors_find(&out, "half.weight"), half));
    for (size_t i = 0; i < COUNT_OF(half); i++)
        sum += half[i];
    assert_near(sum / 1200, 1.0 / 300, 4 * sqrt(2.0 / 1200) / 300);
    assert_true(is_file(scratch_path("graphs/..%%2Fa%%20b.weight.negative.csv")));
    safetensors_close(&in);
    safetensors_close(&out);
    json_decref(heard);
}

static void a_scope_keeps_the_other_layers_and_their_biases(void **state) {
    json_t *heard = json_object();
    const pith_hcore_options options = {write_input(0x3C), scratch_path("out.safetensors"),
                                        .redraw.scope = PITH_SCOPE_CONVOLUTIONS, .on_tensor = hear};
    assert_ok(pith_hcore(&options, &(pith_runtime){.monitor.user = heard}));
    assert_string_equal(json_text_at(heard, "../a b.weight", ""), "convolution");
    assert_string_equal(json_text_at(heard, "point.weight", ""), "outside the scope");
    assert_string_equal(json_text_at(heard, "z.bias", ""), "outside the scope");
    json_decref(heard);
}

static void a_failure_leaves_the_files_alone(void **state) {
    const pith_runtime runtime = {0};
    pith_hcore_options options = {write_input(0xFF), .out = scratch_path("never.safetensors")};
    assert_fails(pith_hcore(&options, &runtime), PITH_BAD_INPUT, "z.weight holds NaN");
    assert_false(is_file(options.out));
    assert_ok(safetensors_write(options.in, NULL, 0, NULL));
    assert_fails(pith_hcore(&options, &runtime), PITH_BAD_INPUT, "nothing to redraw");
    options.out = scratch_path("./in.safetensors");
    assert_fails(pith_hcore(&options, &runtime), PITH_BAD_OPTION, "would be lost");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(redraws_layers_and_keeps_the_rest),
        cmocka_unit_test(a_scope_keeps_the_other_layers_and_their_biases),
        cmocka_unit_test(a_failure_leaves_the_files_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
