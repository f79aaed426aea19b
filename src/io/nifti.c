/* libnifti interprets the header. Its own reader would hold the whole file, guess at other files of
 * a like name, and print its complaints; so zlib brings the bytes, and they are checked first. */
#include "io/nifti.h"

#include <nifti2_io.h>

#include "base/file.h"
#include "io/gzip.h"

typedef union {
    nifti_1_header one;
    nifti_2_header two;
} Header;

/* 1, 2, or 0 for any other file. */
static int read_header(gzFile file, Header *header, bool *swapped) {
    *header = (Header){0};
    int bytes = gzread(file, header, sizeof *header);
    for (int version = 1; version <= 2; version++) {
        uint32_t size = version == 1 ? sizeof header->one : sizeof header->two;
        const char *magic = version == 1 ? header->one.magic : header->two.magic;
        *swapped = (uint32_t)header->one.sizeof_hdr == __builtin_bswap32(size);
        if (bytes >= (int)size && (*swapped || (uint32_t)header->one.sizeof_hdr == size) &&
            magic[0] == 'n' && magic[2] == '0' + version && !magic[3])
            return version;
    }
    return 0;
}

bool is_nifti(const char *path) {
    gzFile file = is_file(path) ? gzopen(path, "rbe") : NULL;
    Header header;
    bool swapped, found = file && read_header(file, &header, &swapped);
    gzclose(file);
    return found;
}

#define EACH_TYPE(DO)                                                                              \
    DO(DT_UINT8, uint8_t)                                                                          \
    DO(DT_INT8, int8_t)                                                                            \
    DO(DT_INT16, int16_t)                                                                          \
    DO(DT_UINT16, uint16_t)                                                                        \
    DO(DT_INT32, int32_t)                                                                          \
    DO(DT_UINT32, uint32_t)                                                                        \
    DO(DT_INT64, int64_t)                                                                          \
    DO(DT_UINT64, uint64_t)                                                                        \
    DO(DT_FLOAT32, float)                                                                          \
    DO(DT_FLOAT64, double)

static int bytes_of(int type) {
#define SIZE(code, Type) type == (code) ? (int)sizeof(Type):
    return EACH_TYPE(SIZE) 0;
#undef SIZE
}

static void convert(Scan *scan) {
#define CONVERT(code, Type)                                                                        \
    for (int i = 0; scan->type == (code) && i < scan->voxels; i++)                                 \
        scan->values[i] =                                                                          \
            (float)((double)((const Type *)scan->raw)[i] * scan->slope + scan->intercept);
    EACH_TYPE(CONVERT)
#undef CONVERT
}

static pith_status take_shape(const Header *header, int version, Scan *scan) {
    double sizes[8], beyond = 1;
    for (int axis = 0; axis < 8; axis++) {
        sizes[axis] = (double)(version == 1 ? header->one.dim[axis] : header->two.dim[axis]);
        sizes[axis] = axis > 0 && axis > sizes[0] ? 1 : sizes[axis];
        if (sizes[axis] < 1 || sizes[0] > 7)
            return FAIL(PITH_BAD_INPUT, "%s: its header has a bad size; save it again", scan->path);
        beyond *= axis > 4 ? sizes[axis] : 1;
    }
    scan->type = version == 1 ? header->one.datatype : header->two.datatype;
    scan->value_bytes = bytes_of(scan->type);
    if (beyond > 1 || !scan->value_bytes ||
        (version == 1 ? header->one.magic : header->two.magic)[1] != '+')
        return FAIL(PITH_BAD_INPUT,
                    "%s: it is CIFTI, complex, in colour or half of a pair; give one .nii file of "
                    "real numbers in up to four dimensions, or a table",
                    scan->path);
    if (sizes[1] * sizes[2] * sizes[3] > MAX_VOXELS || sizes[4] > MAX_VOLUMES)
        return FAIL(PITH_BAD_INPUT, "%s: past the limit of %d voxels or %d volumes; resample it",
                    scan->path, MAX_VOXELS, MAX_VOLUMES);
    scan->grid = (Grid){.size = {(int)sizes[1], (int)sizes[2], (int)sizes[3]}};
    scan->voxels = (int)(sizes[1] * sizes[2] * sizes[3]);
    scan->volumes = (int)sizes[4];
    return PITH_OK;
}

