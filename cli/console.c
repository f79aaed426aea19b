#include "console.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "progress.h"
#include "text.h"

static atomic_llong signalled_at; /* in milliseconds; 0 before any signal */
static int write_error;

/* The first signal asks the job to stop, and the second kills. One that arrives twice at once, as
 * `timeout` sends it, counts as one. */
static void on_signal(int number) {
    long long now = clock_milliseconds(), first = 0; // NOLINT(bugprone-signal-handler): it is safe
    if (atomic_compare_exchange_strong(&signalled_at, &first, now) || now - first < 50)
        return;
    signal(number, SIG_DFL);
    raise(number);
}

static bool on_progress(void *user, const pith_progress *progress) {
    progress_show(progress);
    return signalled_at == 0;
}

static void on_notice(void *user, const char *line) {
    progress_hide();
    fputs(style(stderr, FAINT), stderr);
    print_text(stderr, line);
    fprintf(stderr, "%s\n", style(stderr, PLAIN));
}

pith_monitor console_open(void) {
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        setlocale(LC_CTYPE, "UTF-8"); /* its name on macOS */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* a file past the size limit is then a write that fails */
    return (pith_monitor){.progress = on_progress, .notice = on_notice};
}

int console_close(int status) {
    result_begin();
    result_end();
    if (write_error == 0)
        return status;
    return complain(EXIT_FAILURE, "standard output: cannot write: %s", strerror(write_error));
}

void result_begin(void) {
    progress_hide();
}

void result_end(void) {
    if (fflush(stdout) != 0 || ferror(stdout))
        result_lost();
}

void result_lost(void) {
    if (write_error == 0)
        write_error = errno ? errno : EIO;
}

int complain(int status, const char *format, ...) {
    char line[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    progress_hide();
    fprintf(stderr, "%spith:%s ", style(stderr, RED), style(stderr, PLAIN));
    print_text(stderr, line);
    fputc('\n', stderr);
    return status;
}

int complain_of(pith_status status) {
    int exit_status = status == PITH_BAD_OPTION ? EXIT_USAGE : EXIT_FAILURE;
    return complain(exit_status, "%s", pith_error_message());
}

int exit_status_of(pith_status status) {
    return status == PITH_OK ? EXIT_SUCCESS : complain_of(status);
}

int complain_of_memory(void) {
    return complain(EXIT_FAILURE, "out of memory; close other programs");
}

const char *style(FILE *stream, Style wanted) {
    static const char *const CODES[] = {[PLAIN] = "\033[0m",
                                        [BOLD] = "\033[1m",
                                        [FAINT] = "\033[2m",
                                        [RED] = "\033[1;31m",
                                        [GREEN] = "\033[32m"};
    const char *no_color = getenv("NO_COLOR");
    return (no_color && *no_color) || !is_terminal(stream) ? "" : CODES[wanted];
}
