// Finding one's way around the table of settings.
#include "core/text.h"
#include "task/settings.h"

#include <string.h>

const char *setting_key(const Setting *setting) {
    const char *dot = strrchr(setting->path, '.');
    return dot ? dot + 1 : setting->path;
}

const Setting *setting_next_child(const Setting *parent, const Setting *previous) {
    size_t length = parent ? strlen(parent->path) : 0;
    for (const Setting *row = previous ? previous + 1 : SETTINGS; row < SETTINGS + SETTING_ROWS;
         row++)
        if (parent ? setting_key(row) == row->path + length + 1 &&
                         strncmp(row->path, parent->path, length) == 0
                   : setting_key(row) == row->path)
            return row;
    return NULL;
}

Word setting_choice(const Setting *setting, int index) {
    const char *at = setting->choices;
    for (; index > 0 && *at; index--) {
        at += strcspn(at, " ");
        at += *at == ' ';
    }
    Word word;
    text_format(word.text, sizeof word.text, "%.*s", (int)strcspn(at, " "), at);
    return word;
}

static Word chosen(const Setting *setting, const Task *task) {
    int index = 0;
    memcpy(&index, (const char *)task + setting->offset, sizeof index);
    return setting_choice(setting, index);
}

Word task_choice(const Task *task, const char *path) {
    const Setting *row = SETTINGS;
    while (strcmp(row->path, path) != 0)
        row++;
    return chosen(row, task);
}

const Setting *setting_kind(const Setting *setting) {
    while (strcmp(setting_key(setting), "kind") != 0)
        setting--;
    return setting;
}

bool setting_applies(const Setting *setting, const Task *task) {
    return !setting->kind || strcmp(chosen(setting_kind(setting), task).text, setting->kind) == 0;
}

// A rate limit is the one part of an action that the model does not depend on.
static bool sets_max_rate(const char *override) {
    const char *dot = strncmp(override, "action.", 7) == 0 ? strpbrk(override + 7, ".=") : NULL;
    return dot && strncmp(dot, ".max_rate=", 10) == 0;
}

prudent_status settings_check_adjustable(const char *const *overrides, prudent_error *error) {
    for (; overrides && *overrides; overrides++) {
        if (sets_max_rate(*overrides))
            continue;
        for (const Setting *row = SETTINGS; row < SETTINGS + SETTING_ROWS; row++)
            if ((row->fitted || (!row->adjustable && setting_key(row) == row->path)) &&
                strncmp(row->path, *overrides, strlen(row->path)) == 0 &&
                strchr(".=", (*overrides)[strlen(row->path)]))
                return FAIL(error, PRUDENT_BAD_INPUT,
                            "--set %.200s: the model was fitted with '%s' as it is; to change "
                            "it, run the task again",
                            *overrides, row->path);
    }
    return PRUDENT_OK;
}
