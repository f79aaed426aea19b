#include <string.h>

#include "base/file.h"
#include "base/random.h"
#include "io/json.h"
#include "support/check.h"

static pith_status read_text(const char *text, json_t **object) {
    const char *path = scratch_path("a.json");
    assert_ok(file_write(path, text, strlen(text)));
    return json_read(path, object);
}

static void a_file_comes_back_as_written(void **state) {
    json_t *written = json_pack("{s:f, s:s}", "rate", 0.1 + 0.2, "name", "\"<é>\""), *read;
    assert_ok(json_write(scratch_path("b.json"), json_incref(written)));
    assert_ok(json_read(scratch_path("b.json"), &read));
    assert_true(json_equal(written, read));
    assert_string_equal(json_text_at(read, "rate", "none"), "none");
    assert_near(json_number_at(read, "rate", 0), 0.1 + 0.2, 0);
    json_decref(written);
    json_decref(read);
    assert_fails(json_write(scratch_path("c.json"), NULL), PITH_NO_MEMORY, "c.json");
    assert_false(is_file(scratch_path("c.json")));
}

static void bad_files_are_named_and_a_byte_order_mark_is_not_bad(void **state) {
    json_t *object;
    assert_fails(read_text("", &object), PITH_BAD_INPUT, "a.json");
    assert_fails(read_text("{\n\"a\": }", &object), PITH_BAD_INPUT, "line 2");
    assert_fails(read_text("[]", &object), PITH_BAD_INPUT, "object");
    assert_null(object);
    assert_ok(read_text("\xEF\xBB\xBF{\"a\": 1}\r\n", &object));
    assert_near(json_number_at(object, "a", 0), 1, 0);
    json_decref(object);
}

static void any_bytes_make_a_string_and_utf8_is_kept(void **state) {
    json_t *latin = json_from_text("caf\xE9 é 🌼");
    assert_string_equal(json_string_value(latin), "café é 🌼");
    json_decref(latin);
    Random random = random_stream(1, "text", 0, 0);
    for (int trial = 0; trial < 50000; trial++) {
        char text[5] = {(char)(0xC0 + random_below(&random, 0x40))};
        for (uint64_t i = random_below(&random, 4); i > 0; i--)
            text[i] = (char)(0x78 + random_below(&random, 0x50));
        json_t *ours = json_from_text(text), *strict = json_string(text);
        assert_non_null(ours);
        assert_true(!strict || json_equal(ours, strict));
        json_decref(ours);
        json_decref(strict);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_comes_back_as_written),
        cmocka_unit_test(bad_files_are_named_and_a_byte_order_mark_is_not_bad),
        cmocka_unit_test(any_bytes_make_a_string_and_utf8_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
