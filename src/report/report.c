/* report.html, from top to bottom: the result, how it came about, and how to get it again. */
#include "report/report.h"

#include <math.h>
#include <string.h>

#include "report/sections.h"

static void write_head(Page *page, const Report *report) {
    page_print(page, "<h1>A %s ViT trained on <bdi>",
               report->model->wiring.graph.nodes > 0 ? "core-periphery" : "dense");
    page_text(page, report->data ? report->data : "your images");
    page_print(page, "</bdi></h1>\n");
}

static void write_tiles(Page *page, const pith_scores *scores, const char *title) {
    page_print(page,
               "<div class='tiles'>\n<div>%s<b class='blue'>%.1f%%</b>"
               "<small>95%% interval %.1f to %.1f, <i>n</i>&nbsp;=&nbsp;",
               title, 100 * scores->accuracy, 100 * scores->accuracy_ci.low,
               100 * scores->accuracy_ci.high);
    page_count(page, scores->images);
    page_print(page,
               "</small></div>\n<div>Majority baseline<b>%.1f%%</b>"
               "<small>always answering with the largest class</small></div>\n",
               100 * scores->majority_accuracy);
    page_print(page,
               "<div>Balanced accuracy<b>%.1f%%</b>"
               "<small>the mean recall of the classes</small></div>\n",
               100 * scores->balanced_accuracy);
    if (!isnan(scores->auroc))
        page_print(page,
                   "<div>AUROC<b>%.3f</b><small>each class against the rest; chance is 0.5"
                   "</small></div>\n",
                   scores->auroc);
    page_print(page, "</div>\n");
    if (scores->accuracy_ci.low <= scores->majority_accuracy)
        page_print(page, "<p><b class='orange'>These images do not show that the model beats the "
                         "baseline.</b></p>\n");
}

static void write_result(Page *page, const pith_train_result *result) {
    bool tested = result->test.images > 0, validated = result->val.images > 0;
    if (tested)
        write_tiles(page, &result->test, "Test accuracy");
    else if (validated)
        write_tiles(page, &result->val, "Validation accuracy");
    if (result->best_epoch > result->epochs)
        page_print(page, "<p>The model from within epoch %d was kept", result->best_epoch);
    else if (result->best_epoch > 0)
        page_print(page, "<p>Epoch %d of %d was kept", result->best_epoch, result->epochs);
    else
        page_print(page, "<p>The head fitted on frozen features was kept");
    if (validated)
        page_print(page, ", with %.1f%% on the validation images. %s", 100 * result->val.accuracy,
                   tested ? "The test images had no part in that choice."
                          : "It was chosen on them, so that figure may flatter it; "
                            "<code>--test</code> holds out images for a fair one.");
    else
        page_print(page, ". %s",
                   tested ? "There were no validation images to choose by."
                          : "No images were held out, so its accuracy is unknown.");
    if (!result->finished)
        page_print(page, " The time limit ended the run; <code>--resume</code> continues it.");
    page_print(page, "</p>\n");
}

/* Without the data set's folder, which the title names. */
static const char *short_name(const char *file, const char *data) {
    size_t length = data ? strlen(data) : 0;
    if (!file || length == 0 || strncmp(file, data, length) != 0)
        return file;
    return file[length] == '/' ? file + length + 1 : data[length - 1] == '/' ? file + length : file;
}

static void write_examples(Page *page, const Report *report) {
    if (report->example_count == 0)
        return;
    page_print(page,
               "<h2>Where the model looks</h2>\n<p>The patches that rank highest in each image "
               "are outlined, and the rest are dimmed.</p>\n<div class='gallery'>\n");
    for (int i = 0; i < report->example_count; i++) {
        const ReportExample *example = &report->examples[i];
        bool right = example->predicted == example->label;
        page_print(page, "<figure>");
        page_photo(page, &example->overlay, "An image with its core patches outlined");
        page_print(page, "<figcaption><b class='%s'>%s <bdi>", right ? "blue" : "orange",
                   right ? "&#10003;" : "&#10007;");
        page_text(page, report->model->class_names[example->predicted]);
        page_print(page, "</bdi></b> (%.1f%%)", 100 * example->probability);
        if (!right) {
            page_print(page, ", but it is ");
            page_text(page, report->model->class_names[example->label]);
        }
        page_print(page, "<br>");
        page_text(page, short_name(example->file, report->data));
        page_print(page, "</figcaption></figure>\n");
    }
    page_print(page, "</div>\n");
}

static void write_text_row(Page *page, const char *name, const char *value) {
    if (!value)
        return;
    page_print(page, "<tr><th>");
    page_text(page, name);
    page_print(page, "</th><td>");
    page_text(page, value);
    page_print(page, "</td></tr>\n");
}

static void write_count_row(Page *page, const char *name, int64_t count) {
    page_print(page, "<tr><th>%s</th><td>", name);
    page_count(page, count);
    page_print(page, "</td></tr>\n");
}

static void write_facts(Page *page, const Report *report) {
    const Model *model = report->model;
    page_print(page, "<table class='list'>\n");
    write_text_row(page, "Started from", model->origin);
    page_print(page, "<tr><th>Shape</th><td>%d blocks, %d wide, %d heads</td></tr>\n",
               model->shape.depth, model->shape.width, model->shape.heads);
    page_print(page, "<tr><th>Input</th><td>%d &times; %d pixels, in patches of %d</td></tr>\n",
               model->fit.height, model->fit.width, model->shape.patch);
    write_count_row(page, "Parameters", report->parameters);
    write_count_row(page, "Multiply-adds an image", report->multiply_adds);
    write_count_row(page, "Classes", model->classes);
    write_count_row(page, "Training images", report->train_images);
    write_count_row(page, "Validation images", report->result->val.images);
    write_count_row(page, "Test images", report->result->test.images);
    write_count_row(page, "Seconds", llround(report->result->seconds));
    page_print(page, "</table>\n");
}

static void write_run(Page *page, const Report *report) {
    page_print(page, "<h2>The run</h2>\n");
    if (report->command) {
        page_print(page, "<p>To repeat it, with another <code>--out</code>:</p>\n<pre>");
        page_text(page, report->command);
        page_print(page, "</pre>\n");
    }
    page_print(page, "<div class='row'>\n");
    write_facts(page, report);
    page_print(page, "<table class='list'>\n");
    for (int i = 0; i < report->setting_count; i++)
        write_text_row(page, report->settings[i].name, report->settings[i].value);
    page_print(page, "</table>\n</div>\n<p><small>Written by Pith " PITH_VERSION ". The figures of "
                     "each epoch are in metrics.csv.</small></p>\n");
}

pith_status report_write(const Report *report, const char *path) {
    const pith_train_result *result = report->result;
    bool tested = result->test.images > 0;
    Page page;
    TRY(page_begin_html(path, report->out, &page));
    write_head(&page, report);
    write_result(&page, result);
    page_note(&page, section_curves(&page, report));
    page_note(&page, section_classes(&page, tested ? &result->test : &result->val,
                                     report->model->class_names, tested ? "test" : "validation"));
    page_note(&page, section_graph(&page, report));
    write_examples(&page, report);
    write_run(&page, report);
    return page_finish_html(&page);
}
