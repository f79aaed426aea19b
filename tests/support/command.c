#include "support/command.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "support/check.h"

static void read_output(const char *name, char text[OUTPUT_BYTES]) {
    FILE *file = fopen(scratch_path("%s", name), "re");
    assert_non_null(file);
    text[fread(text, 1, OUTPUT_BYTES - 1, file)] = '\0';
    fclose(file);
}

const Outcome *shell(const char *line) {
    static Outcome outcome;
    assert_non_null(getenv("PITH_COMMAND"));
    setenv("HF_HUB_OFFLINE", "1", 1);
    setenv("SCRATCH", scratch_path("."), 1);
    setenv("LINE", line, 1);
    int status = system("pith() { \"$PITH_COMMAND\" \"$@\"; }; cd \"$SCRATCH\" && "
                        "eval \"$LINE\" </dev/null >.out 2>.err");
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    read_output(".out", outcome.out);
    read_output(".err", outcome.err);
    return &outcome;
}

json_t *shell_json(const char *line, int status) {
    const Outcome *outcome = shell(line);
    if (outcome->status != status)
        fail_msg("%s: status %d, %s", line, outcome->status, outcome->err);
    json_t *lines = json_array();
    for (const char *at = outcome->out; *at; at++) {
        size_t length = strcspn(at, "\n");
        assert_int_equal(json_array_append_new(lines, json_loadb(at, length, 0, NULL)), 0);
        at += length;
        assert_int_equal(*at, '\n');
    }
    return lines;
}

double line_number(const json_t *lines, size_t index, const char *name) {
    const json_t *number = json_object_get(json_array_get(lines, index), name);
    if (!json_is_number(number))
        fail_msg("line %zu has no number %s", index, name);
    return json_number_value(number);
}

double last_number(const char *line, const char *name) {
    json_t *lines = shell_json(line, 0);
    const double number = line_number(lines, json_array_size(lines) - 1, name);
    json_decref(lines);
    return number;
}

void expect_complaint(const char *line, int status, const char *text) {
    const Outcome *outcome = shell(line);
    bool one_line = strcspn(outcome->err, "\n") + 1 == strlen(outcome->err);
    if (outcome->status != status || *outcome->out || !one_line || !strstr(outcome->err, text))
        fail_msg("%s: status %d, %s%s", line, outcome->status, outcome->out, outcome->err);
}
