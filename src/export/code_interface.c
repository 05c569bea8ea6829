#include "core/text.h"
#include "export/code.h"
#include "task/settings.h"

#include <string.h>

// A name is letters, digits and underscores, but its letters may be beyond ASCII.
static bool is_ascii(const char *name) {
    while (*name > 0 && *name < 0x7F)
        name++;
    return !*name;
}

static void add_escaped(Buffer *piece, const char *name) {
    for (; *name; name++)
        buffer_format(piece, *name > 0 && *name < 0x7F ? "%c" : "\\x%02X", (unsigned char)*name);
}

// One that C cannot spell goes by its number, which no name starts with.
static void add_enumerator(Code *code, const char *list, const char *kind, const char *name,
                           size_t index) {
    Buffer *piece = blank(&code->blanks, list);
    code_line(piece, "    %s_%s_", code->macro_prefix, kind);
    if (is_ascii(name)) {
        buffer_format(piece, "%s,", name);
        return;
    }
    buffer_format(piece, "%zu, /* ", index);
    add_escaped(piece, name);
    buffer_format(piece, " */");
}

static void add_actions(Code *code) {
    const Fitted *fitted = code->controller->fitted;
    const Task *task = &fitted->task;
    Blanks *blanks = &code->blanks;
    for (size_t a = 0; a < task->action.count; a++) {
        const Action *action = &task->action.items[a];
        double row[] = {
            action->min, action->max, 0, 0, task_max_change(task, a), task_rest_action(task, a)};
        fitted_action_range(fitted, a, &row[2], &row[3]);
        code_narrow(blanks->single, &row[0], &row[1]);
        code_narrow(blanks->single, &(double){0}, &row[4]);
        code_row(blank(blanks, "limits"), blanks->single, row, COUNT_OF(row));
        add_enumerator(code, "action_names", "ACTION", action->name.text, a);
        buffer_format(blank(blanks, "action_names"), " /* from %g to %g */", action->min,
                      action->max);
    }
}

static void add_parameters(Code *code) {
    const Parameters *parameters = &code->controller->fitted->task.parameters;
    Blanks *blanks = &code->blanks;
    for (size_t i = 0, count = 0; i < parameters->count; i++) {
        const Parameter *parameter = &parameters->items[i];
        double row[] = {code->controller->parameters[i], parameter->min, parameter->max};
        if (controller_varies(code->controller, i)) {
            code_row(blank(blanks, "parameters"), blanks->single, row, COUNT_OF(row));
            add_enumerator(code, "parameter_names", "PARAMETER", parameter->name.text, count++);
            buffer_format(blank(blanks, "parameter_names"), " /* %g, from %g to %g */", row[0],
                          row[1], row[2]);
        } else {
            code_line(blank(blanks, "frozen"), " *     ");
            add_escaped(blank(blanks, "frozen"), parameter->name.text);
            buffer_format(blank(blanks, "frozen"), " = %s", text_from_number(row[0]).text);
        }
    }
}

void code_interface(Code *code) {
    const Task *task = &code->controller->fitted->task;
    const DelayLine *line = &code->controller->observer.line;
    Blanks *blanks = &code->blanks;
    code_line(blank(blanks, "version"), "%s", PRUDENT_VERSION);
    code_line(blank(blanks, "description"), "a %s%s", code->student ? "network that copies a " : "",
              task_choice(task, "controller.kind").text);
    code_line(blank(blanks, "prefix"), "%s", code->prefix);
    code_line(blank(blanks, "PREFIX"), "%s", code->macro_prefix);
    code_line(blank(blanks, "real"), blanks->single ? "float" : "double");
    code_line(blank(blanks, "f"), "%s", blanks->single ? "f" : "");
    code_line(blank(blanks, "period"), "%s", code_literal(blanks->single, task_period(task)).text);
    code_line(blank(blanks, "delay_share"), "%s", code_literal(blanks->single, line->share).text);
    blank_count(blanks, "measured", task->measured.count);
    blank_count(blanks, "known", task->state.count);
    blank_count(blanks, "line_length", line->whole + 2);
    blank_count(blanks, "history", task->data.history);
    blank_count(blanks, "history_block", history_block(task));
    for (size_t s = 0; s < observed_count(task); s++)
        add_enumerator(code, "state_names", "STATE", task->state.items[s].text, s);
    add_actions(code);
    add_parameters(code);
}
