// A log that the caller holds in memory.
#pragma once

#include "data/table.h"

// As table_read.
prudent_status table_adopt(const prudent_table *given, const DataSettings *settings,
                           Column *columns, size_t count, Table *table, LogCounts *counts,
                           prudent_error *error);
