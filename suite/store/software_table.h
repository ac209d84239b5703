/* Many cases ran with the same software. A file lists each such set once, under "software", and a
 * case's provenance has the number of its own. */
#ifndef STORE_SOFTWARE_TABLE_H
#define STORE_SOFTWARE_TABLE_H

#include <jansson.h>

void software_table_make(json_t *document, json_t *cases);
void software_table_undo(json_t *document);

#endif
