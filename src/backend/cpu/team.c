#include "backend/cpu/team.h"

typedef struct {
    const Op *op;
    int images, count, parts;
    PartialPass pass;
} Sharing;

static void run_part(const void *context, int part, int thread) {
    const Sharing *s = context;
    s->pass(s->op, s->images, share_of(s->count, 1, part, s->parts), part);
}

void team_share(const Backend *backend, const Op *op, int images, int count, PartialPass pass) {
    int parts = cpu_of(backend)->parts;
    crew_for(parts, parts, run_part, &(Sharing){op, images, count, parts, pass});
}
