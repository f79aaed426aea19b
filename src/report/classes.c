/* Where the mistakes are: each class's recall, and the confusion matrix. */
#include <math.h>

#include "base/numbers.h"
#include "base/rank.h"
#include "report/colour.h"
#include "report/sections.h"

enum {
    MOST_IN_TABLE = 20,    /* classes; more make the matrix a picture */
    MOST_IN_PICTURE = 250, /* squares a side; more classes share them */
    MOST_LISTED = 12,      /* of the lowest recalls, and of the commonest mistakes */
};

static int64_t confused(const pith_scores *scores, int label, int answer) {
    return scores->confusion[label * scores->classes + answer];
}

static int64_t images_of(const pith_scores *scores, int label) {
    int64_t images = 0;
    for (int answer = 0; answer < scores->classes; answer++)
        images += confused(scores, label, answer);
    return images;
}

static void list_recalls(Page *page, const pith_scores *scores, const char *const *names,
                         const int *labels, int count) {
    page_print(page,
               "<table class='list'><tr><th>Class</th><td class='number'>%s</td>"
               "<td class='number'>Recall</td><td></td></tr>\n",
               scores->confusion ? "Images" : "");
    for (int row = 0; row < count; row++) {
        double recall = 100 * scores->per_class[labels[row]].sensitivity;
        page_print(page, "<tr><td>");
        page_text(page, names[labels[row]]);
        page_print(page, "</td><td class='number'>");
        if (scores->confusion)
            page_count(page, images_of(scores, labels[row]));
        page_print(page, "</td><td class='number'>%.1f%%</td>", recall);
        page_print(page, "<td class='bar'><i style='width:%.0f%%'></i></td></tr>\n", recall);
    }
    page_print(page, "</table>\n");
}

static pith_status write_recalls(Page *page, const pith_scores *scores, const char *const *names) {
    float *misses;
    int *order, present = 0;
    TRY_NEW(&page->arena, misses, scores->classes);
    TRY_NEW(&page->arena, order, scores->classes);
    for (int label = 0; label < scores->classes; label++) {
        misses[label] = (float)(1 - scores->per_class[label].sensitivity);
        present += !isnan(misses[label]);
    }
    rank_descending(misses, scores->classes, order);
    int listed = present <= MOST_IN_TABLE ? present : MOST_LISTED;
    list_recalls(page, scores, names, order, listed);
    if (listed < present) {
        page_print(page, "<details><summary>The other %d classes</summary>\n", present - listed);
        list_recalls(page, scores, names, order + listed, present - listed);
        page_print(page, "</details>\n");
    }
    if (present < scores->classes)
        page_print(page, "<p><small>Classes without images here: %d.</small></p>\n",
                   scores->classes - present);
    return PITH_OK;
}

/* The root keeps a rare mistake visible. */
static double shade(int64_t count, int64_t images) {
    return count > 0 ? sqrt((double)count / (double)images) : 0;
}

static void write_matrix_table(Page *page, const pith_scores *scores, const char *const *names) {
    page_print(page, "<div class='wide'><table class='matrix'><thead><tr><th></th>");
    for (int answer = 0; answer < scores->classes; answer++)
        page_print(page, "<th>%d</th>", answer);
    page_print(page, "</tr></thead><tbody>\n");
    for (int label = 0; label < scores->classes; label++) {
        int64_t images = images_of(scores, label);
        page_print(page, "<tr><th><small>%d</small> ", label);
        page_text(page, names[label]);
        page_print(page, "</th>");
        for (int answer = 0; answer < scores->classes; answer++) {
            int64_t count = confused(scores, label, answer);
            Colour colour = answer == label ? BLUE : ORANGE;
            page_print(page, "<td style='background:rgba(%d,%d,%d,%.2f)'>", colour.red,
                       colour.green, colour.blue, 0.6 * shade(count, images));
            page_count(page, count);
            page_print(page, "</td>");
        }
        page_print(page, "</tr>\n");
    }
    page_print(page, "</tbody></table></div>\n"
                     "<small>A row is a true class, and a column the model's answer.</small>\n");
}

static pith_status write_matrix_picture(Page *page, const pith_scores *scores) {
    int classes = scores->classes, side = MIN(classes, MOST_IN_PICTURE);
    Image image;
    TRY(page_blank_image(page, side, side, &image));
    for (int label = 0; label < classes; label++) {
        int64_t images = images_of(scores, label);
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
                     "<th>Taken for</th><th class='number'>Images</th></tr>\n");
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

pith_status section_classes(Page *page, const pith_scores *scores, const char *const *names,
                            const char *split) {
    if (scores->images == 0)
        return PITH_OK;
    page_print(page,
               "<h2>Classes</h2>\n<p>Recall is the share of a class's %s images that the "
               "model got right. The lowest come first.</p>\n",
               split);
    TRY(write_recalls(page, scores, names));
    if (!scores->confusion)
        return PITH_OK;
    if (scores->classes <= MOST_IN_TABLE) {
        write_matrix_table(page, scores, names);
        return PITH_OK;
    }
    page_print(page, "<div class='row'>\n");
    TRY(write_matrix_picture(page, scores));
    write_mistakes(page, scores, names);
    page_print(page, "</div>\n");
    return PITH_OK;
}
