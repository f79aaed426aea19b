/* CIFAR's records and names of classes; and the parts of images that Pith reads without a library:
 * PNM, and the turning that EXIF asks for. */
#include "fuzz.h"
#include "io/decoder.h"
#include "io/exif.h"
#include "listing.h"

/* A file in another format would test that format's library, and is only told apart. */
static pith_status read_pnm(const char *path, Image *image) {
    MappedFile file;
    TRY(file_map(path, &file));
    const bool is_ours = file.size <= 128 ? !file.size || file.bytes[0] == 'P'
                                          : file.bytes[0] == 'P' && file.bytes[128] != 'D';
    file_unmap(&file);
    if (!is_image_file(path) || !is_ours)
        return FAIL(PITH_BAD_INPUT, "%s: not PNM", path);
    return image_read(path, image);
}

static pith_status turn(const char *path, Image *image) {
    MappedFile file;
    TRY(file_map(path, &file));
    const int orientation = file.size ? exif_orientation(file.bytes, file.size) : 0;
    file_unmap(&file);
    return exif_make_upright(image, orientation);
}

static pith_status read_files(void) {
    if (!is_file("image"))
        return fuzz_list(source_of_cifar_files, ".", NULL);
    Image image = {0};
    pith_status status = read_pnm("image", &image);
    if (status == PITH_OK && is_file("exif"))
        status = turn("exif", &image);
    fuzz_touch(image.pixels, image_bytes(image.height, image.width));
    image_free(&image);
    return status;
}

const FuzzTarget FUZZ_CIFAR = {"cifar",
                               {"test_batch.bin", "batches.meta.txt", "train.bin", "test.bin",
                                "fine_label_names.txt", "image", "exif"},
                               read_files};
