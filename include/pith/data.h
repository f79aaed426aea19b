/* How a data set is read, and what a network is shown of it. All zeros means the defaults. */
#ifndef PITH_DATA_H
#define PITH_DATA_H

#include "pith/options.h"

/* A column that is not named here is told by its name in the table. A group is a patient, or
 * whatever else no split may part. */
typedef struct {
    const char *images; /* the folder of a table's files; NULL: the table's own */
    const char *file_column, *label_column;
    const char *group_column; /* "none" for no groups, not even DICOM files' patients */
    /* A regular expression, as in Perl, whose first parentheses find the group in a file's name; or
     * in its path, if the expression has a '/'. */
    const char *group_pattern;
    const char *label_map; /* such as "1=normal;2,3=benign;0=", which leaves out label 0 */
} pith_data_options;

typedef enum {
    PITH_CROP_DEFAULT,    /* as the starting model, if Pith trained it; else none */
    PITH_CROP_NONE,       /* the network sees the whole image */
    PITH_CROP_FOREGROUND, /* it sees the box around what lies on a black or white ground */
} pith_crop;

#endif
