#include "data/fold_index.h"

#include "data/used.h"

pith_status fold_folder(const char *model_folder, int fold, Path *path) {
    return path_format(path, "%s/" FOLDS_FOLDER "/%d", model_folder, fold);
}

pith_status fold_index_add(json_t *index, Samples samples, int fold) {
    for (int i = 0; i < samples.count; i++)
        if (json_object_set_new(index, hash_text(samples.items[i].hash).text, json_integer(fold)))
            return FAIL_NO_MEMORY();
    return PITH_OK;
}

pith_status fold_index_write(const char *model_folder, json_t *index) {
    Path folder, path;
    TRY(path_format(&folder, "%s/" FOLDS_FOLDER, model_folder));
    TRY(folder_create(folder.text));
    TRY(path_format(&path, "%s/" FOLD_INDEX_FILE, folder.text));
    return json_write(path.text, json_incref(index));
}

pith_status fold_index_read(const char *model_folder, json_t **index) {
    *index = NULL;
    if (!model_folder)
        return PITH_OK;
    Path path;
    TRY(path_format(&path, "%s/" FOLDS_FOLDER "/" FOLD_INDEX_FILE, model_folder));
    if (!is_file(path.text))
        return PITH_OK;
    TRY(json_read(path.text, index));
    const char *hash;
    const json_t *fold;
    json_object_foreach(*index, hash, fold) {
        if (json_integer_value(fold) < 1 || json_integer_value(fold) > MAX_FOLDS)
            return FAIL(PITH_BAD_INPUT, "%s: damaged; restore it", path.text);
    }
    return PITH_OK;
}

int fold_of(const json_t *index, uint64_t hash) {
    return index ? (int)json_integer_value(json_object_get(index, hash_text(hash).text)) : 0;
}
