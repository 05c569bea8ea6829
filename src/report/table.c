#include "report/table.h"

#include "report/fields.h"
#include "report/page.h"

void table_cell(Table *table, const char *format, ...) {
    Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    table->cells.exhausted |= text.exhausted;
    add_plain(&table->cells, text.exhausted ? "" : text.data);
    buffer_append(&table->cells, "", 1);
    buffer_free(&text);
}

void table_end_row(Table *table) {
    buffer_append(&table->cells, "\n", 1);
}

// In characters of UTF-8.
static size_t width_of(const char *cell) {
    size_t width = 0;
    for (; *cell; cell++)
        width += (*cell & 0xc0) != 0x80;
    return width;
}

static const char *after(const char *cell) {
    return cell + (*cell == '\n' ? 1 : strlen(cell) + 1);
}

static void write_text(const char *first, const char *end, Buffer *text) {
    size_t widths[MOST_TABLE_COLUMNS] = {0}, column = 0;
    for (const char *cell = first; cell < end; cell = after(cell)) {
        if (*cell != '\n')
            widths[column] = MAX(widths[column], width_of(cell));
        column = *cell == '\n' ? 0 : column + 1;
    }
    for (const char *cell = first; cell < end; cell = after(cell)) {
        if (*cell == '\n' || *after(cell) == '\n')
            buffer_format(text, "%s", *cell == '\n' ? "\n" : cell);
        else
            buffer_format(text, "%s%*s", cell, (int)(widths[column] + 2 - width_of(cell)), "");
        column = *cell == '\n' ? 0 : column + 1;
    }
}

static void write_page(const char *first, const char *end, Buffer *page) {
    const char *tag = "th";
    buffer_format(page, "<div class=\"table\"><table><tr>");
    for (const char *cell = first; cell < end; cell = after(cell)) {
        if (*cell != '\n')
            page_add(page, tag, "%s", cell);
        else if (after(cell) < end)
            buffer_format(page, "</tr><tr>");
        tag = *cell == '\n' ? "td" : tag;
    }
    buffer_format(page, "</tr></table></div>\n");
}

void table_finish(Table *table, Buffer *text, Buffer *page) {
    const Buffer *cells = &table->cells;
    if (cells->exhausted)
        (text ? text : page)->exhausted = true;
    if (text && !cells->exhausted)
        write_text(cells->data, cells->data + cells->size, text);
    if (page && !cells->exhausted)
        write_page(cells->data, cells->data + cells->size, page);
    buffer_free(&table->cells);
}
