#include "redraw.h"

#include <stddef.h>

#include "values.h"

pith_redraw_options redraw;

static const Option REDRAW[] = {
    {"--scope", "all|convolutions|dense", read_choice_from_0, &redraw.scope,
     "which layers are redrawn (default all)"},
    {"--variance", "poster|he", read_choice_from_0, &redraw.variance,
     "of a dense layer: 2/outputs^2 (default), or 2/inputs"},
    {"--control", "none|equal-cores|zero-means", read_choice_from_0, &redraw.control,
     "leave out a part of the method, to see what it is worth"},
    {0},
};

const OptionGroup REDRAW_OPTIONS = {"Hcore-Init's redraw", REDRAW};
