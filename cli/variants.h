/* A sweep's variants: the options of `train`, read again with some of them changed. */
#ifndef PITH_CLI_VARIANTS_H
#define PITH_CLI_VARIANTS_H

#include "pith/pith.h"
#include "values.h"

typedef struct {
    pith_variant *list;
    char **words; /* for each, the copy of its name that its options point into */
    int count;
} Variants;

/* First each of `settings`, such as "init=hcore pretrain=5"; then every combination of `varied`,
 * such as "lr=1e-4/1e-3". With neither, the options as they are. Returns the exit status; free the
 * variants after a failure too. */
int variants_read(const char *data, const TextList *settings, const TextList *varied,
                  Variants *variants);
void variants_free(Variants *variants);

#endif
