// A table that is filled in once, and then written as text or into a page.
#pragma once

#include "core/buffer.h"

enum { MOST_TABLE_COLUMNS = 32 };

// Start from {0}. The first row has the headings.
typedef struct {
    Buffer cells; // each ends with a NUL, and each row with a newline
} Table;

void table_cell(Table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));
void table_end_row(Table *table);

// Writes it to whichever of the two is not NULL, and frees it.
void table_finish(Table *table, Buffer *text, Buffer *page);
