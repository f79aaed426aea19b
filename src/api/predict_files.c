/* Answers for image files. */
#include "api/answer_each.h"
#include "data/files.h"

static pith_status list_files(Arena *arena, const char *const *paths, size_t count,
                              const pith_monitor *monitor, Samples *samples) {
    FileList files;
    TRY(files_expand(arena, paths, count, monitor, &files));
    samples->count = (int)files.count;
    TRY_NEW(arena, samples->items, files.count);
    for (int i = 0; i < samples->count; i++)
        samples->items[i].path = files.paths[i];
    return PITH_OK;
}

static pith_status answer_files(pith_model *model, const char *const *paths, size_t count,
                                Asker asker) {
    Arena arena = {0};
    Samples files;
    pith_status status = list_files(&arena, paths, count, &model->runtime.monitor, &files);
    if (status == PITH_OK)
        status = answer_each(model, files, asker);
    arena_free(&arena);
    return status;
}

pith_status pith_predict_files(pith_model *model, const char *const *paths, size_t count,
                               pith_answer_callback callback, void *user) {
    return answer_files(model, paths, count, (Asker){callback, .user = user});
}

pith_status pith_explain_files(pith_model *model, const char *const *paths, size_t count,
                               const pith_explain_options *options, pith_answer_callback callback,
                               void *user, pith_explanation_scores *scores) {
    return answer_files(model, paths, count, (Asker){callback, user, options, scores});
}
