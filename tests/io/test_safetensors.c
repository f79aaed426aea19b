#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "io/safetensors.h"
#include "support/check.h"

/* Without the fsync of file_write, as thousands of files are made. */
static pith_status open_bytes(const void *bytes, size_t size, Safetensors *file) {
    const char *path = scratch_path("raw.safetensors");
    remove(path);
    FILE *stream = fopen(path, "wb");
    fwrite(bytes, 1, size, stream);
    fclose(stream);
    return safetensors_open(path, file);
}

/* The header has ' for ". */
static pith_status open_made(const char *header, const void *data, size_t size, Safetensors *file) {
    static char bytes[1 << 18];
    const uint64_t length = strlen(header);
    memcpy(bytes, &length, 8);
    for (size_t i = 0; i < length; i++)
        bytes[8 + i] = header[i] == '\'' ? '"' : header[i];
    memcpy(bytes + 8 + length, data, size);
    return open_bytes(bytes, 8 + length + size, file);
}

static const char *write_example(const char *name) {
    static const float values[] = {1, -2, 3.5F, 1e-40F, 5, 6, 7};
    const StoredTensor tensors[] = {{.name = "z", .rank = 2, .shape = {2, 3}, .data = values},
                                    {.name = "empty", .rank = 1, .data = values},
                                    {.name = "a", .data = values + 6}};
    json_t *metadata = json_pack("{s:s}", "note", "é \"quoted\"");
    const char *path = scratch_path("%s", name);
    assert_ok(safetensors_write(path, tensors, COUNT_OF(tensors), metadata));
    json_decref(metadata);
    return path;
}

static void tensors_come_back_and_bytes_repeat(void **state) {
    Safetensors file, again;
    assert_ok(safetensors_open(write_example("one"), &file));
    assert_ok(safetensors_open(write_example("two"), &again));
    assert_memory_equal(file.mapped.bytes, again.mapped.bytes, file.mapped.size);
    assert_string_equal(json_text_at(file.metadata, "note", ""), "é \"quoted\"");
    const StoredTensor *matrix = safetensors_find(&file, "z");
    assert_int_equal(matrix->shape[1], 3);
    assert_int_equal((uintptr_t)matrix->data % 8, 0);
    float values[7];
    assert_ok(safetensors_read(&file, matrix, values));
    assert_ok(safetensors_read(&file, safetensors_find(&file, "a"), values + 6));
    assert_memory_equal(values, ((float[]){1, -2, 3.5F, 1e-40F, 5, 6, 7}), sizeof values);
    assert_null(safetensors_find(&file, "b"));
    safetensors_close(&file);
    safetensors_close(&again);
}

static void every_half_is_read_exactly_from_an_odd_address(void **state) {
    static uint16_t halves[65536 + 1];
    static float values[65536];
    for (int i = 0; i < 65536; i++)
        halves[i] = (uint16_t)i;
    halves[65536] = 0xC049;
    Safetensors file;
    assert_ok(open_made("{'h':{'dtype':'F16','shape':[65536],'data_offsets':[0,131072]},"
                        "'b':{'dtype':'BF16','shape':[],'data_offsets':[131072,131074]}} ",
                        halves, sizeof halves, &file));
    assert_int_equal((uintptr_t)safetensors_find(&file, "h")->data % 2, 1);
    assert_ok(safetensors_read(&file, safetensors_find(&file, "h"), values));
    for (int i = 0; i < 65536; i++) {
        const int exponent = i >> 10 & 31, fraction = i & 1023;
        const double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
        if (exponent == 31)
            assert_true(fraction ? isnan(values[i]) : isinf(values[i]));
        else
            assert_near(values[i], i >> 15 ? -size : size, 0);
    }
    assert_ok(safetensors_read(&file, safetensors_find(&file, "b"), values));
    assert_near(values[0], -3.140625, 0);
    safetensors_close(&file);
}

static void damaged_headers_are_refused(void **state) {
#define ENTRY(shape, offsets) "{'dtype':'F32','shape':" shape ",'data_offsets':" offsets "}"
    static const char *const cases[][2] = {
        {"{'w':" ENTRY("[3]", "[0,12]") "}", "cut short"},
        {"{'w':" ENTRY("[3]", "[0,8]") "}", "do not fit"},
        {"{'w':" ENTRY("[1]", "[0,4]") "}", "belong to no tensor"},
        {"{'w':" ENTRY("[2]", "[-4,4]") "}", "tensor w is damaged"},
        {"{'w':" ENTRY("[-1,-2]", "[0,8]") "}", "tensor w is damaged"},
        {"{'w':" ENTRY("[4294967296,4294967296]", "[0,0]") "}", "tensor w is damaged"},
        {"{'w':" ENTRY("[1,1,1,1,1,1,1,1,2]", "[0,8]") "}", "tensor w is damaged"},
        {"{'v':" ENTRY("[2]", "[0,8]") ",'w':" ENTRY("[1]", "[4,8]") "}", "overlaps"},
        {"{'w':" ENTRY("[1]", "[0,4]") ",'w':" ENTRY("[1]", "[4,8]") "}", "duplicate"},
        {"{'w':", "header is damaged"},
    };
    Safetensors file;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(open_made(cases[i][0], "12345678", 8, &file), PITH_BAD_INPUT, cases[i][1]);
    assert_fails(open_bytes("\1\xE1\xF5\5\0\0\0\0{}", 10, &file), PITH_BAD_INPUT, "100 MB");
    assert_fails(open_bytes("PK\3\4\0\0\0\0\0\0", 10, &file), PITH_BAD_INPUT, "pickle");
    assert_fails(open_bytes("version https://git-lfs.", 24, &file), PITH_BAD_INPUT, "lfs pull");

    float value;
    assert_ok(
        open_made("{'n':{'dtype':'I64','shape':[],'data_offsets':[0,8]}}", "12345678", 8, &file));
    assert_fails(safetensors_read(&file, file.tensors, &value), PITH_UNSUPPORTED, "n is I64");
    safetensors_close(&file);
}

static void no_cut_or_changed_byte_leads_outside_the_file(void **state) {
    MappedFile whole;
    Safetensors file;
    assert_ok(file_map(write_example("whole"), &whole));
    for (size_t size = 0; size < whole.size; size++)
        assert_fails(open_bytes(whole.bytes, size, &file), PITH_BAD_INPUT, "raw.safetensors");
    Random random = random_stream(2, "damage", 0, 0);
    for (int trial = 0; trial < 2000; trial++) {
        uint8_t bytes[512];
        memcpy(bytes, whole.bytes, whole.size);
        bytes[random_below(&random, whole.size)] = "0129-[]{},\"\0"[random_below(&random, 12)];
        if (open_bytes(bytes, whole.size, &file) != PITH_OK)
            continue;
        for (const StoredTensor *tensor = file.tensors; tensor < file.tensors + file.count;
             tensor++)
            assert_in_range((const uint8_t *)tensor->data + tensor->bytes - file.mapped.bytes, 8,
                            whole.size);
        safetensors_close(&file);
    }
    file_unmap(&whole);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tensors_come_back_and_bytes_repeat),
        cmocka_unit_test(every_half_is_read_exactly_from_an_odd_address),
        cmocka_unit_test(damaged_headers_are_refused),
        cmocka_unit_test(no_cut_or_changed_byte_leads_outside_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
