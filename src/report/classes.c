/* Where the mistakes are: each class's scores, and the figures that show them. */
#include "base/rank.h"
#include "report/sections.h"

enum {
    MOST_IN_ORDER = 20, /* classes; of more, the lowest come first and the rest are folded away */
    MOST_LISTED = 12,
};

static void list_classes(Page *page, const pith_scores *scores, const char *const *names,
                         const int *labels, int count) {
    page_print(page,
               "<div class='wide'><table><tr><th>Class</th><th class='number'>%s</th>"
               "<th class='number'>Sensitivity</th><th class='number'>Specificity</th>"
               "<th class='number'>AUROC</th></tr>\n",
               scores->by_patient ? "Patients" : "Images");
    for (int row = 0; row < count; row++) {
        const pith_class_scores *own = &scores->per_class[labels[row]];
        page_print(page, "<tr><td>");
        page_text(page, names[labels[row]]);
        page_print(page, "</td><td class='number'>");
        page_count(page, own->count);
        page_print(page, "</td>");
        page_estimate_cell(page, own->sensitivity, own->sensitivity_ci, true);
        page_estimate_cell(page, own->specificity, own->specificity_ci, true);
        page_estimate_cell(page, own->auroc, own->auroc_ci, false);
        page_print(page, "</tr>\n");
    }
    page_print(page, "</table></div>\n");
}

static pith_status write_table(Page *page, const pith_scores *scores, const char *const *names) {
    float *misses;
    int *order, present = 0;
    TRY_NEW(&page->arena, misses, scores->classes);
    TRY_NEW(&page->arena, order, scores->classes);
    for (int label = 0; label < scores->classes; label++) {
        double missed = 1 - scores->per_class[label].sensitivity;
        misses[label] = (float)(scores->classes > MOST_IN_ORDER || isnan(missed) ? missed : 0);
        present += !isnan(missed);
    }
    rank_descending(misses, scores->classes, order);
    int listed = present <= MOST_IN_ORDER ? present : MOST_LISTED;
    list_classes(page, scores, names, order, listed);
    if (listed < present) {
        page_print(page, "<details><summary>The other %d classes, which did better</summary>\n",
                   present - listed);
        list_classes(page, scores, names, order + listed, present - listed);
        page_print(page, "</details>\n");
    }
    if (present < scores->classes)
        page_print(page, "<p><small>Classes without images here: %d.</small></p>\n",
                   scores->classes - present);
    return PITH_OK;
}

pith_status section_classes(Page *page, const Report *report) {
    const pith_train_result *result = report->result;
    const pith_scores *scores = pith_train_scores(result);
    const char *const *names = report->model->class_names;
    if (scores->images == 0)
        return PITH_OK;
    page_print(page,
               "<h2>Classes</h2>\n<p>Sensitivity is the share of a class that the model found, and "
               "specificity the share of the rest that it did not take for that class. These are "
               "from the %s, with their 95%% intervals.</p>\n",
               scores == &result->cv     ? "cross-validation"
               : scores == &result->test ? "test"
                                         : "validation");
    page_print(page, "<div class='row roomy'>\n<div>");
    TRY(write_table(page, scores, names));
    page_print(page, "</div>\n");
    TRY(figures_of_confusion(page, scores, names));
    TRY(figures_of_probabilities(page, &report->outcomes, scores, names));
    page_print(page, "</div>\n");
    return PITH_OK;
}
