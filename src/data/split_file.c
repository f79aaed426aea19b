/* split.json holds the class names and, for each part, a list of image hashes for each class. It
 * names no file, so it survives renaming and moving. */
#include "data/split_file.h"

#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "data/used.h"

enum { FORMAT_VERSION = 1 };

static const char *const PART_KEYS[PART_COUNT] = {"train", "val", "test"};

static pith_status record_path(const char *folder, Path *path) {
    return path_format(path, "%s/" SPLIT_FILE, folder);
}

static json_t *describe_part(const Samples *samples, int classes) {
    json_t *lists = json_array();
    for (int label = 0; label < classes; label++)
        lists = json_push(lists, json_array());
    for (int i = 0; i < samples->count; i++)
        if (json_array_append_new(json_array_get(lists, (size_t)samples->items[i].label),
                                  json_string(hash_text(samples->items[i].hash).text)) != 0) {
            json_decref(lists);
            return NULL;
        }
    return lists;
}

static json_t *describe_groups(const Dataset *dataset) {
    json_t *groups = json_object();
    for (Part part = PART_TRAIN; part <= PART_VAL; part++)
        for (int i = 0; i < dataset->parts[part].count; i++) {
            const Sample *sample = &dataset->parts[part].items[i];
            if (sample->group && json_object_set_new(groups, group_text(sample->group).text,
                                                     json_string(PART_KEYS[part])) != 0) {
                json_decref(groups);
                return NULL;
            }
        }
    return groups;
}

/* NULL when out of memory. */
static json_t *describe(const Dataset *dataset) {
    json_t *names = json_array();
    for (int label = 0; label < dataset->classes; label++)
        names = json_push(names, json_from_text(dataset->class_names[label]));
    json_t *record =
        json_pack("{s:i, s:o, s:o, s:O*}", "format_version", FORMAT_VERSION, "classes", names,
                  "groups", describe_groups(dataset), "earlier", dataset->used_earlier);
    for (Part part = 0; part < PART_COUNT; part++)
        if (json_object_set_new(record, PART_KEYS[part],
                                describe_part(&dataset->parts[part], dataset->classes)) != 0) {
            json_decref(record);
            return NULL;
        }
    return record;
}

pith_status split_file_write(const char *folder, const Dataset *dataset) {
    Path path;
    TRY(record_path(folder, &path));
    return json_write(path.text, describe(dataset));
}

static bool is_hash(const json_t *value) {
    return json_string_length(value) == HASH_DIGITS &&
           strspn(json_string_value(value), "0123456789abcdef") == HASH_DIGITS;
}

/* Adds each of a part's hashes to the set of used ones, unless that is NULL. Returns how many there
 * are, or -1 if the part is malformed or memory runs out. */
static int64_t collect_hashes(const json_t *record, Part part, json_t *set) {
    const json_t *lists = json_object_get(record, PART_KEYS[part]), *list, *hash;
    size_t label, i;
    int64_t count = 0;
    json_array_foreach(lists, label, list) {
        if (!json_is_array(list))
            return -1;
        json_array_foreach(list, i, hash) {
            if (!is_hash(hash) || (set && json_object_set_new(set, json_string_value(hash),
                                                              json_string(PART_KEYS[part]))))
                return -1;
            count++;
        }
    }
    return json_is_array(lists) ? count : -1;
}

static pith_status read_record(const char *path, json_t **record) {
    TRY(json_read(path, record));
    bool valid = json_number_at(*record, "format_version", 0) == FORMAT_VERSION;
    const json_t *earlier = json_object_get(*record, "earlier");
    valid = valid && (!earlier || json_is_object(earlier));
    for (Part part = 0; part < PART_COUNT; part++)
        valid = valid && collect_hashes(*record, part, NULL) >= 0;
    if (valid)
        return PITH_OK;
    json_decref(*record);
    return FAIL(PITH_BAD_INPUT, "%s: damaged, or from a newer Pith; restore it or upgrade", path);
}

static bool same_member(const json_t *a, const json_t *b, const char *key) {
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

static pith_status compare(const char *folder, const json_t *then, const json_t *now) {
    static const char WAY_OUT[] = "restore the data, or start a new run";
    if (!now)
        return FAIL_NO_MEMORY();
    if (!same_member(then, now, "classes"))
        return FAIL(PITH_BAD_INPUT, "%s: the classes have changed since this run began; %s", folder,
                    WAY_OUT);
    for (Part part = 0; part < PART_COUNT; part++)
        if (!same_member(then, now, PART_KEYS[part]))
            return FAIL(PITH_BAD_INPUT,
                        "%s: the %s images or their labels have changed since this run began "
                        "(%" PRId64 " then, %" PRId64 " now); %s",
                        folder, PART_KEYS[part], collect_hashes(then, part, NULL),
                        collect_hashes(now, part, NULL), WAY_OUT);
    return PITH_OK;
}

pith_status split_file_verify(const char *folder, const Dataset *dataset) {
    Path path;
    json_t *then;
    TRY(record_path(folder, &path));
    TRY(read_record(path.text, &then));
    json_t *now = describe(dataset);
    pith_status status = compare(folder, then, now);
    json_decref(now);
    json_decref(then);
    return status;
}

pith_status split_file_read_used(const char *folder, bool with_own, json_t **used) {
    Path path;
    json_t *record;
    *used = NULL;
    TRY(record_path(folder, &path));
    if (!is_file(path.text))
        return PITH_OK;
    TRY(read_record(path.text, &record));
    *used = json_incref(json_object_get(record, "earlier"));
    if (with_own && !*used)
        *used = json_object();
    json_t *groups = json_object_get(record, "groups"); /* their names' hashes join the images' */
    bool failed =
        with_own && (!*used || (json_is_object(groups) && json_object_update(*used, groups) != 0) ||
                     collect_hashes(record, PART_VAL, *used) < 0 ||
                     collect_hashes(record, PART_TRAIN, *used) < 0);
    json_decref(record);
    return failed ? FAIL_NO_MEMORY() : PITH_OK;
}

pith_status split_file_leave_out(const char *folder, const json_t *fold_index, Dataset *dataset,
                                 const pith_monitor *monitor) {
    json_t *used;
    pith_status status = split_file_read_used(folder, true, &used);
    if (status == PITH_OK)
        status = used_leave_out_of_eval(used, fold_index, dataset, monitor);
    json_decref(used);
    return status;
}
