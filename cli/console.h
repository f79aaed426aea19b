/* Results go to standard output, and everything else to standard error. */
#ifndef PITH_CLI_CONSOLE_H
#define PITH_CLI_CONSOLE_H

#include <stdio.h>

#include "pith/pith.h"

enum { EXIT_USAGE = 2 };

/* Call once, first. The monitor shows progress and notices, and cancels after a signal. */
pith_monitor console_open(void);

/* The exit status: `status`, or a failure if some result could not be written. */
int console_close(int status);

/* Around each result that is printed while a job runs. */
void result_begin(void);
void result_end(void);

/* Marks a result as lost, for the reason in errno. */
void result_lost(void);

/* Prints one line that is safe whatever the arguments hold, and returns `status`. */
int complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints the library's message, and returns the exit status that goes with `status`. */
int complain_of(pith_status status);

/* The same, if `status` is a failure. */
int exit_status_of(pith_status status);

int complain_of_memory(void);

typedef enum { PLAIN, BOLD, FAINT, RED, GREEN } Style;

/* The escape sequence; empty where `stream` is not a terminal, or NO_COLOR is set. */
const char *style(FILE *stream, Style wanted);

#endif
