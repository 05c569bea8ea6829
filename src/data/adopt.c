#include "data/adopt.h"

#include "data/cells.h"

#include <math.h>

static prudent_status copy_column(const prudent_table *given, const Column *column, size_t index,
                                  Table *table, prudent_error *error) {
    Place place = {.file = given->name};
    if (column->field != NO_FIELD && column->field >= given->column_count)
        return FAIL_AT(error, place, "there is no column %zu; it has %zu", column->field + 1,
                       given->column_count);
    const prudent_column *from = column->field == NO_FIELD ? NULL : &given->columns[column->field];
    const prudent_column *twin = column->twin == NO_FIELD ? from : &given->columns[column->twin];
    if (from && from->labels && column->role != ROLE_EPISODE && !column->lenient)
        return FAIL_AT(error, place, "the column '%.80s' holds text, not numbers", from->name);
    for (size_t row = 0; row < given->rows; row++) {
        double value = from ? from->values[row] : 0;
        if (from && twin != from && value != twin->values[row] && !isnan(value))
            return FAIL_AT(error, place,
                           "the columns '%.80s' and '%.80s' both fit the name '%.80s', and they "
                           "differ; give the number of the right one in data.columns",
                           from->name, twin->name, column->heading);
        bool is_text = from && from->labels && column->role != ROLE_EPISODE;
        table_row(table, row)[index] = isfinite(value) && !is_text ? value : NAN;
    }
    if (from && column->role == ROLE_TIME)
        table->time_unit = cell_time_unit(from->name);
    return PRUDENT_OK;
}

static prudent_status adopt(const prudent_table *given, const DataSettings *settings,
                            Column *columns, Layout *layout, Table *table, prudent_error *error) {
    Place place = {.file = given->name};
    for (size_t i = 0; i < given->column_count; i++)
        fields_add(&layout->header, given->columns[i].name);
    TRY(buffer_status(&layout->header.text, error));
    TRY(buffer_status(&layout->header.starts, error));
    TRY(layout_assign(layout, place, columns, table->width, error));
    table_drop_unused(settings, columns, table);
    if (!buffer_extend(&table->values, given->rows * table->width * sizeof(double)))
        return FAIL_MEMORY(error);
    table->count = given->rows;
    for (size_t i = 0; i < table->width; i++)
        TRY(copy_column(given, &columns[i], i, table, error));
    return table_check(table, layout, columns, settings, place, error);
}

prudent_status table_adopt(const prudent_table *given, const DataSettings *settings,
                           Column *columns, size_t count, Table *table, LogCounts *counts,
                           prudent_error *error) {
    *table = (Table){.width = count};
    Layout layout = {0};
    fields_start(&layout.header, ',');
    prudent_status status = adopt(given, settings, columns, &layout, table, error);
    fields_free(&layout.header);
    counts->rows += given->rows;
    return status;
}
