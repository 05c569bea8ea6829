// The table of settings as Markdown, for `prudent help settings` and docs/settings.md.
#include "task/settings.h"

#include <string.h>

static const char HEADING[] =
    "# Task settings\n\n"
    "Every key of a [task file](tasks.md). `prudent help settings` prints this page, and\n"
    "`--set KEY=VALUE` changes any key for one command.\n\n"
    "| Key | Default | Meaning |\n|---|---|---|\n";

static void add_row(Buffer *page, const Setting *row) {
    buffer_format(page, "| `%s` | ", row->path);
    if (row->fallback)
        buffer_format(page, "`%s`", row->fallback);
    else if (row->required && !strstr(setting_key(row), "NAME"))
        buffer_format(page, "required");
    buffer_format(page, " | ");
    if (row->kind)
        buffer_format(page, "(%s) ", row->kind);
    buffer_format(page, "%s", row->help);
    for (int i = 0; row->choices && *setting_choice(row, i).text; i++)
        buffer_format(page, "%s`%s`", i ? ", " : " One of ", setting_choice(row, i).text);
    buffer_format(page, "%s |\n", row->choices ? "." : "");
}

prudent_status prudent_task_reference(char **markdown, prudent_error *error) {
    Buffer page = {0};
    buffer_format(&page, "%s", HEADING);
    for (const Setting *row = SETTINGS; row < SETTINGS + SETTING_ROWS; row++)
        if (row->help && row->type != SETTING_REFUSED)
            add_row(&page, row);
    buffer_format(&page, "\nThese keys are refused, never ignored:\n\n");
    for (const Setting *row = SETTINGS; row < SETTINGS + SETTING_ROWS; row++)
        if (row->type == SETTING_REFUSED)
            buffer_format(&page, "- `%s`: %s.\n", row->path, row->help);

    prudent_status status = buffer_status(&page, error);
    if (status)
        buffer_free(&page);
    *markdown = page.data;
    return status;
}
