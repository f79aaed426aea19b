#include "progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "text.h"

enum { BAR_COLUMNS = 20, LINE_BYTES = 160 };

/* In milliseconds. A job that is over before the first line shows no progress at all. */
enum { FIRST_BAR = 200, NEXT_BAR = 100, FIRST_LINE = 2000, NEXT_LINE = 15000 };

/* Where the rate is measured from. */
static struct {
    char name[32];
    int epoch;
    int64_t first_done, last_done;
    long long began;
} stage;

static long long next_draw; /* 0 before the first report */
static int drawn_columns;

long long clock_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

bool is_terminal(FILE *stream) {
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static void follow_stage(const pith_progress *progress, long long now) {
    if (strncmp(stage.name, progress->stage, sizeof stage.name - 1) != 0 ||
        stage.epoch != progress->epoch || progress->done < stage.last_done) {
        snprintf(stage.name, sizeof stage.name, "%s", progress->stage);
        stage.epoch = progress->epoch;
        stage.first_done = progress->done;
        stage.began = now;
    }
    stage.last_done = progress->done;
}

/* While training, the epochs to come count too. */
static double work_left(const pith_progress *progress) {
    bool training = strcmp(progress->stage, "training") == 0;
    int64_t rounds = 1 + (training ? progress->epochs - progress->epoch : 0);
    return (double)(rounds * progress->total - progress->done);
}

static void describe(FILE *line, const pith_progress *progress, bool bar, double seconds) {
    bool bytes = strcmp(progress->unit, "bytes") == 0;
    double scale = bytes ? 1e-6 : 1, done = (double)progress->done, total = (double)progress->total;
    if (progress->epoch > 0)
        fprintf(line, "epoch %d/%d ", progress->epoch, progress->epochs);
    fprintf(line, "%s ", progress->stage);
    if (bar && total > 0) {
        fputc('[', line);
        for (int column = 0; column < BAR_COLUMNS; column++)
            fputc(column + 1 <= done / total * BAR_COLUMNS ? '#' : '-', line);
        fputs("] ", line);
    }
    fprintf(line, "%.0f", done * scale);
    if (total > 0)
        fprintf(line, "/%.0f", total * scale);
    if (progress->done == stage.first_done || seconds <= 0)
        return;
    double rate = (done - (double)stage.first_done) / seconds;
    fprintf(line, ", %.1f %s/s", rate * scale, bytes ? "MB" : progress->unit);
    if (total > 0) {
        fputs(", ", line);
        print_duration(line, fmax(work_left(progress), 0) / rate);
        fputs(" left", line);
    }
}

static int terminal_columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

static int format_line(char *text, const pith_progress *progress, bool bar, long long now) {
    FILE *line = fmemopen(text, LINE_BYTES, "w");
    if (line) {
        describe(line, progress, bar, (double)(now - stage.began) / 1000);
        fclose(line);
    }
    return (int)strlen(text);
}

/* A line that wraps could not be drawn over, so in a narrow window the bar goes first. */
static void draw_bar(const pith_progress *progress, long long now) {
    char text[LINE_BYTES] = "";
    int room = terminal_columns() - 1, columns = format_line(text, progress, true, now);
    if (columns > room)
        columns = format_line(text, progress, false, now);
    drawn_columns = MIN(MAX(columns, drawn_columns), room);
    fprintf(stderr, "\r%-*.*s", drawn_columns, room, text);
    fflush(stderr);
}

void progress_show(const pith_progress *progress) {
    long long now = clock_milliseconds();
    follow_stage(progress, now);
    if (next_draw == 0)
        next_draw = now + (is_terminal(stderr) ? FIRST_BAR : FIRST_LINE);
    if (now < next_draw)
        return;
    if (is_terminal(stderr)) {
        draw_bar(progress, now);
        next_draw = now + NEXT_BAR;
    } else if (progress->done > stage.first_done) {
        char text[LINE_BYTES] = "";
        format_line(text, progress, false, now);
        fprintf(stderr, "%s\n", text);
        next_draw = now + NEXT_LINE;
    }
}

void progress_hide(void) {
    if (drawn_columns > 0)
        fprintf(stderr, "\r%*s\r", drawn_columns, "");
    fflush(stderr);
    drawn_columns = 0;
}
