#include "api/inspect.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "io/foreground.h"
#include "io/hub.h"
#include "model/checkpoint.h"
#include "model/config.h"

pith_path_kind pith_path_kind_of(const char *path) {
    Path config;
    if (!is_folder(path) && is_image_file(path))
        return PITH_PATH_IMAGE;
    if (is_file(path) && fnmatch("*.@(safetensors|onnx|pt|pth|ckpt)", path, FNM_EXTMATCH) == 0)
        return PITH_PATH_MODEL; /* whose loader says what to give instead */
    if (path_format(&config, "%s/" CONFIG_FILE, path) == PITH_OK && is_file(config.text))
        return PITH_PATH_MODEL;
    /* data/typo has the form of a name too, but then data/ is here. */
    if (access(path, F_OK) == 0 || !hub_is_name(path) ||
        path_format(&config, "%.*s", (int)strcspn(path, "/"), path) != PITH_OK)
        return PITH_PATH_DATA;
    return is_folder(config.text) ? PITH_PATH_DATA : PITH_PATH_MODEL;
}

pith_status inspect_check_out(const char *out) {
    if (out && fnmatch("*.png", out, FNM_CASEFOLD) != 0)
        return FAIL(PITH_BAD_OPTION, "--out %s: give a file name that ends in .png", out);
    return PITH_OK;
}

pith_status inspect_spare_input(const char *out, const char *input) {
    if (is_same_file(out, input))
        return FAIL(PITH_BAD_OPTION,
                    "--out %s: it is an image being inspected; choose another name", out);
    return PITH_OK;
}

pith_status pith_inspect_image(const char *path, const pith_runtime *runtime, const char *out,
                               pith_image_facts *facts) {
    Image image;
    Frame frame;
    TRY(inspect_check_out(out));
    TRY(inspect_spare_input(out, path));
    TRY(image_read_frame(path, &image, &frame));
    frame_report(&runtime->monitor, path, frame);
    const Box box = foreground_box(&image);
    *facts = (pith_image_facts){{image.height, image.width},
                                MAX(frame.count, 1),
                                frame.index + 1,
                                {(int)box.left, (int)box.top, (int)box.right, (int)box.bottom}};
    const pith_status status = out ? image_write_png(&image, out) : PITH_OK;
    image_free(&image);
    return status;
}

pith_status pith_image_read(const char *path, const pith_runtime *runtime, pith_image *image) {
    Image decoded;
    Frame frame;
    *image = (pith_image){0};
    TRY(image_read_frame(path, &decoded, &frame));
    frame_report(&runtime->monitor, path, frame);
    *image = (pith_image){decoded.pixels, decoded.height, decoded.width, .channels = 3};
    return PITH_OK;
}

void pith_image_free(pith_image *image) {
    image_free(&(Image){image->height, image->width, (uint8_t *)image->pixels});
    *image = (pith_image){0};
}

pith_status pith_inspect_model(const char *name, const pith_runtime *runtime,
                               char **configuration) {
    Model model;
    *configuration = NULL;
    TRY(model_load_to_run(name, 0, 0, &runtime->monitor, &model));
    json_t *config = config_from_model(&model);
    if (json_object_set_new(config, "parameters", json_integer(weights_total(&model.weights))) == 0)
        *configuration = json_print(config, JSON_COMPACT);
    json_decref(config);
    model_free(&model);
    return *configuration ? PITH_OK : FAIL_NO_MEMORY_FOR(name);
}
