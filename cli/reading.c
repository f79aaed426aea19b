/* The options that say how DATA is read. */
#include "shared.h"
#include "values.h"

static const Option READING[] = {
    {"--images", "DIR", read_text, &shared.reading.images,
     "where a table's files are (default: beside the table)"},
    {"--file-column", "NAME", read_text, &shared.reading.file_column,
     "the table's column of file names, if it cannot be told"},
    {"--label-column", "NAME", read_text, &shared.reading.label_column, "its column of labels"},
    {"--group-column", "NAME|none", read_text, &shared.reading.group_column,
     "its column of patients, whose images stay in one split"},
    {"--group-pattern", "REGEX", read_text, &shared.reading.group_pattern,
     "find the patient in each file's name, as '^([^_]+)_' does"},
    {"--label-map", "MAP", read_text, &shared.reading.label_map,
     "merge, rename or drop labels: '1=normal;2,3=benign;0='"},
    {0},
};

const OptionGroup READING_OPTIONS = {"Labels and patients", READING};
