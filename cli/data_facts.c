#include "data_facts.h"

#include <inttypes.h>

#include "console.h"
#include "text.h"

enum { MOST_CLASSES_SHOWN = 100, WIDEST_NAME = 40 };

static int64_t total(pith_split_counts counts) {
    return counts.train + counts.val + counts.test;
}

static json_t *counts_json(pith_split_counts counts) {
    return json_pack("{s:I, s:I, s:I}", "train", (json_int_t)counts.train, "val",
                     (json_int_t)counts.val, "test", (json_int_t)counts.test);
}

static json_t *size_json(pith_size size) {
    return json_pack("{s:i, s:i}", "width", size.width, "height", size.height);
}

static json_t *texts_json(const char *const *texts, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        list = with_item(list, text_json(texts[i]));
    return list;
}

json_t *data_facts_json(const pith_data_facts *facts) {
    json_t *counts = json_array();
    for (int label = 0; label < facts->classes; label++)
        counts = with_item(counts, counts_json(facts->class_images[label]));
    json_t *line =
        with_field(json_object(), "classes", texts_json(facts->class_names, facts->classes));
    line = with_field(line, "images", json_integer(total(facts->images)));
    line = with_field(line, "split", counts_json(facts->images));
    line = with_field(line, "class_counts", counts);
    line = with_field(line, "grouped_by", text_json(facts->grouped_by));
    line = with_field(line, "groups", facts->grouped_by ? counts_json(facts->groups) : json_null());
    line = with_field(line, "smallest", size_json(facts->smallest));
    line = with_field(line, "median", size_json(facts->median));
    line = with_field(line, "largest", size_json(facts->largest));
    return with_field(line, "problems", texts_json(facts->problems, facts->problem_count));
}

static void print_counts(const char *name, int width, pith_split_counts counts) {
    fputs("  ", stdout);
    print_padded(stdout, name, width);
    printf(" %8" PRId64 " %8" PRId64 " %8" PRId64 " %8" PRId64, counts.train, counts.val,
           counts.test, total(counts));
}

static void print_class_table(const pith_data_facts *facts) {
    const int shown = facts->classes < MOST_CLASSES_SHOWN ? facts->classes : MOST_CLASSES_SHOWN;
    int width = sizeof "groups" - 1;
    for (int label = 0; label < shown; label++) {
        const int needed = print_text(NULL, facts->class_names[label]);
        width = needed > width && needed <= WIDEST_NAME ? needed : width;
    }
    printf("%s  %-*s    train      val     test      all   share%s\n", style(stdout, BOLD), width,
           "class", style(stdout, PLAIN));
    const double all = total(facts->images) ? (double)total(facts->images) : 1;
    for (int label = 0; label < shown; label++) {
        print_counts(facts->class_names[label], width, facts->class_images[label]);
        printf(" %6.1f%%\n", 100 * (double)total(facts->class_images[label]) / all);
    }
    if (shown < facts->classes)
        printf("  and %d more, which --json lists\n", facts->classes - shown);
    fputs(style(stdout, BOLD), stdout);
    print_counts("all", width, facts->images);
    puts(style(stdout, PLAIN));
    if (facts->grouped_by) {
        print_counts("groups", width, facts->groups);
        putchar('\n');
    }
}

static void print_sizes(const pith_data_facts *facts) {
    const pith_size least = facts->smallest, most = facts->largest;
    if (least.width == most.width && least.height == most.height)
        printf("Sizes:     all %d wide, %d high\n", least.width, least.height);
    else
        printf("Sizes:     %d x %d to %d x %d, with a median of %d x %d (width x height)\n",
               least.width, least.height, most.width, most.height, facts->median.width,
               facts->median.height);
}

void print_data_facts(const pith_data_facts *facts, const char *sheet) {
    result_begin();
    printf("%" PRId64 " images in %d classes\n\n", total(facts->images), facts->classes);
    print_class_table(facts);
    fputs("\nSplit by:  ", stdout);
    print_text(stdout, facts->grouped_by ? facts->grouped_by
                                         : "image; if patients have several, give --group-column "
                                           "or --group-pattern");
    putchar('\n');
    print_sizes(facts);
    if (sheet) {
        fputs("Sheet:     ", stdout);
        print_text(stdout, sheet);
        printf(", with a row for each of the%s %d classes above\n",
               facts->sheet_classes < facts->classes ? " first" : "", facts->sheet_classes);
    }
    if (facts->problem_count == 0)
        printf("Problems:  %snone%s\n", style(stdout, GREEN), style(stdout, PLAIN));
    else
        printf("Problems:  %s%d%s\n", style(stdout, RED), facts->problem_count,
               style(stdout, PLAIN));
    for (int i = 0; i < facts->problem_count; i++) {
        fputs("  ", stdout);
        print_text(stdout, facts->problems[i]);
        putchar('\n');
    }
    result_end();
}
