/* A sweep's rounds (successive halving: Jamieson and Talwalkar, 2016), and what they cost. */
#include <math.h>
#include <stdlib.h>

#include "api/sweep.h"
#include "pith/bench.h"
#include "train/recipe.h"

static int full_epochs(const Sweep *sweep, int variant) {
    const pith_train_options *options = &sweep->variants[variant].options;
    return options->head_only
               ? 0
               : recipe_length(options, sweep->dataset.parts[PART_TRAIN].count, NULL).epochs;
}

static int epochs_of(const Sweep *sweep, int variant, double share) {
    int epochs = full_epochs(sweep, variant);
    return epochs ? MAX((int)lround(share * epochs), 1) : 0;
}

static double pretraining_of(const Sweep *sweep, int variant, double share) {
    const double given = sweep->options->variants[variant].options.init.pretrain.value;
    return fmin(ceil(share * given), epochs_of(sweep, variant, share) - 1);
}

/* Whether so short a round would lose a redraw, or make two values of --pretrain the same. */
static bool blurs_redraws(const Sweep *sweep, double share) {
    const pith_variant *variants = sweep->options->variants;
    for (int a = 0; a < sweep->options->variant_count; a++) {
        if (sweep->variants[a].options.init.method != PITH_INIT_HCORE)
            continue;
        if (epochs_of(sweep, a, share) < 2)
            return true;
        for (int b = 0; b < sweep->options->variant_count; b++)
            if (variants[a].options.init.pretrain.value > variants[b].options.init.pretrain.value &&
                pretraining_of(sweep, a, share) == pretraining_of(sweep, b, share))
                return true;
    }
    return false;
}

/* The baselines stay in every round, beside the best third of the others. */
void sweep_lay_out_rounds(Sweep *sweep) {
    int baselines = sweep->options->grid ? sweep->options->variant_count : 1;
    int others = sweep->count - baselines, rounds = 1, id = 0;
    for (int cut = KEPT_ONE_IN;
         sweep->options->halving && rounds < MOST_ROUNDS && cut <= others &&
         cut <= 2 * full_epochs(sweep, 0) && !blurs_redraws(sweep, 1.0 / cut);
         cut *= KEPT_ONE_IN)
        rounds++;
    sweep->round_count = rounds;
    for (int round = 0; round < rounds; round++, others = CEIL_DIV(others, KEPT_ONE_IN)) {
        int settings = baselines + others,
            count = settings * (round + 1 == rounds ? sweep->seeds : 1);
        sweep->rounds[round] =
            (Round){settings, count, id, .share = pow(KEPT_ONE_IN, round + 1 - rounds)};
        id += count;
    }
}

pith_train_options sweep_run_options(const Sweep *sweep, int setting, double share) {
    const pith_sweep_setting *own = &sweep->settings[setting];
    pith_train_options options = sweep->options->variants[own->variant].options;
    pith_wiring_options *wiring = &options.model.wiring;
    if (sweep->options->grid) {
        wiring->graph = own->nodes ? PITH_GRAPH_CORE_PERIPHERY : PITH_GRAPH_DENSE;
        wiring->nodes = own->nodes;
        wiring->core = own->core;
    }
    if (share < 1 && !options.head_only) {
        options.epochs = epochs_of(sweep, own->variant, share);
        options.warmup_epochs.value *= share;
        if (options.init.pretrain.value > 0)
            options.init.pretrain.value = pretraining_of(sweep, own->variant, share);
    }
    options.command = sweep->options->command;
    options.on_epoch = NULL;
    return options;
}

static int compare_trials(const void *left, const void *right) {
    const Trial *a = left, *b = right;
    return is_better_run(&a->record, &b->record)   ? -1
           : is_better_run(&b->record, &a->record) ? 1
                                                   : a->setting - b->setting;
}

static pith_status choose_survivors(Sweep *sweep, int round, bool *survives) {
    int chosen = 0, wanted = sweep->rounds[round].settings;
    for (int setting = 0; setting < sweep->count; setting++)
        chosen += survives[setting] = round == 0 || sweep->settings[setting].baseline == setting;
    if (round == 0)
        return PITH_OK;
    const Round *before = &sweep->rounds[round - 1];
    Trial *ranked;
    TRY_NEW(&sweep->arena, ranked, before->count);
    memcpy(ranked, before->trials, (size_t)before->count * sizeof *ranked);
    qsort(ranked, (size_t)before->count, sizeof *ranked, compare_trials);
    for (; chosen < wanted; ranked++) {
        chosen += !survives[ranked->setting];
        survives[ranked->setting] = true;
    }
    return PITH_OK;
}

pith_status sweep_begin_round(Sweep *sweep, int round) {
    Round *own = &sweep->rounds[round];
    bool *survives;
    TRY_NEW(&sweep->arena, survives, sweep->count);
    TRY(choose_survivors(sweep, round, survives));
    TRY_NEW(&sweep->arena, own->trials, own->count);
    Trial *trial = own->trials;
    for (int seed = 0; seed < own->count / own->settings; seed++) {
        for (int index = 0; index < sweep->count; index++) {
            const pith_sweep_setting *setting = &sweep->settings[index];
            if (survives[index])
                *trial++ = (Trial){index, .record = {setting->name, setting->nodes, setting->core,
                                                     sweep->runtime.seed + (uint64_t)seed,
                                                     round + 1, .test_accuracy = NAN,
                                                     .connection_ratio = NAN, .seconds = NAN}};
        }
    }
    return PITH_OK;
}

/* A forward pass costs about a third of a training step. */
static void add_run(const Sweep *sweep, int variant, double share, pith_sweep_plan *plan,
                    double *images) {
    int epochs = epochs_of(sweep, variant, share);
    double train = (double)plan->train_images, val = (double)plan->val_images;
    plan->epochs_left += epochs;
    *images += epochs * (train + val / 3);
    *images += recipe_fits_head(&sweep->variants[variant].options) ? (train + val) / 3 : 0;
}

pith_status sweep_cost(Sweep *sweep, bool timed, pith_sweep_plan *plan) {
    const Samples *parts = sweep->dataset.parts;
    *plan = (pith_sweep_plan){sweep->count,
                              sweep->round_count,
                              .seconds_left = NAN,
                              .train_images = parts[PART_TRAIN].count,
                              .val_images = parts[PART_VAL].count,
                              .test_images = parts[PART_TEST].count};
    double images = 0;
    for (const Round *round = sweep->rounds; round <= last_round(sweep); round++) {
        plan->runs += round->count;
        for (int i = 0; i < round->count; i++) {
            if (round->trials && round->trials[i].done)
                continue;
            plan->runs_left++;
            add_run(sweep, round->trials ? sweep->settings[round->trials[i].setting].variant : 0,
                    round->share, plan, &images);
        }
    }
    if (!timed || plan->runs_left == 0)
        return PITH_OK;
    add_run(sweep, 0, 1, plan, &images);
    const pith_train_options *first = &sweep->variants[0].options;
    pith_bench_options steps = {true, first->model, (int)MIN(first->batch, plan->train_images), 2,
                                .classes = sweep->dataset.classes};
    pith_bench_result timing;
    pith_status status = pith_bench(&steps, &sweep->runtime, &timing);
    if (status != PITH_OK) /* the runs may do without an estimate */
        return status == PITH_CANCELLED ? status : PITH_OK;
    plan->seconds_left = images / timing.images_per_s;
    pith_bench_result_free(&timing);
    return PITH_OK;
}
