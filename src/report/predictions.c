#include "report/predictions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/page.h"
#include "train/softmax.h"

static const char HEADER[] = "file,patient,label,predicted,part,fold";

pith_status predictions_may_write(const char *path) {
    if (!is_file(path))
        return PITH_OK;
    MappedFile file;
    TRY(file_map(path, &file));
    bool is_ours = file.size == 0 ||
                   (file.size > strlen(HEADER) && memcmp(file.bytes, HEADER, strlen(HEADER)) == 0);
    file_unmap(&file);
    return is_ours ? PITH_OK
                   : FAIL(PITH_BAD_OPTION,
                          "%s: the predictions would replace this file; give another name", path);
}

static int compare_files(const void *left, const void *right, void *samples) {
    const Sample *a = (const Sample *)samples + *(const int *)left;
    const Sample *b = (const Sample *)samples + *(const int *)right;
    int order = strverscmp(a->path, b->path);
    return order ? order : a->index - b->index;
}

static void write_row(Page *page, const PredictedPart *part, int image) {
    const Answered *answered = &part->answered;
    const Sample *sample = &answered->samples.items[image];
    const float *logits = answered->logits + (size_t)image * (size_t)answered->classes;
    Normaliser normaliser = normaliser_of(logits, answered->classes);
    const char *const cells[] = {sample->group, answered->class_names[sample->label],
                                 answered->class_names[normaliser.answer]};
    page_csv_text(page, sample_name(sample).text);
    for (size_t i = 0; i < sizeof cells / sizeof *cells; i++) {
        page_print(page, ",");
        page_csv_text(page, cells[i]);
    }
    page_print(page, part->folds[image] ? ",%s,%d" : ",%s,", part->name, part->folds[image]);
    for (int label = 0; label < answered->classes; label++)
        page_print(page, ",%.8g", exp(log_probability(normaliser, logits[label])));
    page_print(page, "\n");
}

static pith_status write_parts(Page *page, const PredictedPart *parts, int count) {
    page_print(page, "%s", HEADER);
    for (int label = 0; label < parts->answered.classes; label++) {
        const char *title;
        TRY_SET(title, arena_format(&page->arena, "p_%s", parts->answered.class_names[label]));
        page_print(page, ",");
        page_csv_text(page, title);
    }
    page_print(page, "\n");
    for (const PredictedPart *part = parts; part < parts + count; part++) {
        Samples samples = part->answered.samples;
        int *order;
        TRY_NEW(&page->arena, order, samples.count);
        for (int i = 0; i < samples.count; i++)
            order[i] = i;
        qsort_r(order, (size_t)samples.count, sizeof *order, compare_files, samples.items);
        for (int i = 0; i < samples.count; i++)
            write_row(page, part, order[i]);
    }
    return PITH_OK;
}

pith_status predictions_write(const PredictedPart *parts, int count, const char *path) {
    Page page;
    TRY(page_begin(path, &page));
    page_note(&page, write_parts(&page, parts, count));
    return page_finish(&page);
}
