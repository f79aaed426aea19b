/* Time series from 4-D scans: which voxels make which node, and then the values. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/monitor.h"
#include "data/series.h"
#include "io/nifti.h"
#include "io/node_list.h"

typedef struct {
    Arena *arena;
    const pith_correlate_options *options;
    const pith_monitor *monitor;
    Cohort *cohort;
    Scan scan; /* the one that is open */
    Grid grid; /* of the first subject */
    int voxels;

    Names labels;  /* in their order, without 0 */
    int *label_of; /* for each voxel, an index into those, or -1; NULL without labels */
    int *node_of;  /* for each voxel, or -1 */
} Reader;

static pith_status open_like_first(Reader *reader, const char *path, bool over_time) {
    Scan *scan = &reader->scan;
    scan_close(scan);
    TRY(scan_open(path, scan));
    if (over_time && scan->volumes < LEAST_TIME_POINTS)
        return FAIL(PITH_BAD_INPUT,
                    "%s: it has %d volume%s; give a 4-D scan, and a label image as --labels", path,
                    scan->volumes, scan->volumes == 1 ? "" : "s");
    if (!over_time && scan->volumes > 1)
        return FAIL(PITH_BAD_INPUT, "%s: it has %d volumes; a label image has one", path,
                    scan->volumes);
    if (reader->voxels == 0) {
        reader->grid = scan->grid;
        reader->voxels = scan->voxels;
    }
    TRY(scan_check_grid(scan, &reader->grid, reader->options->paths[0]));
    return over_time ? PITH_OK : scan_read_volume(scan);
}

static pith_status read_labels(Reader *reader) {
    TRY(open_like_first(reader, reader->options->labels, false));
    TRY_NEW(reader->arena, reader->label_of, reader->voxels);
    for (int voxel = 0; voxel < reader->voxels; voxel++) {
        float value = reader->scan.values[voxel], label = roundf(value);
        reader->label_of[voxel] = -1;
        if (label < 0 || label > 1e9 || fabsf(value - label) > 0.05F)
            return FAIL(
                PITH_BAD_INPUT,
                "%s: it holds %g, which is no label; give whole numbers from 0, and resample "
                "labels by nearest neighbour",
                reader->options->labels, value);
        if (label > 0) {
            char name[16];
            snprintf(name, sizeof name, "%d", (int)label);
            TRY(names_add(reader->arena, &reader->labels, name, &reader->label_of[voxel]));
        }
    }
    if (reader->labels.count == 0)
        return FAIL(PITH_BAD_INPUT, "%s: every label is 0; give another image",
                    reader->options->labels);
    int *sorted;
    TRY(names_sort_numbers(reader->arena, &reader->labels, &sorted));
    for (int *label = reader->label_of; label < reader->label_of + reader->voxels; label++)
        *label = *label < 0 ? -1 : sorted[*label];
    return PITH_OK;
}

/* The background of a scan is constant, and most of it. */
static pith_status find_varying(Reader *reader, bool *varies) {
    float *first;
    TRY_NEW(reader->arena, first, reader->voxels);
    TRY(open_like_first(reader, reader->options->paths[0], true));
    for (int time = 0; time < reader->scan.volumes; time++) {
        TRY(monitor_progress(reader->monitor, (pith_progress){"masking", "volumes", time,
                                                              .total = reader->scan.volumes}));
        TRY(scan_read_volume(&reader->scan));
        if (time == 0)
            memcpy(first, reader->scan.values, (size_t)reader->voxels * sizeof *first);
        for (int voxel = 0; voxel < reader->voxels; voxel++)
            varies[voxel] |= islessgreater(reader->scan.values[voxel], first[voxel]);
    }
    return PITH_OK;
}

/* A voxel is named by its indices, from 0 as in every viewer. */
static pith_status name_voxels(Reader *reader, bool labelled_only) {
    bool *varies;
    const int *size = reader->grid.size;
    TRY_NEW(reader->arena, varies, reader->voxels);
    TRY_NEW(reader->arena, reader->node_of, reader->voxels);
    if (!labelled_only)
        TRY(find_varying(reader, varies));
    for (int voxel = 0; voxel < reader->voxels; voxel++) {
        reader->node_of[voxel] = -1;
        if (labelled_only ? reader->label_of[voxel] < 0 : !varies[voxel])
            continue;
        char name[40];
        snprintf(name, sizeof name, "%d_%d_%d", voxel % size[0], voxel / size[0] % size[1],
                 voxel / size[0] / size[1]);
        TRY(names_add(reader->arena, &reader->cohort->names, name, &reader->node_of[voxel]));
    }
    return PITH_OK;
}

