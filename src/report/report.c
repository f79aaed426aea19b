/* report.html, from top to bottom: the result, how it came about, and how to get it again. */
#include "report/report.h"

#include <math.h>

#include "model/wiring.h"
#include "report/sections.h"

static const char *kind_of(const Model *model) {
    if (model->kind == MODEL_CONVNET)
        return model->convnet.convolutions ? "convolutional network" : "multilayer perceptron";
    if (is_folded(model))
        return "folded core-periphery ViT";
    return is_wired(model) ? "core-periphery ViT" : "dense ViT";
}

static void write_head(Page *page, const Report *report) {
    page_print(page, "<h1>A %s trained on <bdi>", kind_of(report->model));
    page_text(page, report->data ? report->data : "your images");
    page_print(page, "</bdi></h1>\n");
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

static void write_vit_shape(Page *page, const Model *model) {
    page_print(page, "<tr><th>Shape</th><td>%d blocks, %d wide, %d heads</td></tr>\n",
               model->shape.depth, model->shape.width, model->shape.heads);
    page_print(page, "<tr><th>Input</th><td>%d &times; %d pixels, in patches of %d</td></tr>\n",
               model->fit.height, model->fit.width, model->shape.patch);
}

static void write_convnet_shape(Page *page, const Model *model) {
    const ConvnetShape *shape = &model->convnet;
    page_print(page, "<tr><th>Shape</th><td>");
    for (int i = 0; i < shape->convolutions; i++)
        page_print(page, "%d filters, ", shape->filters[i]);
    page_print(page, "dense ");
    for (int i = 0; i < shape->dense_layers; i++)
        page_print(page, "%d, ", shape->widths[i]);
    page_print(page, "%d</td></tr>\n<tr><th>Input</th><td>%d &times; %d pixels%s</td></tr>\n",
               model->classes, model->fit.height, model->fit.width,
               shape->channels == 1 ? ", grey" : "");
}

static void write_facts(Page *page, const Report *report) {
    const Model *model = report->model;
    page_print(page, "<table class='list'>\n");
    write_text_row(page, "Started from", model->origin);
    (model->kind == MODEL_CONVNET ? write_convnet_shape : write_vit_shape)(page, model);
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
    page_print(page, "</table>\n</div>\n<p><small>Written by Pith " PITH_VERSION
                     ", a research tool and no medical device. Beside this page are each image's "
                     "answer (predictions.csv), each epoch's scores (metrics.csv) and the figures "
                     "as files.</small></p>\n");
}

pith_status report_write(const Report *report, const char *path, const char *figures) {
    Page page;
    TRY(folder_create(figures));
    TRY(page_begin_html(path, report->out, &page));
    page.figures = figures;
    write_head(&page, report);
    section_result(&page, report);
    page_note(&page, section_curves(&page, report));
    page_note(&page, section_hypercores(&page, report));
    page_note(&page, section_classes(&page, report));
    page_note(&page, section_examples(&page, report));
    if (is_folded(report->model))
        page_note(&page, section_folds(&page, report));
    if (is_wired(report->model) || (has_patches(report->model) && !is_folded(report->model)))
        page_note(&page, section_graph(&page, report));
    write_run(&page, report);
    return page_finish_html(&page);
}
