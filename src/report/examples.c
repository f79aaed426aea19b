/* Where the model looks: how its explanations score, and pictures of some. */
#include "report/plot.h"
#include "report/sections.h"

static void write_localisation(Page *page, const char *name, pith_localisation scores,
                               pith_interval pointing_ci, pith_interval iou_ci) {
    page_print(page, "<tr><td>%s</td>", name);
    page_estimate_cell(page, scores.pointing, pointing_ci, true);
    page_estimate_cell(page, scores.iou, iou_ci, false);
    page_print(page, "</tr>\n");
}

static void write_pointing(Page *page, const pith_explanation_scores *scores) {
    page_print(page, "<table><caption>Against the marked regions of ");
    page_count(page, scores->images_with_truth);
    page_print(page, " images. Pointing is how often the first patch touches one. Overlap is the "
                     "intersection over union of the core patches and those that touch one."
                     "</caption>\n<tr><th>Patches ranked</th><th class='number'>Pointing</th>"
                     "<th class='number'>Overlap</th></tr>\n");
    write_localisation(page, "<b>By the model</b>", scores->model, scores->pointing_ci,
                       scores->iou_ci);
    write_localisation(page, "From the middle", scores->middle, PITH_NO_INTERVAL, PITH_NO_INTERVAL);
    write_localisation(page, "At random", scores->chance, PITH_NO_INTERVAL, PITH_NO_INTERVAL);
    page_print(page, "</table>\n");
}

static void draw_removals(Page *page, const pith_explanation_scores *scores) {
    PlotPoint core[PITH_REMOVALS], random[PITH_REMOVALS];
    for (int i = 0; i < PITH_REMOVALS; i++) {
        core[i] = (PlotPoint){scores->removed_share[i], .y = scores->without_core[i]};
        random[i] = (PlotPoint){scores->removed_share[i], .y = scores->without_random[i]};
    }
    const PlotSeries series[] = {{"random ones", random, PITH_REMOVALS, PLOT_LINE},
                                 {"the most important", core, PITH_REMOVALS, PLOT_LINE}};
    plot_draw(page, &(Plot){"faithfulness", "Faithfulness",
                            "An answer that rests on its most important patches falls faster "
                            "without them than without random ones.",
                            .x = {"Patches painted over", .percent = true},
                            .y = {"Probability of the answer", 0, 1, .percent = true}, series, 2});
}

/* Without the folders that it shares with the data set, which the title names. */
static const char *short_name(const char *file, const char *data) {
    const char *name = file;
    for (size_t i = 0; file && data && file[i]; i++) {
        if (file[i] == '/' && (data[i] == '/' || !data[i]))
            name = file + i + 1;
        if (file[i] != data[i])
            break;
    }
    return name;
}

static void write_caption(Page *page, const Report *report, const ReportExample *example) {
    bool right = example->predicted == example->label;
    page_print(page, "<figcaption><b class='%s'>%s <bdi>", right ? "blue" : "orange",
               right ? "&#10003;" : "&#10007;");
    page_text(page, report->model->class_names[example->predicted]);
    page_print(page, "</bdi></b> (%.1f%%)", 100 * example->probability);
    if (!right) {
        page_print(page, ", but it is <bdi>");
        page_text(page, report->model->class_names[example->label]);
        page_print(page, "</bdi>");
    }
    page_print(page, " &middot; ");
    page_text(page, short_name(example->file, report->data));
    page_print(page, "</figcaption>");
}

/* `name` begins those of the pictures' own files. */
static pith_status write_gallery(Page *page, const Report *report, const char *title,
                                 const char *name, ReportExamples examples) {
    if (examples.count == 0)
        return PITH_OK;
    page_print(page, "<h3>%s</h3>\n<div class='gallery'>\n", title);
    for (int i = 0; i < examples.count; i++) {
        const ReportExample *example = &examples.items[i];
        page_print(page, "<figure>");
        page_photo(page, &example->overlay, "An image beside its core patches");
        write_caption(page, report, example);
        page_print(page, "</figure>\n");
        Path path;
        TRY(path_format(&path, "%s/%s-%d.png", page->figures, name, i + 1));
        TRY(image_write_png(&example->overlay, path.text));
    }
    page_print(page, "</div>\n");
    return PITH_OK;
}

pith_status section_examples(Page *page, const Report *report) {
    const pith_explanation_scores *scores = &report->result->explanations;
    if (report->mistakes.count + report->examples.count == 0)
        return PITH_OK;
    bool has_truth = scores->images_with_truth > 0;
    page_print(page,
               "<h2>Where the model looks</h2>\n<p>Beside each image, its core patches are "
               "outlined in yellow, the most important in red, and the rest are dimmed.%s</p>\n",
               has_truth ? " A third panel has the marked region, if there is one." : "");
    if (scores->images > 0) {
        page_print(page, "<div class='row'>\n");
        if (has_truth)
            write_pointing(page, scores);
        draw_removals(page, scores);
        page_print(page, "</div>\n");
    }
    TRY(write_gallery(page, report, "The worst mistakes", "mistake", report->mistakes));
    return write_gallery(page, report, "Each class, drawn by lot", "example", report->examples);
}
