// The control loop over pipes. After the header, every line but `set` and `reset` is answered,
// whatever it holds, so that the other side never waits in vain.
#include "cli.h"

#include <csv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_LINE = 1 << 16, UNUSED = -1 };

typedef struct {
    prudent_controller *controller;
    struct csv_parser parser;
    size_t states, actions;
    long line_number;
    char line[LONGEST_LINE];
    int slot_of[LONGEST_LINE]; // for each column
    size_t columns, field;
    double *slots; // the states, and then the actions that were applied
    double *action;
} Loop;

// False at the end of input. A line that is too long, or holds a NUL, comes back as "?".
static bool read_line(Loop *loop) {
    size_t length = 0;
    bool spoilt = false;
    int c = getchar();
    if (c == EOF)
        return false;
    for (; c != EOF && c != '\n'; c = getchar()) {
        spoilt |= c == '\0' || length + 1 == LONGEST_LINE;
        if (!spoilt)
            loop->line[length++] = (char)c;
    }
    while (length > 0 && strchr(" \t\r", loop->line[length - 1]))
        length--;
    loop->line[length] = '\0';
    if (spoilt)
        snprintf(loop->line, sizeof loop->line, "?");
    loop->line_number++;
    return true;
}

static void split(Loop *loop, const char *line, void (*take)(void *, size_t, void *)) {
    loop->field = 0;
    csv_parse(&loop->parser, line, strlen(line), take, NULL, loop);
    csv_fini(&loop->parser, take, NULL, loop);
}

static const char *slot_name(const Loop *loop, size_t slot) {
    return slot < loop->states
               ? prudent_controller_state_name(loop->controller, slot)
               : prudent_controller_action_name(loop->controller, slot - loop->states);
}

// A name in another case counts only if nothing has exactly this one.
static int find_slot(const Loop *loop, const char *heading, size_t first) {
    int found = UNUSED;
    for (size_t slot = first; slot < loop->states + loop->actions; slot++) {
        const char *name = slot_name(loop, slot);
        if (strcmp(name, heading) == 0 || (found == UNUSED && strcasecmp(name, heading) == 0))
            found = (int)slot;
    }
    return found;
}

// An action's column may have "applied_" before its name.
static void take_heading(void *text, size_t length, void *user) {
    static const char PREFIX[] = "applied_";
    Loop *loop = user;
    int found = length ? find_slot(loop, text, 0) : UNUSED;
    if (found == UNUSED && length && strncasecmp(text, PREFIX, strlen(PREFIX)) == 0)
        found = find_slot(loop, (char *)text + strlen(PREFIX), loop->states);
    loop->slot_of[loop->field++] = found;
}

// NaN unless all of the text is a number.
static double to_number(const char *text) {
    char *end = NULL;
    double value = strtod(text, &end);
    return end == text || *end ? NAN : value;
}

static void take_value(void *text, size_t length, void *user) {
    Loop *loop = user;
    if (loop->field < loop->columns && loop->slot_of[loop->field] != UNUSED)
        loop->slots[loop->slot_of[loop->field]] = length ? to_number(text) : NAN;
    loop->field++;
}

static int answer_header(Loop *loop) {
    const char *line = loop->line + (strncmp(loop->line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    const char *separator = strpbrk(line, ",;\t");
    csv_set_delim(&loop->parser, separator && !strchr(line, ',') ? (unsigned char)*separator : ',');
    split(loop, line, take_heading);
    loop->columns = loop->field;
    for (size_t slot = 0; slot < loop->states + loop->actions; slot++) {
        size_t times = 0;
        for (size_t column = 0; column < loop->columns; column++)
            times += loop->slot_of[column] == (int)slot;
        if (slot >= loop->states && times > 1)
            return report_usage("standard input:%ld: the header has more than one column for the "
                                "action '%s'; keep the one with what was applied",
                                loop->line_number, slot_name(loop, slot));
        if (slot < loop->states && times != 1)
            return report_usage("standard input:%ld: the header %s the state '%s'; it must name "
                                "each state once, with commas between",
                                loop->line_number, times ? "repeats" : "lacks",
                                slot_name(loop, slot));
        loop->slots[slot] = NAN;
    }
    for (size_t a = 0; a < loop->actions; a++)
        printf("%s,", prudent_controller_action_name(loop->controller, a));
    puts("uncertainty,status");
    return finish_output();
}

static void print_number(double value) {
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    printf(strtod(text, NULL) == value ? "%.15g," : "%.17g,", value);
}

static int answer_row(Loop *loop) {
    split(loop, loop->line, take_value);
    bool whole = loop->field == loop->columns;
    if (whole)
        prudent_controller_applied(loop->controller, loop->slots + loop->states);
    prudent_decision decision =
        prudent_controller_act(loop->controller, whole ? loop->slots : NULL, loop->action);
    for (size_t a = 0; a < loop->actions; a++)
        print_number(loop->action[a]);
    printf("%.6g,%s\n", decision.uncertainty, prudent_outcome_name(decision.outcome));
    return finish_output();
}

static void set_parameter(Loop *loop, char *assignment) {
    char *value = strchr(assignment, '=');
    prudent_error error = {.message = "write it as: set NAME=VALUE"};
    if (value) {
        *value++ = '\0';
        char *name = assignment + strspn(assignment, " \t");
        for (char *end = value - 1; end > name && strchr(" \t", end[-1]); end--)
            end[-1] = '\0';
        if (prudent_controller_set(loop->controller, name, to_number(value), &error) == PRUDENT_OK)
            return;
    }
    report_usage("standard input:%ld: %s", loop->line_number, error.message);
}

static int serve(Loop *loop) {
    int status = EXIT_SUCCESS;
    while (status == EXIT_SUCCESS && read_line(loop)) {
        char *line = loop->line + strspn(loop->line, " \t");
        if (strcasecmp(line, "reset") == 0)
            prudent_controller_reset(loop->controller);
        else if (strncasecmp(line, "set", 3) == 0 && strchr(" \t", line[3]))
            set_parameter(loop, line + 3);
        else if (loop->columns)
            status = answer_row(loop);
        else if (*line)
            status = answer_header(loop);
    }
    return status;
}

int command_act(const Arguments *arguments) {
    static Loop loop;
    loop.columns = 0;
    loop.line_number = 0;
    prudent_error error;
    if (load_controller(arguments, &loop.controller, &error))
        return report_error(&error);
    loop.states = prudent_controller_states(loop.controller);
    loop.actions = prudent_controller_actions(loop.controller);
    loop.slots = calloc(loop.states + 2 * loop.actions, sizeof(double));
    loop.action = loop.slots ? loop.slots + loop.states + loop.actions : NULL;
    csv_init(&loop.parser, CSV_APPEND_NULL);
    int status = loop.slots ? serve(&loop)
                            : report_error(&(prudent_error){PRUDENT_NO_MEMORY, "out of memory"});
    csv_free(&loop.parser);
    free(loop.slots);
    prudent_controller_free(loop.controller);
    return status;
}