/* A node is core if most of its voxels are marked in the image. */
static pith_status take_core_from_image(Reader *reader) {
    Cohort *cohort = reader->cohort;
    int *votes;
    TRY(open_like_first(reader, reader->options->core, false));
    TRY_NEW(reader->arena, votes, cohort->names.count);
    TRY_NEW(reader->arena, cohort->in_core, cohort->names.count);
    for (int voxel = 0; voxel < reader->voxels; voxel++) {
        if (reader->scan.values[voxel] > 1.05F)
            return FAIL(
                PITH_BAD_INPUT,
                "%s: --core takes an image of 0 and 1; give one with more labels as --labels",
                reader->options->core);
        if (reader->node_of[voxel] >= 0)
            votes[reader->node_of[voxel]] += reader->scan.values[voxel] > 0.5F ? 1 : -1;
    }
    for (int node = 0; node < cohort->names.count; node++)
        cohort->in_core[node] = votes[node] > 0;
    return PITH_OK;
}

static pith_status take_core_from_labels(Reader *reader, const char *list) {
    bool *is_core;
    TRY(node_list_read(reader->arena, list, &reader->labels, &is_core));
    TRY_NEW(reader->arena, reader->cohort->in_core, reader->cohort->names.count);
    for (int voxel = 0; voxel < reader->voxels; voxel++)
        if (reader->node_of[voxel] >= 0 && reader->label_of[voxel] >= 0)
            reader->cohort->in_core[reader->node_of[voxel]] = is_core[reader->label_of[voxel]];
    return PITH_OK;
}

static pith_status choose_nodes(Reader *reader) {
    const pith_correlate_options *options = reader->options;
    const char *core = options->core;
    int labels = reader->labels.count;
    bool core_image = core && is_nifti(core);
    if (options->by ? options->by == PITH_BY_REGION : labels > 2) {
        if (labels < 2)
            return FAIL(PITH_BAD_OPTION, "--by region needs an atlas; give one as --labels");
        reader->cohort->names = reader->labels;
        reader->node_of = reader->label_of;
        monitor_notice(reader->monitor,
                       "%s: its %d labels are the nodes; --by voxel would take voxels",
                       options->labels, labels);
    } else {
        TRY(name_voxels(reader, labels > 1 || (labels == 1 && (!core || core_image))));
    }
    if (!core && labels == 2) {
        core = reader->labels.items[0];
        monitor_notice(reader->monitor,
                       "%s: label %s is the core and %s the periphery; --core %s would swap them",
                       options->labels, core, reader->labels.items[1], reader->labels.items[1]);
    } else if (!core && labels == 1) {
        monitor_notice(reader->monitor,
                       "%s: taken as a mask; with --core %s it is the core, among all voxels",
                       options->labels, reader->labels.items[0]);
    }
    if (core_image)
        return take_core_from_image(reader);
    if (core && labels > 0)
        return take_core_from_labels(reader, core);
    return core && reader->cohort->names.count > 0
               ? node_list_read(reader->arena, core, &reader->cohort->names,
                                &reader->cohort->in_core)
               : PITH_OK;
}

typedef struct {
    double sum;
    int count;
} Mean;

/* A region's value is the mean of its finite voxels. */
static void average_volume(const Reader *reader, Mean *means, Series *series, int time) {
    for (int voxel = 0; voxel < reader->voxels; voxel++) {
        if (reader->node_of[voxel] >= 0 && isfinite(reader->scan.values[voxel])) {
            means[reader->node_of[voxel]].sum += reader->scan.values[voxel];
            means[reader->node_of[voxel]].count++;
        }
    }
    for (int node = 0; node < reader->cohort->names.count; node++) {
        series->values[(size_t)node * (size_t)series->length + (size_t)time] =
            means[node].count ? (float)(means[node].sum / means[node].count) : NAN;
        means[node] = (Mean){0};
    }
}

static pith_status read_all(Reader *reader) {
    const pith_correlate_options *options = reader->options;
    Cohort *cohort = reader->cohort;
    Mean *means;
    if (options->transposed)
        return FAIL(PITH_BAD_OPTION, "--transpose is for tables; leave it out");
    TRY(open_like_first(reader, options->paths[0], true));
    if (options->labels)
        TRY(read_labels(reader));
    TRY(choose_nodes(reader));
    TRY_NEW(reader->arena, means, cohort->names.count);
    for (; cohort->count < options->count; cohort->count++) {
        Series *series = &cohort->subjects[cohort->count];
        TRY(open_like_first(reader, options->paths[cohort->count], true));
        series->length = reader->scan.volumes;
        TRY_NEW(reader->arena, series->values,
                (size_t)cohort->names.count * (size_t)series->length);
        for (int time = 0; time < series->length; time++) {
            TRY(monitor_progress(reader->monitor, (pith_progress){"reading", "volumes", time,
                                                                  .total = series->length}));
            TRY(scan_read_volume(&reader->scan));
            average_volume(reader, means, series, time);
        }
    }
    return PITH_OK;
}

pith_status cohort_read_scans(Arena *arena, const pith_correlate_options *options,
                              const pith_monitor *monitor, Cohort *cohort) {
    Reader reader = {arena, options, monitor, .cohort = cohort};
    pith_status status = read_all(&reader);
    scan_close(&reader.scan);
    return status;
}