static pith_status take_meaning(const Header *header, int version, Scan *scan) {
    nifti_image *image = version == 1 ? nifti_convert_n1hdr2nim(header->one, NULL)
                                      : nifti_convert_n2hdr2nim(header->two, NULL);
    if (!image)
        return FAIL(PITH_BAD_INPUT, "%s: its header is damaged; save it again", scan->path);
    scan->slope = image->scl_slope != 0 ? image->scl_slope : 1;
    scan->intercept = image->scl_slope != 0 ? image->scl_inter : 0;
    scan->grid.placed = image->sform_code > 0 || image->qform_code > 0;
    memcpy(scan->grid.to_world, (image->sform_code > 0 ? &image->sto_xyz : &image->qto_xyz)->m,
           sizeof scan->grid.to_world);
    int64_t offset = image->iname_offset;
    nifti_image_free(image);
    return gzseek(scan->file, offset, SEEK_SET) < 0 ? fail_errno(scan->path, "read") : PITH_OK;
}

static pith_status fail_cut_off(const Scan *scan) {
    return FAIL(PITH_BAD_INPUT, "%s: it is cut off or damaged; copy it again", scan->path);
}

pith_status scan_open(const char *path, Scan *scan) {
    *scan = (Scan){path, .file = gzopen(path, "rbe")};
    if (!scan->file)
        return fail_errno(path, "open");
    gzbuffer(scan->file, 1 << 18);
    Header header;
    int version = read_header(scan->file, &header, &scan->swapped);
    if (!version)
        return FAIL(PITH_BAD_INPUT, "%s: not a NIfTI image; give a .nii or .nii.gz file", path);
    if (scan->swapped)
        swap_nifti_header(&header, version);
    TRY(take_shape(&header, version, scan));
    if (!gzip_could_hold(scan->file, path,
                         (double)scan->voxels * scan->value_bytes * scan->volumes))
        return fail_cut_off(scan);
    TRY(take_meaning(&header, version, scan));
    TRY_SET(scan->raw,
            arena_allocate(&scan->arena, (size_t)scan->voxels, (size_t)scan->value_bytes));
    TRY_NEW(&scan->arena, scan->values, scan->voxels);
    return PITH_OK;
}

pith_status scan_read_volume(Scan *scan) {
    if (gzfread(scan->raw, (size_t)scan->value_bytes, (size_t)scan->voxels, scan->file) !=
        (size_t)scan->voxels)
        return fail_cut_off(scan);
    if (scan->swapped && scan->value_bytes > 1)
        nifti_swap_Nbytes(scan->voxels, scan->value_bytes, scan->raw);
    convert(scan);
    return PITH_OK;
}

void scan_close(Scan *scan) {
    gzclose(scan->file);
    arena_free(&scan->arena);
    *scan = (Scan){0};
}

pith_status scan_check_grid(const Scan *scan, const Grid *grid, const char *like) {
    const int *own = scan->grid.size;
    if (memcmp(own, grid->size, sizeof grid->size) != 0)
        return FAIL(PITH_BAD_INPUT,
                    "%s: it has %dx%dx%d voxels, and %s has %dx%dx%d; resample one to the other",
                    scan->path, own[0], own[1], own[2], like, grid->size[0], grid->size[1],
                    grid->size[2]);
    for (int i = 0; grid->placed && scan->grid.placed && i < 12; i++)
        if (fabs(scan->grid.to_world[i / 4][i % 4] - grid->to_world[i / 4][i % 4]) > 0.01)
            return FAIL(PITH_BAD_INPUT,
                        "%s: its voxels lie elsewhere than those of %s (another affine); resample "
                        "one to the other",
                        scan->path, like);
    return PITH_OK;
}
