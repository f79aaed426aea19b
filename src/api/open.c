#include "api/open.h"

#include "base/threads.h"
#include "model/architecture.h"
#include "model/checkpoint.h"

pith_status open_device(const pith_runtime *runtime, Backend **backend) {
    TRY(threads_use(runtime->threads));
    return backend_open(runtime->device, runtime->precision, backend);
}

pith_status open_model(const pith_model_options *options, const pith_runtime *runtime,
                       Model *model) {
    if (!options->from == !options->arch)
        return FAIL(PITH_BAD_OPTION, "give either --from or --arch");
    if (options->from)
        TRY(model_load(options->from, options->height, options->width, &runtime->monitor, model));
    else
        TRY(model_create(options->arch, options->height, options->width, runtime->seed, model));
    return wiring_apply(model, &options->wiring, runtime->seed);
}
