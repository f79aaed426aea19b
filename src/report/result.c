/* The top of the report: the result beside its baseline, and how it was obtained. */
#include "report/sections.h"

static void write_tiles(Page *page, const pith_scores *scores, const char *title) {
    page_print(page,
               "<div class='tiles'>\n<div>%s<b class='blue'>%.1f%%</b>"
               "<small>95%% interval %.1f to %.1f</small></div>\n",
               title, 100 * scores->accuracy, 100 * scores->accuracy_ci.low,
               100 * scores->accuracy_ci.high);
    page_print(page,
               "<div>Majority baseline<b>%.1f%%</b>"
               "<small>always answering with the largest class</small></div>\n",
               100 * scores->majority_accuracy);
    page_print(page,
               "<div>Balanced accuracy<b>%.1f%%</b>"
               "<small>%.1f to %.1f; each class counts alike</small></div>\n",
               100 * scores->balanced_accuracy, 100 * scores->balanced_accuracy_ci.low,
               100 * scores->balanced_accuracy_ci.high);
    if (!isnan(scores->auroc))
        page_print(page, "<div>AUROC<b>%.3f</b><small>%.3f to %.3f; chance is 0.5</small></div>\n",
                   scores->auroc, scores->auroc_ci.low, scores->auroc_ci.high);
    page_print(page, "</div>\n");
}

static void write_verdict(Page *page, const pith_scores *scores) {
    int present = 0;
    for (int label = 0; label < scores->classes; label++)
        present += scores->per_class[label].count > 0;
    if (scores->accuracy_ci.low <= scores->majority_accuracy)
        page_print(page,
                   "<b class='orange'>These images do not show that the model is more accurate "
                   "than the baseline%s.</b> ",
                   scores->balanced_accuracy_ci.low > 1.0 / present
                       ? ", though its balanced accuracy is above chance"
                       : "");
}

/* Leaves a paragraph open. */
static void write_scores(Page *page, const pith_scores *scores, const char *title) {
    write_tiles(page, scores, title);
    page_print(page, "<p>");
    write_verdict(page, scores);
    page_print(page, "The scores are of ");
    page_count(page, scores->images);
    page_print(page, " image%s", scores->images == 1 ? "" : "s");
    if (scores->patients) {
        page_print(page, " of ");
        page_count(page, scores->patients);
        page_print(page, " patient%s, and %s", scores->patients == 1 ? "" : "s",
                   scores->by_patient ? "count each patient once"
                                      : "their intervals resample the patients");
    }
    page_print(page, ". ");
}

static void write_leak(Page *page, const Report *report, int count, const char *part,
                       const char *use) {
    page_print(page, "<b class='orange'>Leak: the model was %s on ", use);
    page_count(page, count);
    page_print(page, " of the %s images%s, so their scores flatter it.</b> ", part,
               report->grouped_by ? " or on others of the same patients" : "");
}

static void write_split(Page *page, const Report *report) {
    if (report->leaks.val || report->leaks.test) {
        page_print(page, "<p>");
        if (report->leaks.val && pith_train_scores(report->result) != &report->result->val)
            write_leak(page, report, report->leaks.val, "validation", "trained");
        page_print(page,
                   "The splits that were given overlap; <code>pith inspect</code> says where.");
    } else if (report->grouped_by) {
        page_print(page, "<p>The split was by patient, as told by <bdi>");
        page_text(page, report->grouped_by);
        page_print(page, "</bdi>.");
    } else {
        page_print(page, "<p>The split was by image. If a patient has several, the scores flatter "
                         "the model; <code>--group-column</code> or <code>--group-pattern</code> "
                         "keeps them together.");
    }
    if (!report->result->finished)
        page_print(page, " The time limit ended the run; <code>--resume</code> continues it.");
    page_print(page, "</p>\n");
}

void section_result(Page *page, const Report *report) {
    const pith_train_result *result = report->result;
    if (result->cv.images > 0) {
        write_scores(page, &result->cv, "Accuracy");
        page_print(page,
                   "In %d-fold cross-validation, each image was answered by the model that was "
                   "neither trained nor "
                   "chosen on it. One more, trained in the same way on all folds, answers for new "
                   "images. The folds scored",
                   report->folds);
        for (int fold = 0; fold < report->folds; fold++)
            page_print(page, "%s %.1f%%",
                       fold == 0                  ? ""
                       : fold + 1 < report->folds ? ","
                                                  : " and",
                       100 * report->fold_accuracies[fold]);
        page_print(page, "%s.</p>\n", result->cv.by_patient ? " of their images" : "");
    }
    if (result->test.images > 0) {
        write_scores(page, &result->test, "Test accuracy");
        if (report->leaks.test)
            write_leak(page, report, report->leaks.test, "test", "trained or chosen");
        else
            page_print(page, "The model was neither trained nor chosen on them.");
        page_print(page, "</p>\n");
    }
    const pith_scores *shown = pith_train_scores(result);
    if (shown->images == 0) {
        page_print(page, "<p>No images were held out, so the accuracy is unknown.</p>\n");
    } else if (shown == &result->val) {
        write_scores(page, shown, "Validation accuracy");
        if (report->leaks.val)
            write_leak(page, report, report->leaks.val, "validation", "trained");
        page_print(page, "The model was chosen and calibrated on them, so they flatter it; "
                         "<code>--cv</code> or <code>--test</code> gives a fair figure.</p>\n");
    }
    write_split(page, report);
}
