#include "api/open.h"

#include "base/threads.h"
#include "model/architecture.h"
#include "model/checkpoint.h"

pith_status open_device(const pith_runtime *runtime, Backend **backend) {
    TRY(threads_use(runtime->threads));
    return backend_open(runtime->device, runtime->precision, backend);
}

typedef pith_status Load(const char *name_or_folder, int height, int width,
                         const pith_monitor *monitor, Model *model);

static pith_status open_with(Load *load, const pith_model_options *options,
                             const pith_runtime *runtime, Model *model) {
    if (!options->from == !options->arch)
        return FAIL(PITH_BAD_OPTION, "give either --from or --arch");
    if (options->from)
        TRY(load(options->from, options->height, options->width, &runtime->monitor, model));
    else
        TRY(model_create(options->arch, options->height, options->width, runtime->seed, model));
    return wiring_apply(model, &options->wiring, runtime->seed, &runtime->monitor);
}

pith_status open_model(const pith_model_options *options, const pith_runtime *runtime,
                       Model *model) {
    return open_with(model_load, options, runtime, model);
}

pith_status open_model_to_run(const pith_model_options *options, const pith_runtime *runtime,
                              Model *model) {
    return open_with(model_load_to_run, options, runtime, model);
}
