/* What `pith inspect` says of a data set. */
#ifndef PITH_CLI_DATA_FACTS_H
#define PITH_CLI_DATA_FACTS_H

#include "json.h"
#include "pith/pith.h"

json_t *data_facts_json(const pith_data_facts *facts);

/* `sheet` is the contact sheet that was written, or NULL. */
void print_data_facts(const pith_data_facts *facts, const char *sheet);

#endif
