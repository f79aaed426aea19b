/* Running operations through a back end's table. */
#include "backend/backend.h"

#include "backend/profile.h"
#include "ops/reference.h"

OpMemory backend_op_memory(const Backend *backend, const Op *op, int images) {
    const Kernels *kernels = &backend->kernels[op->kind];
    return kernels->memory ? kernels->memory(backend, op, images) : (OpMemory){0};
}

void backend_forward(Backend *backend, const Op *op, int images) {
    Pass pass = backend->kernels[op->kind].forward;
    profile_start(backend);
    if (pass)
        pass(backend, op, images);
    else
        reference_ops[op->kind].forward(op, images);
    profile_stop(backend, op, PITH_PASS_FORWARD, images);
}

void backend_backward(Backend *backend, const Op *op, int images) {
    Pass pass = backend->kernels[op->kind].backward;
    profile_start(backend);
    if (pass)
        pass(backend, op, images);
    else
        reference_ops[op->kind].backward(op, images);
    profile_stop(backend, op, PITH_PASS_BACKWARD, images);
}

void backend_run_passes(Backend *backend, const Op *ops, int count, int images) {
    for (int i = 0; i < count; i++)
        backend_forward(backend, &ops[i], images);
    for (int i = count - 1; i >= 0; i--) {
        if (!ops[i].backward)
            continue;
        backend_backward(backend, &ops[i], images);
        if (backend->listener.after_backward)
            backend->listener.after_backward(backend->listener.user, &ops[i]);
    }
}

void backend_close(Backend *backend) {
    if (backend)
        backend->close(backend);
}
