/* The record of each of a sweep's finished runs. */
#include "api/sweep.h"
#include "train/fields.h"

static const Field record_fields[] = {
    {"error", FIELD_TEXT, .offset = offsetof(pith_sweep_run, error)},
    {"test_accuracy", FIELD_REAL, .offset = offsetof(pith_sweep_run, test_accuracy)},
    {"connection_ratio", FIELD_REAL, .offset = offsetof(pith_sweep_run, connection_ratio)},
    {"seconds", FIELD_REAL, .offset = offsetof(pith_sweep_run, seconds)},
    {0},
};

pith_status trial_path(const Sweep *sweep, const Trial *trial, const char *ending, Path *path) {
    return path_format(path, "%s/" RUNS_FOLDER "/round%d-setting%d-seed%llu%s", sweep->options->out,
                       trial->record.round, trial->setting + 1,
                       (unsigned long long)trial->record.seed, ending);
}

pith_status trial_write(const Sweep *sweep, const Trial *trial, const pith_sweep_run *record) {
    Path path;
    TRY(trial_path(sweep, trial, ".json", &path));
    json_t *history = json_array();
    for (int i = 0; i < record->history_count; i++)
        history = json_push(history, fields_to_json(EPOCH_FIELDS, &record->history[i]));
    return json_write(path.text,
                      json_pack("{so so so}", "setting", json_from_text(record->setting), "result",
                                fields_to_json(record_fields, record), "history", history));
}

static pith_status take_record(Arena *arena, const char *path, const json_t *stored,
                               pith_sweep_run *record) {
    const json_t *list = json_object_get(stored, "history");
    pith_epoch *history;
    record->history_count = (int)json_array_size(list);
    record->test_accuracy = record->connection_ratio = record->seconds =
        0; /* as the file leaves out */
    TRY_NEW(arena, history, record->history_count);
    TRY(fields_from_json(arena, record_fields, json_object_get(stored, "result"), path, record));
    for (int i = 0; i < record->history_count; i++) {
        TRY(fields_from_json(arena, EPOCH_FIELDS, json_array_get(list, (size_t)i), path,
                             &history[i]));
        record->best = history[i].best ? &history[i] : record->best;
    }
    record->history = history;
    if (!record->best == !record->error)
        return FAIL(PITH_BAD_INPUT, "%s: not the record of a run; remove it, to run that one again",
                    path);
    return PITH_OK;
}

pith_status trial_read(Sweep *sweep, Trial *trial) {
    Path path;
    json_t *stored;
    TRY(trial_path(sweep, trial, ".json", &path));
    if (trial->done || !is_file(path.text) ||
        (sweep->options->dry_run && sweep->options->overwrite))
        return PITH_OK;
    TRY(json_read(path.text, &stored));
    pith_status status = take_record(&sweep->arena, path.text, stored, &trial->record);
    json_decref(stored);
    trial->done = status == PITH_OK;
    return status;
}
