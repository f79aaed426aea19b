/* The arrays that may be gzipped: MNIST's IDX files with their names of classes, and NIfTI. */
#include "fuzz.h"
#include "io/nifti.h"
#include "listing.h"

static pith_status read_volumes(const char *path, Scan *scan) {
    TRY(scan_open(path, scan));
    REQUIRE(is_nifti(path));
    TRY(scan_check_grid(scan, &scan->grid, path));
    for (int volume = 0; volume < scan->volumes; volume++)
        TRY(scan_read_volume(scan));
    return PITH_OK;
}

static pith_status read_files(void) {
    if (!is_file("scan.nii"))
        return fuzz_list(source_of_idx_files, ".", NULL);
    Scan scan;
    const pith_status status = read_volumes("scan.nii", &scan);
    scan_close(&scan);
    return status;
}

const FuzzTarget FUZZ_IDX = {
    "idx",
    {"train-images-idx3-ubyte", "train-labels-idx1-ubyte", "classes.txt", "scan.nii"},
    read_files};
