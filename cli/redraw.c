#include "redraw.h"

#include <stddef.h>

#include "values.h"

pith_init_options init;

static const Option INIT[] = {
    {"--init", "he|glorot|hcore", read_choice, &init.method,
     "how a new network's layers are drawn"},
    {"--pretrain", "EPOCHS", read_optional_whole, &init.pretrain,
     "hcore redraws after so many of --epochs (default up to 10)"},
    {"--discard-weights", NULL, read_flag, &init.discard_weights,
     "let --init replace the trained weights of --from"},
    {0},
};

static const Option REDRAW[] = {
    {"--scope", "all|convolutions|dense", read_choice_from_0, &init.redraw.scope,
     "which layers are redrawn (default all)"},
    {"--variance", "poster|he", read_choice_from_0, &init.redraw.variance,
     "of a dense layer: 2/outputs^2 (default), or 2/inputs"},
    {"--control", "none|equal-cores|zero-means", read_choice_from_0, &init.redraw.control,
     "leave out a part of the method, to see what it is worth"},
    {0},
};

const OptionGroup INIT_OPTIONS = {"First weights", INIT};
const OptionGroup REDRAW_OPTIONS = {"Hcore-Init's redraw", REDRAW};
