#include "export/files.h"

#include "core/file.h"
#include "core/text.h"
#include "export/code.h"

#include <string.h>

#include "export_templates.inc"

// With its suffix, a function's name must fit the 31 characters that C99 promises to tell apart.
enum { LONGEST_PREFIX = 23 };

enum { HEADER, SOURCE, SELFTEST, FILE_COUNT };

static Path path_of(size_t file, const char *folder, const char *prefix) {
    return path_format("%s/%s.%c", folder, file == SELFTEST ? "selftest" : prefix,
                       file == HEADER ? 'h' : 'c');
}

static prudent_status check_prefix(const char *prefix, prudent_error *error) {
    // Beside the files of this export and this library, headers that the new one would hide.
    static const char *const TAKEN[] = {
        "selftest", "prudent", "assert",   "complex", "ctype",  "errno",  "features",
        "fenv",     "float",   "inttypes", "iso646",  "limits", "locale", "math",
        "setjmp",   "signal",  "stdarg",   "stdbool", "stddef", "stdint", "stdio",
        "stdlib",   "string",  "tgmath",   "time",    "unistd", "wchar",  "wctype"};
    bool plain = text_is_name(prefix) && *prefix != '_' && strlen(prefix) <= LONGEST_PREFIX;
    for (const char *c = prefix; *c; c++)
        plain &= (unsigned char)*c < 0x80;
    if (!plain)
        return FAIL(error, PRUDENT_BAD_INPUT,
                    "the prefix must be up to %d ASCII letters, digits and underscores, starting "
                    "with a letter, not '%.80s'",
                    LONGEST_PREFIX, prefix);
    for (size_t i = 0; i < COUNT_OF(TAKEN); i++)
        if (text_equal_folded(prefix, TAKEN[i]))
            return FAIL(error, PRUDENT_BAD_INPUT,
                        "the prefix '%s' would give a file a name that is in use", prefix);
    return PRUDENT_OK;
}

// A float must tell apart about a ten-thousandth of a value's range, and hold its square.
static prudent_status check_digits(Label name, double low, double high, prudent_error *error) {
    double size = fmax(fabs(low), fabs(high)), span = high - low;
    if (size < 1e15 && (span == 0 || (span > 1e-15 && size < 1000 * span)))
        return PRUDENT_OK;
    return FAIL_AT(error, name.place,
                   "'%s' runs from %.10g to %.10g, which a float cannot resolve; export in double, "
                   "or measure it in other units or from a nearer zero",
                   name.text, low, high);
}

static prudent_status check_floats(const prudent_controller *controller, prudent_error *error) {
    const Task *task = &controller->fitted->task;
    for (size_t s = 0; s < task->state.count; s++) {
        const Axis *axis = &controller->fitted->coverage.axes[s];
        TRY(check_digits(task->state.items[s], axis->centre - axis->span / 2,
                         axis->centre + axis->span / 2, error));
    }
    for (const Action *a = task->action.items; a < task->action.items + task->action.count; a++)
        TRY(check_digits(a->name, a->min, a->max, error));
    for (size_t i = 0; i < task->parameters.count; i++) {
        const Parameter *parameter = &task->parameters.items[i];
        if (controller_varies(controller, i))
            TRY(check_digits(parameter->name, parameter->min, parameter->max, error));
    }
    return PRUDENT_OK;
}

prudent_status export_check(const prudent_controller *controller, const char *folder,
                            const prudent_export_options *how, prudent_error *error) {
    TRY(check_prefix(how->prefix, error));
    if (how->single_precision)
        TRY(check_floats(controller, error));
    TRY(folder_check(folder, error));
    for (size_t i = 0; !how->replace && i < FILE_COUNT; i++)
        TRY(file_check_absent(path_of(i, folder, how->prefix).text, error));
    return PRUDENT_OK;
}

static prudent_status compose(Code *code, Arena *arena, Buffer *texts, prudent_error *error) {
    static const char *const TEMPLATES[FILE_COUNT] = {HEADER_TEMPLATE, SOURCE_TEMPLATE,
                                                      SELFTEST_TEMPLATE};
    code_interface(code);
    code_formulas(code);
    code_coverage(code);
    TRY(code_law(code, arena, error));
    TRY(code_recording(code, error));
    for (size_t i = 0; i < FILE_COUNT; i++)
        TRY(blanks_fill(&code->blanks, TEMPLATES[i], &texts[i], error));
    return PRUDENT_OK;
}

prudent_status export_write(const prudent_controller *controller, const Student *student,
                            const char *folder, const prudent_export_options *how,
                            prudent_error *error) {
    char capitals[LONGEST_PREFIX + 1] = "";
    for (size_t i = 0; how->prefix[i]; i++)
        capitals[i] = (char)(how->prefix[i] >= 'a' ? how->prefix[i] - 'a' + 'A' : how->prefix[i]);
    Code code = {controller, student, how->prefix, capitals, {.single = how->single_precision}};
    Arena arena = {0};
    Buffer texts[FILE_COUNT] = {0};
    prudent_status status = compose(&code, &arena, texts, error);

    Path paths[FILE_COUNT];
    FileContent files[FILE_COUNT];
    for (size_t i = 0; i < FILE_COUNT; i++) {
        paths[i] = path_of(i, folder, how->prefix);
        files[i] = (FileContent){paths[i].text, texts[i].data, texts[i].size};
    }
    if (!status)
        status = folder_create(folder, error);
    if (!status)
        status = files_write(files, FILE_COUNT, how->replace, error);
    for (size_t i = 0; i < FILE_COUNT; i++)
        buffer_free(&texts[i]);
    blanks_free(&code.blanks);
    arena_free(&arena);
    return status;
}
