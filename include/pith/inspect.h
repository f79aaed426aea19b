/* Looking at a data set, an image or a model before relying on it. */
#ifndef PITH_INSPECT_H
#define PITH_INSPECT_H

#include "pith/train.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { PITH_PATH_DATA, PITH_PATH_IMAGE, PITH_PATH_MODEL } pith_path_kind;

/* A model is a folder with a config.json, or a Hugging Face name that is no file here. */
PITH_API pith_path_kind pith_path_kind_of(const char *path);

typedef struct {
    int height, width;
} pith_size;

typedef struct {
    int64_t train, val, test;
} pith_split_counts;

typedef struct {
    int classes;
    const char **class_names;
    pith_split_counts *class_images; /* for each class */
    pith_split_counts images;        /* that can be read */
    const char *grouped_by;          /* such as "the column 'patient'"; NULL without groups */
    pith_split_counts groups;
    pith_size smallest, median, largest; /* by area */
    int problem_count;
    const char **problems; /* a line each: broken or missing files, duplicates, leaks */
    int sheet_classes;     /* how many of the first classes have a row of the contact sheet */
    void *memory;
} pith_data_facts;

/* Lists, checks and splits `options->data` as pith_train would, but goes on past files that are
 * missing or broken. Unless `sheet` is NULL, writes that PNG file with a row of training images for
 * each class as the network would get them: 224 pixels a side and not augmented, unless the options
 * say otherwise. */
PITH_API pith_status pith_inspect_data(const pith_train_options *options,
                                       const pith_runtime *runtime, const char *sheet,
                                       pith_data_facts *facts);
PITH_API void pith_data_facts_free(pith_data_facts *facts);

typedef struct {
    pith_size size;    /* upright */
    int frames, frame; /* how many the file holds, and which was read, from 1 */
    struct {
        int left, top, right, bottom;
    } foreground; /* what PITH_CROP_FOREGROUND keeps */
} pith_image_facts;

/* Unless `out` is NULL, writes that PNG file with the image as it is decoded: upright, in 8 bits.
 */
PITH_API pith_status pith_inspect_image(const char *path, const pith_runtime *runtime,
                                        const char *out, pith_image_facts *facts);

/* The same pixels in memory, as RGB, for pith_image_free. */
PITH_API pith_status pith_image_read(const char *path, const pith_runtime *runtime,
                                     pith_image *image);
PITH_API void pith_image_free(pith_image *image);

/* Gives the model's configuration as the JSON of a Pith folder's config.json, with the number of
 * `parameters`, for the caller to free(). */
PITH_API pith_status pith_inspect_model(const char *model, const pith_runtime *runtime,
                                        char **configuration);

#ifdef __cplusplus
}
#endif
#endif
