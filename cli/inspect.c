/* pith inspect: a data set, an image or a model, as Pith reads it. */
#include <stdlib.h>
#include <string.h>

#include "console.h"
#include "data_facts.h"
#include "shared.h"
#include "text.h"
#include "values.h"

enum { LONGEST_LIST_SHOWN = 12, KEY_WIDTH = 26 };

static const char *out;

static const Option OPTIONS[] = {
    {"--out", "FILE.png", read_text, &out,
     "write the decoded image, or a sheet of what a model will see"},
    {0},
};

static pith_status inspect_data(const char *path) {
    pith_train_options options = training_options(path);
    pith_data_facts facts;
    const pith_status status = pith_inspect_data(&options, &shared.runtime, out, &facts);
    if (status == PITH_OK && shared.json)
        print_json(data_facts_json(&facts));
    else if (status == PITH_OK)
        print_data_facts(&facts, out);
    pith_data_facts_free(&facts);
    return status;
}

static pith_status inspect_image(const char *path) {
    pith_image_facts facts;
    const pith_status status = pith_inspect_image(path, &shared.runtime, out, &facts);
    if (status != PITH_OK)
        return status;
    const int left = facts.foreground.left, top = facts.foreground.top;
    const int right = facts.foreground.right, bottom = facts.foreground.bottom;
    if (shared.json) {
        print_json(json_pack("{s:o, s:i, s:i, s:i, s:i, s:[iiii]}", "file", text_json(path),
                             "width", facts.size.width, "height", facts.size.height, "frames",
                             facts.frames, "frame", facts.frame, "foreground", left, top, right,
                             bottom));
        return PITH_OK;
    }
    result_begin();
    printf("Size:        %d wide, %d high\nForeground:  %d wide, %d high, from x %d, y %d\n",
           facts.size.width, facts.size.height, right - left, bottom - top, left, top);
    result_end();
    return PITH_OK;
}

static void print_value(const json_t *value) {
    const size_t items = json_array_size(value);
    if (json_is_string(value))
        print_text(stdout, json_string_value(value));
    else if (json_is_integer(value))
        printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        printf("%g", json_real_value(value));
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "yes" : "no", stdout);
    else if (items == 0)
        fputs("none", stdout);
    for (size_t i = 0; i < items; i++) {
        const json_t *item = json_array_get(value, i);
        if (i == LONGEST_LIST_SHOWN || json_is_array(item) || json_is_object(item)) {
            printf("%s%zu in all", i ? ", ... " : "", items);
            break;
        }
        fputs(i ? ", " : "", stdout);
        print_value(item);
    }
}

static void print_object(json_t *object, int indent) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (strcmp(key, "model_args") == 0 || strcmp(key, "pretrained_cfg") == 0)
            continue; /* they repeat the rest, for timm */
        printf("%*s", indent, "");
        if (json_is_object(value)) {
            fputs(style(stdout, BOLD), stdout);
            print_text(stdout, key);
            puts(style(stdout, PLAIN));
            print_object(value, indent + 2);
            continue;
        }
        print_padded(stdout, key, KEY_WIDTH - indent);
        print_value(value);
        putchar('\n');
    }
}

static pith_status inspect_model(const char *path) {
    char *text;
    const pith_status status = pith_inspect_model(path, &shared.runtime, &text);
    if (status != PITH_OK)
        return status;
    json_t *configuration = json_loads(text, 0, NULL);
    free(text);
    if (shared.json || !configuration) {
        print_json(configuration);
        return PITH_OK;
    }
    result_begin();
    print_object(configuration, 0);
    result_end();
    json_decref(configuration);
    return PITH_OK;
}

static int run(Words operands, Words line) {
    static pith_status (*const INSPECT_KIND[])(const char *) = {[PITH_PATH_DATA] = inspect_data,
                                                                [PITH_PATH_IMAGE] = inspect_image,
                                                                [PITH_PATH_MODEL] = inspect_model};
    const pith_path_kind kind = pith_path_kind_of(operands.list[0]);
    if (kind == PITH_PATH_MODEL && out)
        return complain(EXIT_USAGE, "--out: a model has no picture; leave the option out");
    const pith_status status = INSPECT_KIND[kind](operands.list[0]);
    return exit_status_of(status);
}

const Command INSPECT = {
    .name = "inspect",
    .operands = "PATH",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Check a data set, or show an image or a model as Pith reads it",
    .description =
        "For a data set, as 'pith train' takes it: its classes, the split that training would "
        "make\n"
        "with the same options, the images' sizes, and the files that are missing, broken, there\n"
        "twice or leaked. For an image: its size. For a model: its configuration.\n",
    .examples = "  pith inspect photos/\n"
                "  pith inspect labels.csv --crop foreground --size 448x224 --out sheet.png\n"
                "  pith inspect scan.dcm --out scan.png\n"
                "  pith inspect run\n",
    .groups = {&(const OptionGroup){"Output", OPTIONS}, &DATA_OPTIONS, &READING_OPTIONS,
               &GENERAL_OPTIONS},
    .run = run,
};
