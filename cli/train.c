/* pith train: fine-tuning a CP-ViT. */
#include <stdlib.h>
#include <string.h>

#include "console.h"
#include "redraw.h"
#include "shared.h"
#include "study.h"
#include "text.h"
#include "train_output.h"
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
    training.on_epoch = print_epoch;
    training.on_fold = print_fold;
    pith_train_result result;
    pith_status status = pith_train(&training, &shared.runtime, &result);
    free(command);
    if (status == PITH_CANCELLED) {
        print_how_to_resume("pith: interrupted", line);
        return EXIT_FAILURE;
    }
    if (status != PITH_OK)
        return complain_of(status);
    print_training(&result);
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
