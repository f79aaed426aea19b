#include "backend/profile.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/monitor.h"

static double seconds_when_idle(Backend *backend) {
    char nothing = 0;
    pith_status status = backend->download(backend, &nothing, &nothing, 0);
    if (backend->profile->status == PITH_OK)
        backend->profile->status = status;
    return seconds_now();
}

/* Each product of the forward pass has one gradient for each of its two factors. */
static int64_t backward_multiply_adds(const Op *op) {
    int64_t forward = op_multiply_adds(op);
    return op->parameters[0] ? forward * (op->in[0]->has_grad + op->trains) : 2 * forward;
}

static pith_profile_row *add_row(Profile *profile, const pith_profile_row *like) {
    if (profile->count == profile->capacity) {
        int capacity = 2 * profile->capacity + 32;
        pith_profile_row *rows = realloc(profile->rows, (size_t)capacity * sizeof *rows);
        if (!rows) {
            profile->status = FAIL_NO_MEMORY();
            return NULL;
        }
        profile->rows = rows;
        profile->capacity = capacity;
    }
    profile->rows[profile->count] = *like;
    return &profile->rows[profile->count++];
}

static pith_profile_row *row_like(Profile *profile, const pith_profile_row *like) {
    for (pith_profile_row *row = profile->rows; row != profile->rows + profile->count; row++)
        if (row->pass == like->pass && strcmp(row->operation, like->operation) == 0 &&
            strcmp(row->shape, like->shape) == 0)
            return row;
    return add_row(profile, like);
}

static void add_call(Profile *profile, const pith_profile_row *like, double now,
                     int64_t multiply_adds) {
    pith_profile_row *row = row_like(profile, like);
    if (!row)
        return;
    row->calls++;
    row->seconds += now - profile->started;
    row->multiply_adds += multiply_adds;
}

void profile_start(Backend *backend) {
    if (backend->profile)
        backend->profile->started = seconds_when_idle(backend);
}

void profile_stop(Backend *backend, const Op *op, pith_pass pass, int images) {
    if (!backend->profile)
        return;
    double now = seconds_when_idle(backend);
    const Tensor *in = op->in[0], *out = op->out[0];
    pith_profile_row like = {.operation = op_name(op->kind), .pass = pass};
    snprintf(like.shape, sizeof like.shape, "%dx%d > %dx%d%s", in->tokens, in->width, out->tokens,
             out->width, op->mask.bits ? " masked" : "");
    int64_t each = pass == PITH_PASS_FORWARD ? op_multiply_adds(op) : backward_multiply_adds(op);
    add_call(backend->profile, &like, now, each * images);
}

void profile_stop_update(Backend *backend) {
    if (backend->profile)
        add_call(backend->profile,
                 &(pith_profile_row){.operation = "AdamW", .pass = PITH_PASS_UPDATE},
                 seconds_when_idle(backend), 0);
}

static int slower_first(const void *left, const void *right) {
    const pith_profile_row *a = left, *b = right;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

void profile_finish(Profile *profile, int steps) {
    for (int i = 0; i < profile->count; i++) {
        profile->rows[i].calls /= steps;
        profile->rows[i].seconds /= steps;
        profile->rows[i].multiply_adds /= steps;
    }
    if (profile->count > 0)
        qsort(profile->rows, (size_t)profile->count, sizeof *profile->rows, slower_first);
}
