#include "report/onnx/export.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "api/open.h"
#include "api/run_files.h"
#include "base/monitor.h"
#include "base/threads.h"
#include "data/fold_index.h"

/* A slip of the hand must not cost a run its weights, or the user a photo. */
static bool may_replace(const char *path) {
    struct stat info;
    return stat(path, &info) != 0 ||
           (S_ISREG(info.st_mode) && (info.st_size == 0 || !fnmatch("*.onnx", path, FNM_CASEFOLD)));
}

static pith_status check_options(const pith_export_options *options, const pith_runtime *runtime) {
    if (!options->onnx || !*options->onnx)
        return FAIL(PITH_BAD_OPTION, "give --onnx FILE, the file to write");
    if (!may_replace(options->onnx))
        return FAIL(PITH_BAD_OPTION,
                    "--onnx %s: that exists, and is no .onnx file to replace; give another name",
                    options->onnx);
    if (options->batch < 0 || options->batch > MAX_BATCH)
        return FAIL(PITH_BAD_OPTION, "--batch %d: give 1 to %d", options->batch, MAX_BATCH);
    if (runtime->precision > PITH_PRECISION_FP32)
        return FAIL(PITH_BAD_OPTION, "--precision: a model is exported in fp32; leave the option "
                                     "out, and let the runtime lower the precision");
    return PITH_OK;
}

static void tell_differences(const Model *model, const char *from, const pith_monitor *monitor) {
    if (model->fit.mode == FIT_FOREGROUND)
        monitor_notice(monitor, "the model reads an image's foreground alone: resize the box that "
                                "`pith inspect IMAGE` gives, not the whole image");
    if (from && folder_holds(from, FOLDS_FOLDER "/" FOLD_INDEX_FILE))
        monitor_notice(monitor,
                       "this is the study's last model, which answers for new images and has seen "
                       "the study's own; the folds' models are %s/" FOLDS_FOLDER "/1 and so on",
                       from);
}

pith_status pith_export(const pith_export_options *options, const pith_runtime *runtime,
                        pith_export_result *result) {
    const pith_model_options *source = &options->model;
    TRY(check_options(options, runtime));
    TRY(threads_use(runtime->threads));
    Model model = {0};
    pith_export_result unwanted;
    pith_status status = open_model_to_run(source, runtime, &model);
    if (status == PITH_OK)
        status = onnx_export(&model, source->from ? source->from : source->arch, options,
                             result ? result : &unwanted);
    if (status == PITH_OK)
        tell_differences(&model, source->from, &runtime->monitor);
    model_free(&model);
    return status;
}
