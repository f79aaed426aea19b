/* pith train: fine-tuning a CP-ViT. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "console.h"
#include "redraw.h"
#include "scores.h"
#include "shared.h"
#include "study.h"
#include "text.h"
#include "values.h"

pith_train_options training = {.out = "run"};

static const Option RUN[] = {
    {"--out", "DIR", read_text, &training.out, "the model folder to write (default run)"},
    {"--resume", NULL, read_flag, &training.resume,
     "continue the run in DIR, with its own settings"},
    {"--overwrite", NULL, read_flag, &training.overwrite, "replace the run in DIR"},
    {"--time-limit", "TIME", read_duration, &training.time_limit,
     "stop, ready to resume, after a time such as 90s, 5m or 2h"},
    {"--cv", "K", read_count, &training.folds,
     "first cross-validate over K folds, split by patient"},
    {0},
};

static const Option DATA[] = {
    {"--val", "FRACTION|PATH", read_holdout, &training.val,
     "validation images (default: val/, or a part of the rest)"},
    {"--test", "FRACTION|PATH", read_holdout, &training.test,
     "test images (default: test/, or none)"},
    {"--limit", "N", read_large_count, &training.limit, "use at most N images of each split"},
    {"--augment", "none|light|crops|gentle", read_choice, &training.augment,
     "a light crop (default); ImageNet's; or 90% and a mirror"},
    {"--crop", "none|foreground", read_choice, &training.crop,
     "cut the empty ground off scans, in prediction too"},
    {0},
};

const OptionGroup DATA_OPTIONS = {"Data", DATA};

pith_train_options training_options(const char *data) {
    pith_train_options options = training;
    options.data = data;
    options.model = shared.model;
    options.reading = shared.reading;
    options.batch = shared.batch;
    options.scoring = scoring;
    options.checks = checks;
    options.init = init;
    return options;
}

static const Option RECIPE[] = {
    {"--recipe", "default|paper|poster", read_choice_from_0, &training.recipe,
     "ours, or every setting as CP-ViT or Hcore-Init was published"},
    {"--epochs", "N", read_count, &training.epochs,
     "passes over the images (default 5 to 10; 2 if the task is easy)"},
    {"--patience", "N", read_whole, &training.patience, "stop after N epochs without a better one"},
    {"--optimiser", "adamw|sgd", read_choice, &training.optimiser, "SGD has a momentum of 0.9"},
    {"--lr", "RATE", read_positive, &training.learning_rate, "the learning rate at its peak"},
    {"--warmup", "EPOCHS", read_optional, &training.warmup_epochs, "the time to reach that peak"},
    {"--weight-decay", "X", read_optional, &training.weight_decay, "of the matrices and filters"},
    {"--label-smoothing", "X", read_optional, &training.label_smoothing,
     "the share of each label that is spread over all classes"},
    {"--layer-decay", "X", read_optional, &training.layer_decay,
     "each block's rate, as a share of the next one's"},
    {"--clip", "NORM", read_optional, &training.clip,
     "the gradient's largest norm; 0 for no limit"},
    {"--head-only", NULL, read_flag, &training.head_only,
     "fit the head on frozen features, and stop"},
    {0},
};

const OptionGroup RECIPE_OPTIONS = {"Recipe (it sets whatever is not given)", RECIPE};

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

static void print_epoch(const pith_epoch *epoch) {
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

static void on_epoch(void *user, const pith_epoch *epoch) {
    if (!shared.json)
        print_epoch(epoch);
    else if (epoch->epoch > 0) /* scripts count on a line for each of --epochs */
        print_json(epoch_json(epoch));
}

static void on_fold(void *user, int fold, int folds) {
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

/* With all of the options, since a run that stops early enough has not stored them. */
static void print_how_to_resume(const char *why, Words line) {
    result_begin();
    fprintf(stderr, "%s; to continue: pith train --resume", why);
    for (int i = 1; i < line.count; i++)
        if (strcmp(line.list[i], "--resume") != 0 && strcmp(line.list[i], "--overwrite") != 0)
            print_shell_word(stderr, line.list[i]);
    fputc('\n', stderr);
}

static int run(Words operands, Words line) {
    char *command = command_text(line);
    training = training_options(operands.list[0]);
    training.command = command;
    training.on_epoch = on_epoch;
    training.on_fold = on_fold;
    pith_train_result result;
    pith_status status = pith_train(&training, &shared.runtime, &result);
    free(command);
    if (status == PITH_CANCELLED) {
        print_how_to_resume("pith: interrupted", line);
        return EXIT_FAILURE;
    }
    if (status != PITH_OK)
        return complain_of(status);
    if (shared.json)
        print_json(result_json(&result));
    else if (result.has_model)
        print_result(&result);
    if (!result.finished)
        print_how_to_resume("The time limit ended the run", line);
    pith_train_result_free(&result);
    return EXIT_SUCCESS;
}

const Command TRAIN = {
    .name = "train",
    .operands = "DATA",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Fine-tune a core-periphery ViT on labelled images",
    .description =
        "DATA is a folder with a folder of images for each class, with or without train/, val/\n"
        "and test/ above those; a table of files, labels and perhaps patients; or a folder of\n"
        "MNIST's or CIFAR's binary files. The epoch that does best on the validation images is\n"
        "kept, and scored once on the test images. Without --from or --arch the run starts "
        "from\n" PITH_DEFAULT_CHECKPOINT ".\n",
    .examples = "  pith train photos/ --out run\n"
                "  pith train labels.csv --images dicom/ --crop foreground --size 448x224\n"
                "  pith train scans/ --test 0.2 --graph 100,50 --epochs 10 --time-limit 30m\n"
                "  pith train scans/ --cv 5 --truth masks/\n"
                "  pith train cifar-10/ --arch lenet --recipe poster --init hcore\n"
                "  pith train scans/ --resume\n",
    .groups = {&(const OptionGroup){"Run", RUN}, &DATA_OPTIONS, &READING_OPTIONS, &SCORING_OPTIONS,
               &CHECK_OPTIONS, &SOURCE_OPTIONS, &RECIPE_OPTIONS, &INIT_OPTIONS, &REDRAW_OPTIONS,
               &WIRING_OPTIONS, &GENERAL_OPTIONS},
    .spreads = true,
    .run = run,
};
