/* Readers of options' values, each with the type of its target. All of the text must be used. */
#ifndef PITH_CLI_VALUES_H
#define PITH_CLI_VALUES_H

#include "command.h"

enum { MOST_LISTED = 100 };

typedef struct {
    double values[MOST_LISTED];
    int count;
} NumberList;

typedef struct {
    const char *items[MOST_LISTED];
    int count;
} TextList;

Reader read_flag;            /* bool */
Reader read_text;            /* const char * */
Reader read_texts;           /* TextList, which each use of the option adds to */
Reader read_shard;           /* pith_sweep_options, from "I/N" */
Reader read_count;           /* int, from 1 */
Reader read_whole;           /* int, from 0 */
Reader read_large_count;     /* int64_t, from 1 */
Reader read_seed;            /* uint64_t */
Reader read_positive;        /* double */
Reader read_duration;        /* double, in seconds, from "90", "90s", "5m" or "1.5h" */
Reader read_optional;        /* pith_optional, from 0 */
Reader read_optional_signed; /* pith_optional */
Reader read_numbers;         /* NumberList, from "1,1.5,2" */
Reader read_shares;          /* the same, each above 0 and at most 1 */
Reader read_optional_whole;  /* pith_optional */
Reader read_holdout;         /* pith_holdout, from a fraction or a path */
Reader read_size;            /* pith_model_options, from "N" or "HxW" */
Reader read_graph;           /* pith_wiring_options, from "N,M", "dense" or a file's name */
Reader read_wiring;          /* pith_wiring_options, from "CC,CP,PP" */

/* An enum whose constants, from 1, are in the order of the option's value: "exclude|multiply". */
Reader read_choice;

/* The same for an enum whose first constant is a choice too, and not "the default". */
Reader read_choice_from_0;

#endif
