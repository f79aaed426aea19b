/* What the commands below `pith graph` share. */
#ifndef PITH_CLI_GRAPH_H
#define PITH_CLI_GRAPH_H

#include "json.h"
#include "shared.h"

extern const Command GRAPH_GENERATE, GRAPH_MEASURE, GRAPH_DETECT, GRAPH_CORES, GRAPH_DRAW,
    GRAPH_CORRELATE, GRAPH_SURVEY;

extern const OptionGroup GRAPH_FILE_OPTIONS;

/* Reads the graph, calls `use` and frees it. Returns the exit status. */
int with_graph(const char *path, int (*use)(pith_graph *graph));

/* Complains if `out`, which may be NULL, is one of the inputs. Returns the exit status. */
int check_output(const char *out, Words inputs);

/* Adds `nodes`, `edges` and `core_size`. */
json_t *with_sizes(json_t *line, const pith_graph *graph);

/* Adds `i_cc`, `i_cp`, `i_pp` and `connection_ratio`, each with `suffix`. */
json_t *with_measures(json_t *line, const pith_graph_measures *measures, const char *suffix);

/* Prints "34 nodes, 78 edges", and the size of a known core. */
void print_sizes(const pith_graph *graph);

/* Measures the graph and prints that, for people or as JSON. */
pith_status report_measures(pith_graph *graph, int patches);

/* A row of a table of summaries, and the table's heading; or a line of JSON, and nothing. */
void print_summary_heading(void);
void print_summary(const char *name, const pith_graph_summary *summary);

/* The columns that the longest name takes, or that "node" does. */
int name_columns(const char *const *names, int count);

#endif
