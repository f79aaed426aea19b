#ifndef PITH_FUZZ_LISTING_H
#define PITH_FUZZ_LISTING_H

#include "data/source.h"

/* Lists each part of the data set that `find` sees at `path`, and checks its samples. */
pith_status fuzz_list(pith_status (*find)(Walk *walk, Source *source), const char *path,
                      const pith_data_options *options);

#endif
