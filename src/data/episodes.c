#include "data/episodes.h"

static size_t signal_index(const Table *table, Role role) {
    return table->width - 2 - SIGNAL_COLUMNS + (role - ROLE_REWARD);
}

static bool wants(const Task *task, Role role) {
    bool learns_reward = task_learns_reward(task);
    return role == ROLE_REWARD ? learns_reward
           : role == ROLE_COST ? learns_reward || task_has_learnt_hazard(task)
                               : true;
}

void episodes_ask(const Task *task, Column *columns) {
    const DataSettings *data = &task->data;
    for (Role role = ROLE_REWARD; role <= ROLE_TRUNCATED; role++) {
        const char *name = SIGNAL_NAMES[role - ROLE_REWARD];
        size_t mapped = FIND_NAME(data->columns, name);
        const char *heading = mapped < data->columns.count ? data->columns.items[mapped].value.text
                              : FIND_NAME(data->keep_columns, name) < data->keep_columns.count
                                  ? name
                                  : NULL;
        *columns++ = wants(task, role) ? (Column){heading, role, .optional = !heading,
                                                  .lenient = role >= ROLE_TERMINATED}
                                       : (Column){.optional = true};
    }
}

// Returns whether each value is then 0 or 1.
static bool zero_blanks(Table *table, size_t index, bool missing_too) {
    bool flags = true;
    for (size_t row = 0; row < table->count; row++) {
        double *value = &table_row(table, row)[index];
        *value = *value == BLANK || (missing_too && isnan(*value)) ? 0 : *value;
        flags &= *value == 0 || *value == 1;
    }
    return flags;
}

prudent_status episodes_check(Table *table, Column *columns, Place place, prudent_error *error) {
    for (Role role = ROLE_REWARD; table->has_signals && role <= ROLE_TRUNCATED; role++) {
        size_t index = signal_index(table, role);
        bool is_flag = role >= ROLE_TERMINATED;
        if (zero_blanks(table, index, is_flag) || !is_flag)
            continue;
        if (columns[index].heading)
            return FAIL_AT(error, place, "the column '%.80s' marks ends, so it must hold 0 or 1",
                           columns[index].heading);

        // Only its name suggested it, so it is something else, such as a count of timeouts.
        columns[index].field = NO_FIELD;
        for (size_t row = 0; row < table->count; row++)
            table_row(table, row)[index] = 0;
    }
    return PRUDENT_OK;
}

bool row_is_flagged(const Table *table, size_t row) {
    const double *values = table_row(table, row);
    return table->has_signals && (values[signal_index(table, ROLE_TERMINATED)] == 1 ||
                                  values[signal_index(table, ROLE_TRUNCATED)] == 1);
}

void episodes_number(Table *table, const Column *columns) {
    bool named = columns[table->width - 1].field != NO_FIELD, flagged = false, over = false;
    double number = 0, name = NAN;
    for (size_t row = 0; table->has_signals && row < table->count; row++) {
        bool begins = over || row_episode(table, row) != name || (flagged && !named);
        name = row_episode(table, row);
        table_row(table, row)[table->width - 1] = number += begins;
        over = flagged && !begins;
        flagged = !over && row_is_flagged(table, row);
    }
}

Signals row_signals(const Table *table, const Column *columns, size_t row) {
    double values[SIGNAL_COLUMNS];
    for (Role role = ROLE_REWARD; role <= ROLE_TERMINATED; role++) {
        size_t index = signal_index(table, role);
        values[role - ROLE_REWARD] = table->has_signals && columns[index].field != NO_FIELD
                                         ? table_row(table, row)[index]
                                         : NAN;
    }
    return (Signals){values[0], values[1], values[2]};
}
