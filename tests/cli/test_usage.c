/* The command's help, and how it answers wrong usage. */
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "support/check.h"
#include "support/command.h"

static void every_command_has_help_with_examples(void **state) {
    const char *const commands[] = {"", "train", "predict", "eval", "explain", "bench"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        char line[64];
        snprintf(line, sizeof line, "pith %s --help", commands[i]);
        const Outcome *outcome = shell(line);
        assert_int_equal(outcome->status, 0);
        assert_string_equal(outcome->err, "");
        assert_non_null(strstr(outcome->out, "Examples:\n  pith "));
        assert_null(strchr(outcome->out, '\033'));
    }
    assert_non_null(strstr(shell("pith help train")->out, "--label-smoothing X"));
    assert_non_null(strstr(shell("pith --version")->out, pith_version()));
}

static void wrong_usage_is_one_line_and_status_2(void **state) {
    const char *const cases[][2] = {
        {"pith", "--help"},
        {"pith trian d", "did you mean 'pith train'"},
        {"pith evaluate", "did you mean 'pith eval'"},
        {"pith --verison", "--version"},
        {"pith frobnicate", "frobnicate: unknown command; see"},
        {"pith train d --epcohs 3", "did you mean --epochs"},
        {"pith train d --epoch=3", "did you mean --epochs"},
        {"pith train d -epochs 3", "did you mean --epochs"},
        {"pith predict m p --epochs 3", "--epochs: unknown option"},
        {"pith train", "DATA"},
        {"pith predict m", "PATH"},
        {"pith eval m d extra", "extra: one argument too many"},
        {"pith bench fly", "train or infer"},
        {"pith train d --out", "--out needs a value"},
        {"pith train d --out --json", "--out needs a value"},
        {"pith train d --out=", "--out needs a value"},
        {"pith train d --json=1", "--json takes no value"},
        {"pith bench infer --arch vit-t16 --size 64 --graph 5,9", "--graph"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_complaint(cases[i][0], 2, cases[i][1]);
}

static void values_are_read_strictly(void **state) {
    const char *const options[] = {
        "--epochs 0",     "--epochs 3x",      "--epochs 1.5",   "--epochs 4294967297",
        "--seed -1",      "--lr nan",         "--lr 1e999",     "--seed 18446744073709551616",
        "--lr 0x10",      "--lr 0",           "--clip -1",      "--dense-blocks 1.5",
        "--size 32x",     "--size 0",         "--size 1x2x3",   "--time-limit 5d",
        "--time-limit 0", "--graph 10",       "--graph 10,5,1", "--wiring 0,0,0",
        "--wiring 1,0.5", "--wiring 2,0.5,0", "--val 1",        "--val -0.1",
        "--test 20%",     "--mask ex",        "--device gpu",   "--precision fp16",
    };
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        char line[80];
        snprintf(line, sizeof line, "pith train d %s", options[i]);
        expect_complaint(line, 2, options[i]);
    }
}

static void failures_are_one_line_and_status_1(void **state) {
    expect_complaint("pith train missing --arch vit-t16", 1, "missing");
    expect_complaint("pith train --arch vit-t16 -- --help", 1, "--help");
    expect_complaint("pith --help >/dev/full", 1, "standard output");
    expect_complaint("pith --version >&-", 1, "standard output");
}

static void names_cannot_drive_the_terminal(void **state) {
    expect_complaint("pith 'a\033[2J\n\xFF\xC2\x9B caf\u00E9'", 2,
                     "a\\x1b[2J\\x0a\\xff\\xc2\\x9b caf\u00E9");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_has_help_with_examples),
        cmocka_unit_test(wrong_usage_is_one_line_and_status_2),
        cmocka_unit_test(values_are_read_strictly),
        cmocka_unit_test(failures_are_one_line_and_status_1),
        cmocka_unit_test(names_cannot_drive_the_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
