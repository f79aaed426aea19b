/* The confusion matrix: with its counts for few classes, and as a picture for many. */
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "report/colour.h"
#include "report/sections.h"
#include "report/svg.h"

enum {
    MOST_WITH_COUNTS = 12,
    MOST_IN_PICTURE = 250, /* squares a side; more classes share them */
    MOST_LISTED = 12,      /* of the commonest mistakes */
    LONGEST_NAME = 14,     /* in letters */
    MARGIN = 120,          /* for the names, in pixels */
    SIDE = 296,
};

static int64_t confused(const pith_scores *scores, int label, int answer) {
    return scores->confusion[label * scores->classes + answer];
}

/* The root keeps a rare mistake visible. */
static double shade(int64_t count, int64_t images) {
    return count > 0 ? sqrt((double)count / (double)images) : 0;
}

typedef struct {
    const pith_scores *scores;
    const char *const *names;
} Matrix;

/* Cut after a whole letter of UTF-8. */
static void write_name(Page *page, const char *name) {
    char start[4 * LONGEST_NAME + 1] = "";
    size_t bytes = 0;
    for (int letters = 0; name[bytes] && bytes + 1 < sizeof start; bytes++)
        if ((name[bytes] & 0xC0) != 0x80 && letters++ == LONGEST_NAME)
            break;
    page_text(page, memcpy(start, name, bytes));
    page_print(page, "%s</text>\n", name[bytes] ? "&#8230;" : "");
}

static void draw_counts(Page *page, const void *subject) {
    const Matrix *matrix = subject;
    const pith_scores *scores = matrix->scores;
    double cell = (double)SIDE / scores->classes;
    for (int label = 0; label < scores->classes; label++) {
        double middle = (label + 0.5) * cell;
        page_print(page, "<text x='%d' y='%.1f' text-anchor='end'>", MARGIN - 6, middle + 4);
        write_name(page, matrix->names[label]);
        page_print(page, "<text transform='translate(%.1f %d) rotate(-35)' text-anchor='end'>",
                   MARGIN + middle + 4, SIDE + 14);
        write_name(page, matrix->names[label]);
        for (int answer = 0; answer < scores->classes; answer++) {
            int64_t count = confused(scores, label, answer);
            page_print(page,
                       "<rect class='filled rule %s' x='%.1f' y='%.1f' width='%.1f' height='%.1f' "
                       "fill-opacity='%.2f'/>",
                       answer == label ? "blue" : "orange", MARGIN + answer * cell, label * cell,
                       cell, cell, 0.6 * shade(count, scores->per_class[label].count));
            page_print(page,
                       "<text class='ink' x='%.1f' y='%.1f' text-anchor='middle' "
                       "style='font-size:%.0fpx'>%lld</text>\n",
                       MARGIN + (answer + 0.5) * cell, middle + 4, fmin(16, cell / 2.5),
                       (long long)count);
        }
    }
    page_print(
        page,
        "<text transform='translate(13 %d) rotate(-90)' text-anchor='middle'>True class</text>"
        "<text x='%d' y='%d' text-anchor='middle'>The model's answer</text>\n",
        SIDE / 2, MARGIN + SIDE / 2, SIDE + 92);
}

static pith_status write_matrix_picture(Page *page, const pith_scores *scores) {
    int classes = scores->classes, side = MIN(classes, MOST_IN_PICTURE);
    Image image;
    TRY(page_blank_image(page, side, side, &image));
    for (int label = 0; label < classes; label++) {
        int64_t images = scores->per_class[label].count;
        for (int answer = 0; answer < classes; answer++) {
            int square = label * side / classes * side + answer * side / classes;
            tint(image.pixels + 3 * square, answer == label ? BLUE : ORANGE,
                 shade(confused(scores, label, answer), images));
        }
    }
    page_print(page, "<figure>");
    page_cells(page, &image, "The confusion matrix");
    page_print(page,
               "<figcaption>A row is a true class, and a column the model's answer: <b "
               "class='blue'>right</b> or <b class='orange'>wrong</b>.</figcaption></figure>");
    return PITH_OK;
}

/* The cell off the diagonal that follows `previous` (-1 at first) by falling count, or -1. */
static int next_mistake(const pith_scores *scores, int previous) {
    const int64_t *counts = scores->confusion;
    int next = -1;
    for (int cell = 0; cell < scores->classes * scores->classes; cell++) {
        if (counts[cell] <= (next < 0 ? 0 : counts[next]) || cell % (scores->classes + 1) == 0)
            continue;
        if (previous < 0 || counts[cell] < counts[previous] ||
            (counts[cell] == counts[previous] && cell > previous))
            next = cell;
    }
    return next;
}

static void write_mistakes(Page *page, const pith_scores *scores, const char *const *names) {
    int cell = next_mistake(scores, -1);
    if (cell < 0)
        return;
    page_print(page, "<table><caption>The commonest mistakes.</caption><tr><th>Class</th>"
                     "<th>Taken for</th><th class='number'>Count</th></tr>\n");
    for (int row = 0; row < MOST_LISTED && cell >= 0; row++, cell = next_mistake(scores, cell)) {
        page_print(page, "<tr><td>");
        page_text(page, names[cell / scores->classes]);
        page_print(page, "</td><td>");
        page_text(page, names[cell % scores->classes]);
        page_print(page, "</td><td class='number'>");
        page_count(page, scores->confusion[cell]);
        page_print(page, "</td></tr>\n");
    }
    page_print(page, "</table>\n");
}

pith_status figures_of_confusion(Page *page, const pith_scores *scores, const char *const *names) {
    if (!scores->confusion)
        return PITH_OK;
    if (scores->classes > MOST_WITH_COUNTS) {
        TRY(write_matrix_picture(page, scores));
        write_mistakes(page, scores, names);
        return PITH_OK;
    }
    page_print(page, "<figure>");
    svg_figure(page, &(Svg){"confusion", "The confusion matrix", MARGIN + SIDE + 4, SIDE + 98,
                            draw_counts, &(Matrix){scores, names}});
    page_print(page, "<figcaption>How each class was answered: <b class='blue'>right</b> or "
                     "<b class='orange'>wrong</b>.</figcaption></figure>\n");
    return PITH_OK;
}
