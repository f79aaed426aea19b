#include "scores.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "console.h"
#include "text.h"

enum { MOST_IN_MATRIX = 12, MOST_LISTED = 30, WIDEST_NAME = 32 };

void print_accuracy(const char *title, const pith_scores *scores) {
    printf("%s%-20s %5.1f%%%s  (95%% interval %.1f to %.1f, %" PRId64 " image%s)\n",
           style(stdout, BOLD), title, 100 * scores->accuracy, style(stdout, PLAIN),
           100 * scores->accuracy_low, 100 * scores->accuracy_high, scores->images,
           scores->images == 1 ? "" : "s");
    printf("  majority baseline  %5.1f%%\n", 100 * scores->majority_accuracy);
    printf("  balanced accuracy  %5.1f%%\n", 100 * scores->balanced_accuracy);
    if (!isnan(scores->auroc))
        printf("  AUROC              %6.3f\n", scores->auroc);
}

/* The class that follows `previous` (-1 at first) by rising recall; -1 after the last. */
static int next_lowest(const pith_scores *scores, int previous) {
    const double *recall = scores->recall;
    int next = -1;
    for (int label = 0; label < scores->classes; label++) {
        bool later = previous < 0 ? !isnan(recall[label])
                                  : recall[label] > recall[previous] ||
                                        (recall[label] == recall[previous] && label > previous);
        if (later && (next < 0 || recall[label] < recall[next]))
            next = label;
    }
    return next;
}

/* Returns how many classes to show: all, in order, or those of lowest recall. */
static int choose_classes(const pith_scores *scores, int shown[MOST_LISTED]) {
    int count = 0;
    if (scores->classes <= MOST_LISTED)
        for (; count < scores->classes; count++)
            shown[count] = count;
    else
        for (int label = -1; count < MOST_LISTED / 2 && (label = next_lowest(scores, label)) >= 0;)
            shown[count++] = label;
    return count;
}

static void print_confusions(const pith_scores *scores, int label, int width) {
    for (int answer = 0; answer < scores->classes; answer++) {
        int64_t count = scores->confusion[label * scores->classes + answer];
        Style look = count == 0 ? FAINT : answer == label ? GREEN : PLAIN;
        printf("%s%*" PRId64 "%s", style(stdout, look), width, count, style(stdout, PLAIN));
    }
}

void print_classes(const pith_scores *scores, const char *const *names) {
    int shown[MOST_LISTED], count = choose_classes(scores, shown), width = 5;
    for (int row = 0; row < count; row++) {
        int columns = print_text(NULL, names[shown[row]]);
        width = MAX(width, MIN(columns, WIDEST_NAME));
    }
    bool matrix = scores->confusion && scores->classes <= MOST_IN_MATRIX;
    int cell = 2 + snprintf(NULL, 0, "%" PRId64, MAX(scores->images, 10));

    if (matrix)
        printf("\n%*s  answered as", width + 15, "");
    printf("\n%s       %-*s  recall", style(stdout, BOLD), width, "class");
    for (int answer = 0; matrix && answer < scores->classes; answer++)
        printf("%*d", cell, answer);
    printf("%s\n", style(stdout, PLAIN));
    for (int row = 0; row < count; row++) {
        int label = shown[row];
        printf("%5d  ", label);
        print_padded(stdout, names[label], width);
        if (isnan(scores->recall[label]))
            printf("%8s", "-");
        else
            printf("%7.1f%%", 100 * scores->recall[label]);
        if (matrix)
            print_confusions(scores, label, cell);
        putchar('\n');
    }
    if (count < scores->classes)
        printf("These are the lowest of %d classes; --json has them all.\n", scores->classes);
}

json_t *interval_json(const pith_scores *scores) {
    if (scores->images == 0)
        return json_null();
    return json_pack("[oo]", number_json(scores->accuracy_low), number_json(scores->accuracy_high));
}

static json_t *confusion_json(const pith_scores *scores) {
    if (!scores->confusion)
        return json_null();
    json_t *rows = json_array();
    for (int label = 0; label < scores->classes; label++) {
        json_t *row = json_array();
        for (int answer = 0; answer < scores->classes; answer++)
            row = with_item(row, json_integer(scores->confusion[label * scores->classes + answer]));
        rows = with_item(rows, row);
    }
    return rows;
}

json_t *scores_json(const pith_scores *scores, const char *const *names) {
    json_t *classes = json_array(), *recall = json_array();
    for (int label = 0; label < scores->classes; label++) {
        classes = with_item(classes, text_json(names[label]));
        recall = with_item(recall, number_json(scores->recall[label]));
    }
    json_t *line = with_field(json_object(), "images", json_integer(scores->images));
    line = with_field(line, "accuracy", number_json(scores->accuracy));
    line = with_field(line, "accuracy_ci", interval_json(scores));
    line = with_field(line, "majority_accuracy", number_json(scores->majority_accuracy));
    line = with_field(line, "balanced_accuracy", number_json(scores->balanced_accuracy));
    line = with_field(line, "auroc", number_json(scores->auroc));
    line = with_field(line, "loss", number_json(scores->loss));
    line = with_field(line, "classes", classes);
    line = with_field(line, "recall", recall);
    return with_field(line, "confusion", confusion_json(scores));
}
