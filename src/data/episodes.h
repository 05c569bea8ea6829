// A table's signals, and the ends of episodes that they mark.
#pragma once

#include "data/timeline.h"
#include "data/transitions.h"

// Fills in the SIGNAL_COLUMNS columns to look for. They stand just before the time.
void episodes_ask(const Task *task, Column *columns);

// Once a table is read: a blank signal is 0, and a column of flags must hold only 0 and 1.
prudent_status episodes_check(Table *table, Column *columns, Place place, prudent_error *error);

// Once its rows are in order: numbers the episodes afresh, so that flags end them too. A flagged
// row is an episode's last, unless an episode column says that the next holds the state reached.
void episodes_number(Table *table, const Column *columns);

// Those of the step from a row.
Signals row_signals(const Table *table, const Column *columns, size_t row);

// Whether the row is flagged as terminated or as truncated.
bool row_is_flagged(const Table *table, size_t row);
