#include "train_output.h"

#include <math.h>
#include <string.h>

#include "console.h"
#include "scores.h"
#include "shared.h"
#include "study.h"
#include "text.h"

static int current_fold; /* 0: the model itself */
static bool headed;

static json_t *epoch_json(const pith_epoch *epoch) {
    json_t *line = with_field(json_object(), "epoch", json_integer(epoch->epoch));
    if (current_fold)
        line = with_field(line, "fold", json_integer(current_fold));
    line = with_field(line, "loss", number_json(epoch->loss));
    line = with_field(line, "val_accuracy", number_json(epoch->val_accuracy));
    line = with_field(line, "val_balanced_accuracy", number_json(epoch->val_balanced_accuracy));
    line = with_field(line, "val_loss", number_json(epoch->val_loss));
    line = with_field(line, "learning_rate", number_json(epoch->learning_rate));
    line = with_field(line, "images_per_s", number_json(epoch->images_per_s));
    line = with_field(line, "seconds", number_json(epoch->seconds));
    return with_field(line, "best", json_boolean(epoch->best));
}

static void print_cell(double value, int width, int decimals, const char *unit) {
    if (isfinite(value))
        printf(" %*.*f%s", width - 1 - (int)strlen(unit), decimals, value, unit);
    else
        printf("%*s", width, "-");
}

static void print_row(const pith_epoch *epoch) {
    result_begin();
    if (!headed)
        printf("%sepoch     loss  val loss  val accuracy  images/s     time%s\n",
               style(stdout, BOLD), style(stdout, PLAIN));
    headed = true;
    if (epoch->epoch == 0)
        fputs(" head", stdout);
    else
        printf("%5d", epoch->epoch);
    print_cell(epoch->loss, 9, 4, "");
    print_cell(epoch->val_loss, 10, 4, "");
    print_cell(100 * epoch->val_accuracy, 14, 1, "%");
    print_cell(epoch->images_per_s, 10, 1, "");
    long seconds = lround(epoch->seconds);
    printf("%6ld:%02ld", seconds / 60, seconds % 60);
    if (epoch->best && !isnan(epoch->val_accuracy))
        printf("  %sbest so far%s", style(stdout, GREEN), style(stdout, PLAIN));
    putchar('\n');
    result_end();
}

void print_epoch(void *user, const pith_epoch *epoch) {
    if (!shared.json)
        print_row(epoch);
    else if (epoch->epoch > 0) /* scripts count on a line for each of --epochs */
        print_json(epoch_json(epoch));
}

void print_fold(void *user, int fold, int folds) {
    current_fold = fold;
    headed = false;
    if (shared.json)
        return;
    result_begin();
    if (fold)
        printf("%sFold %d of %d\n", fold > 1 ? "\n" : "", fold, folds);
    else
        puts("\nThe model for new images, on all folds");
    result_end();
}

static json_t *accuracy_json(const pith_scores *scores) {
    return number_json(scores->images > 0 ? scores->accuracy : NAN);
}

static json_t *result_json(const pith_train_result *result) {
    json_t *line = with_field(json_object(), "model", text_json(training.out));
    line = with_field(line, "val_accuracy", accuracy_json(&result->val));
    const pith_scores *test = result->test.images > 0 ? &result->test : &result->cv;
    line = with_field(line, "test_accuracy", accuracy_json(test));
    line = with_field(line, "test_accuracy_ci",
                      interval_json(test->images > 0 ? test->accuracy_ci : PITH_NO_INTERVAL));
    const char *const *names = (const char *const *)result->class_names;
    line = with_field(line, "cv", scores_json(&result->cv, names));
    line = with_field(line, "test", scores_json(&result->test, names));
    line = with_explanation_scores(line, &result->explanations);
    line = with_field(line, "connection_ratio", number_json(result->connection_ratio));
    line = with_field(line, "seconds", number_json(result->seconds));
    line = with_field(line, "epochs", json_integer(result->epochs));
    line = with_field(line, "best_epoch", json_integer(result->best_epoch));
    return with_field(line, "finished", json_boolean(result->finished));
}

static void print_scores(const pith_train_result *result) {
    const pith_scores *scores = pith_train_scores(result);
    if (scores->images == 0) {
        puts("No images were held out, so the accuracy is unknown.");
        return;
    }
    print_accuracy(scores == &result->cv     ? "Cross-validation"
                   : scores == &result->test ? "Test accuracy"
                                             : "Validation accuracy",
                   scores);
    print_classes(scores, (const char *const *)result->class_names);
    print_explanation_scores(&result->explanations);
    if (scores == &result->cv && result->test.images > 0) {
        putchar('\n');
        print_accuracy("Test accuracy", &result->test);
    }
    if (scores == &result->val)
        puts("\nThese images chose the epoch, so they flatter it. --cv 5 or --test 0.2 gives a "
             "fair figure.");
}

static void print_result(const pith_train_result *result) {
    result_begin();
    if (result->best_epoch > result->epochs)
        printf("\nKept the model from within epoch %d, after ", result->best_epoch);
    else if (result->best_epoch > 0)
        printf("\nKept epoch %d of %d, after ", result->best_epoch, result->epochs);
    else
        fputs("\nKept the head fitted on frozen features, after ", stdout);
    print_duration(stdout, result->seconds);
    if (result->connection_ratio < 1)
        printf(". Connection ratio %.1f%%", 100 * result->connection_ratio);
    fputs(".\n\n", stdout);
    print_scores(result);
    fputs("\nReport:  ", stdout);
    print_text(stdout, training.out);
    printf("%sreport.html\nNext:    pith predict",
           strrchr(training.out, '\0')[-1] == '/' ? "" : "/");
    print_shell_word(stdout, training.out);
    puts(" IMAGE...");
    result_end();
}

void print_training(const pith_train_result *result) {
    if (shared.json)
        print_json(result_json(result));
    else if (result->has_model)
        print_result(result);
}
