/* DICOM files say whose they are, so their splits need not leak when the user names no groups. */
#include <inttypes.h>

#include "base/monitor.h"
#include "data/check.h"
#include "data/members.h"

/* After its first image's pixels, so that no trace of the patient's ID reaches a report. */
static pith_status name_group(Dataset *dataset, const Member *members, int count) {
    uint64_t least = UINT64_MAX;
    for (int i = 0; i < count; i++)
        least = members[i].sample->hash < least ? members[i].sample->hash : least;
    const char *name;
    TRY_SET(name, arena_format(&dataset->arena, "%016" PRIx64, least));
    for (const Member *member = members; member < members + count; member++)
        dataset->parts[member->part].items[member_index(dataset, member)].group = name;
    return PITH_OK;
}

static pith_status group(Arena *arena, const pith_monitor *monitor, Dataset *dataset) {
    Members members;
    TRY(members_list(arena, dataset, SAME_PATIENT, &members));
    int patients = 0;
    bool repeats = false;
    for (int first = 0, end; first < members.count; first = end, patients++) {
        end = members_run_end(&members, first);
        repeats |= end - first > 1 && members.items[first].sample->cached &&
                   members.items[first].sample->cached->patient;
    }
    if (!repeats)
        return PITH_OK;
    if (patients == 1) {
        monitor_notice(monitor, "all the DICOM files have one patient ID, so each image counts on "
                                "its own; --group-pattern finds patients in file names");
        return PITH_OK;
    }
    for (int first = 0, end; first < members.count; first = end) {
        end = members_run_end(&members, first);
        TRY(name_group(dataset, members.items + first, end - first));
    }
    dataset->grouped_by = "the patient IDs in the DICOM files";
    monitor_notice(monitor,
                   "the DICOM files are of %d patients, whose images are kept together; "
                   "--group-column none parts them",
                   patients);
    return PITH_OK;
}

pith_status check_patients(const DatasetOptions *options, Dataset *dataset) {
    if (dataset->grouped_by || options->reading.group_column)
        return PITH_OK;
    Arena scratch = {0};
    const pith_status status = group(&scratch, options->monitor, dataset);
    arena_free(&scratch);
    return status;
}
