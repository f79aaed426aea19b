#include "model/routine.h"

#include "model/architecture.h"
#include "model/builder.h"

enum { HEAD_AND_OBJECTIVE = 2 };

static void objective(Builder *b) {
    Routine *routine = b->routine;
    routine->labels = input(b, TYPE_I32, 1, 1);
    if (b->options->gradients == GRADIENTS_OF_INPUTS) {
        add(b, (Op){OP_CLASS_LOGIT,
                    {routine->logits, routine->labels},
                    .out = {inner(b, TYPE_F32, 1, 1)}});
        return;
    }
    routine->loss_weights = input(b, TYPE_F32, 1, 1);
    routine->losses = add(b, (Op){OP_CROSS_ENTROPY,
                                  {routine->logits, routine->labels, routine->loss_weights},
                                  {result(b, 1, 1)},
                                  .smoothing = b->options->smoothing});
}

pith_status routine_build(const Model *model, const Parameters *parameters,
                          const RoutineOptions *options, Routine *routine) {
    *routine = (Routine){0};
    const Architecture *architecture = architecture_of(model);
    Backend *backend = parameters->backend;
    Program *program = &routine->program;
    TRY(program_begin(backend, architecture->count_ops(model) + HEAD_AND_OBJECTIVE, program));
    program->least_images = architecture->least_images;
    Builder b = {model, parameters, options, routine, program, .act = backend->activations};

    architecture->build(&b);
    if (model->classes > 0)
        routine->logits = linear(&b, "head", routine->features, result(&b, 1, model->classes));
    if (options->gradients != GRADIENTS_NONE)
        objective(&b);
    program_derive(program, options->gradients);
    return PITH_OK;
}
