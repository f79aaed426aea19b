#include "scores.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "console.h"
#include "text.h"

enum { MOST_IN_MATRIX = 12, MOST_LISTED = 30, WIDEST_NAME = 32 };

void print_interval(pith_interval interval, bool percent) {
    if (!isnan(interval.low))
        printf(percent ? "  (%.1f to %.1f)" : "  (%.3f to %.3f)",
               (percent ? 100 : 1) * interval.low, (percent ? 100 : 1) * interval.high);
}

void print_figure(const char *name, double value, pith_interval interval, bool percent) {
    if (isnan(value))
        return;
    printf("  %-18s ", name);
    printf(percent ? "%5.1f%%" : "%6.3f", percent ? 100 * value : value);
    print_interval(interval, percent);
    putchar('\n');
}

void print_accuracy(const char *title, const pith_scores *scores) {
    printf("%s%-20s %5.1f%%%s  (95%% interval %.1f to %.1f, %" PRId64 " image%s",
           style(stdout, BOLD), title, 100 * scores->accuracy, style(stdout, PLAIN),
           100 * scores->accuracy_ci.low, 100 * scores->accuracy_ci.high, scores->images,
           scores->images == 1 ? "" : "s");
    if (scores->patients)
        printf(" of %" PRId64 " patient%s%s", scores->patients, scores->patients == 1 ? "" : "s",
               scores->by_patient ? ", scored by patient" : "");
    puts(")");
    print_figure("majority baseline", scores->majority_accuracy, PITH_NO_INTERVAL, true);
    print_figure("balanced accuracy", scores->balanced_accuracy, scores->balanced_accuracy_ci,
                 true);
    print_figure("AUROC", scores->auroc, scores->auroc_ci, false);
    print_figure("calibration error", scores->calibration_error, scores->calibration_error_ci,
                 true);
}

/* The class that follows `previous` (-1 at first) by rising sensitivity; -1 after the last. */
static int next_lowest(const pith_scores *scores, int previous) {
    double before = previous < 0 ? -1 : scores->per_class[previous].sensitivity, least = INFINITY;
    int next = -1;
    for (int label = 0; label < scores->classes; label++) {
        double own = scores->per_class[label].sensitivity;
        if ((own > before || (own == before && label > previous)) && own < least) {
            next = label;
            least = own;
        }
    }
    return next;
}

/* Returns how many classes to show: all, in order, or those of lowest sensitivity. */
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

static void print_share(double share) {
    if (isnan(share))
        printf("%13s", "-");
    else
        printf("%12.1f%%", 100 * share);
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
        printf("\n%*s  answered as", width + 33, "");
    printf("\n%s       %-*s  sensitivity  specificity", style(stdout, BOLD), width, "class");
    for (int answer = 0; matrix && answer < scores->classes; answer++)
        printf("%*d", cell, answer);
    printf("%s\n", style(stdout, PLAIN));
    for (int row = 0; row < count; row++) {
        int label = shown[row];
        printf("%5d  ", label);
        print_padded(stdout, names[label], width);
        print_share(scores->per_class[label].sensitivity);
        print_share(scores->per_class[label].specificity);
        if (matrix)
            print_confusions(scores, label, cell);
        putchar('\n');
    }
    if (count < scores->classes)
        printf("These are the lowest of %d classes; --json has them all.\n", scores->classes);
}

json_t *interval_json(pith_interval interval) {
    return isnan(interval.low) ? json_null() : json_pack("[ff]", interval.low, interval.high);
}

json_t *with_estimate(json_t *object, const char *name, double value, pith_interval interval) {
    char interval_name[64];
    snprintf(interval_name, sizeof interval_name, "%s_ci", name);
    object = with_field(object, name, number_json(value));
    return with_field(object, interval_name, interval_json(interval));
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

static json_t *class_json(const pith_class_scores *scores) {
    json_t *object = with_field(json_object(), "count", json_integer(scores->count));
    object = with_estimate(object, "sensitivity", scores->sensitivity, scores->sensitivity_ci);
    object = with_estimate(object, "specificity", scores->specificity, scores->specificity_ci);
    return with_estimate(object, "auroc", scores->auroc, scores->auroc_ci);
}

json_t *scores_json(const pith_scores *scores, const char *const *names) {
    if (scores->images == 0)
        return json_null();
    json_t *classes = json_array(), *per_class = json_array();
    for (int label = 0; label < scores->classes; label++) {
        classes = with_item(classes, text_json(names[label]));
        per_class = with_item(per_class, class_json(&scores->per_class[label]));
    }
    json_t *line = with_field(json_object(), "images", json_integer(scores->images));
    line = with_field(line, "patients",
                      scores->patients ? json_integer(scores->patients) : json_null());
    line = with_field(line, "by", json_string(scores->by_patient ? "patient" : "image"));
    line = with_estimate(line, "accuracy", scores->accuracy, scores->accuracy_ci);
    line = with_field(line, "majority_accuracy", number_json(scores->majority_accuracy));
    line = with_estimate(line, "balanced_accuracy", scores->balanced_accuracy,
                         scores->balanced_accuracy_ci);
    line = with_estimate(line, "auroc", scores->auroc, scores->auroc_ci);
    line = with_estimate(line, "calibration_error", scores->calibration_error,
                         scores->calibration_error_ci);
    line = with_field(line, "brier", number_json(scores->brier));
    line = with_field(line, "loss", number_json(scores->loss));
    line = with_field(line, "classes", classes);
    line = with_field(line, "per_class", per_class);
    return with_field(line, "confusion", confusion_json(scores));
}
