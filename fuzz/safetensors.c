/* A safetensors file: alone, redrawn by Hcore-Init, as a model's weights, and as a run's state. */
#include "io/safetensors.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fuzz.h"
#include "model.h"
#include "model/source.h"
#include "pith/hcore.h"
#include "train/state.h"

static void read_tensors(const Safetensors *file) {
    for (const StoredTensor *tensor = file->tensors; tensor < file->tensors + file->count;
         tensor++) {
        REQUIRE(safetensors_find(file, tensor->name) == tensor);
        fuzz_touch(tensor->data, tensor->bytes);
        float *values = malloc(sizeof *values * (tensor->bytes / 2 + 1));
        const pith_status status = safetensors_read(file, tensor, values);
        REQUIRE(status == PITH_OK || status == PITH_UNSUPPORTED);
        free(values);
    }
}

static void redraw(const Safetensors *original) {
    const pith_hcore_options options = {WEIGHTS_FILE, .out = "redrawn"};
    if (pith_hcore(&options, &(pith_runtime){.threads = 1}) != PITH_OK)
        return;
    Safetensors copy;
    REQUIRE(safetensors_open(options.out, &copy) == PITH_OK && copy.count == original->count);
    safetensors_close(&copy);
    unlink(options.out);
}

/* A header's length is written as "????????", so that it stays right when the header changes. It
 * then ends with its line. */
static pith_status fill_length(const char *path) {
    MappedFile file;
    if (!is_file(path))
        return PITH_OK;
    TRY(file_map(path, &file));
    uint64_t length = 0;
    if (file.size > sizeof length && memcmp(file.bytes, "????????", sizeof length) == 0) {
        const uint8_t *end = memchr(file.bytes, '\n', file.size);
        length = (end ? (size_t)(end + 1 - file.bytes) : file.size) - sizeof length;
    }
    file_unmap(&file);
    if (length) {
        FILE *stream = fopen(path, "r+be");
        REQUIRE(stream && fwrite(&length, sizeof length, 1, stream) == 1 && fclose(stream) == 0);
    }
    return PITH_OK;
}

static pith_status read_files(void) {
    TRY(fill_length(WEIGHTS_FILE));
    TRY(fill_length(STATE_FILE));
    if (is_file(CONFIG_FILE))
        return fuzz_load_model(0);
    Safetensors file;
    TRY(safetensors_open(WEIGHTS_FILE, &file));
    read_tensors(&file);
    redraw(&file);
    safetensors_close(&file);
    return PITH_OK;
}

const FuzzTarget FUZZ_SAFETENSORS = {
    "safetensors", {WEIGHTS_FILE, CONFIG_FILE, STATE_FILE}, read_files};
