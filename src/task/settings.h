// The one table of settings, behind reading, checking, --set, writing and the reference page.
#pragma once

#include "task/document.h"
#include "task/task.h"

typedef enum {
    SETTING_SECTION, // holds the rows one step below its path
    SETTING_NAMED,   // a map from the user's names to items, which the row PATH.NAME describes
    SETTING_NUMBER,  // double
    SETTING_COUNT,   // size_t
    SETTING_COUNTS,  // Counts
    SETTING_CHOICE,  // an enum: the index of the word in `choices`
    SETTING_TEXT,    // Label
    SETTING_FORMULA, // Expression
    SETTING_NAMES,   // Labels
    SETTING_PATHS,   // Labels
    SETTING_REFUSED, // not supported; `help` says what to do
} SettingType;

typedef struct {
    const char *path;
    SettingType type;
    size_t offset;        // in the task or, below a NAME, in the item
    const char *fallback; // the default as YAML; only if it is "auto" may a number be `auto`
    const char *help;
    double min, max; // of a number, or of a list's length; both 0 for any
    bool above_min;  // the minimum itself is not allowed
    bool required;
    bool adjustable;       // it may change after the fit; so may everything below it
    bool fitted;           // it may not, although its section may
    const char *choices;   // words with spaces between
    const char *kind;      // it applies only if its section's `kind` is this
    const char *shorthand; // the key that a lone value stands for
    bool terse;            // it is written as that lone value when it holds no other
    size_t item_size;
} Setting;

extern const Setting SETTINGS[];
extern const size_t SETTING_ROWS;

// The row after `previous` (NULL for the first) one step below `parent` (NULL for the top).
const Setting *setting_next_child(const Setting *parent, const Setting *previous);

// The last part of the path.
const char *setting_key(const Setting *setting);

typedef struct {
    char text[32];
} Word;

// Choice `index`, or "" past the last.
Word setting_choice(const Setting *setting, int index);

// The word that `task` has for the choice at `path`, which must be a row of the table.
Word task_choice(const Task *task, const char *path);

// The row of the `kind` that decides whether this one applies.
const Setting *setting_kind(const Setting *setting);

// Whether the row applies, given the `kind` that its section has in `task`.
bool setting_applies(const Setting *setting, const Task *task);

// Fails unless every "KEY=VALUE" in the NULL-terminated list may change after the fit.
prudent_status settings_check_adjustable(const char *const *overrides, prudent_error *error);

// Fills in the settings of `task` from a document, and checks each on its own.
prudent_status settings_read(const Yaml *root, const char *folder, Arena *arena, Task *task,
                             prudent_error *error);

// Checks the settings against each other, and compiles the formulas.
prudent_status settings_link(Task *task, Arena *arena, prudent_error *error);

// Any LIST_OF, to copy in or out with memcpy.
typedef LIST_OF(char) AnyList;
