#include "report/check_text.h"

#include <string.h>

enum { INDENT = 12, LINE_WIDTH = 96 };

static double at_step(json_t *state, const char *key, size_t step) {
    return json_number_value(
        json_array_get(json_object_get(json_object_get(state, "by_step"), key), step - 1));
}

// Shows steps 1, 2, 5, 10, 20 and so on, and the last.
static void describe_errors(json_t *summary, Buffer *text) {
    size_t steps = (size_t)number(summary, "steps");
    start_line(text, "Open loop");
    buffer_format(text, "%-16s%6s%12s%12s%15s%13s\n", "RMSE of", "step", "model", "as it is",
                  "least squares", "in 95% band");
    const char *name = NULL;
    json_t *state = NULL;
    json_object_foreach(json_object_get(summary, "states"), name, state) {
        for (size_t step = 1, decade = 1; step <= steps; step++) {
            decade = step == 10 * decade ? step : decade;
            if (step == steps || step == decade || step == 2 * decade || step == 5 * decade)
                buffer_format(text, "%*s%-16s%6zu%12.3g%12.3g%15.3g%12.0f%%\n", INDENT, "",
                              step == 1 ? name : "", step, at_step(state, "rmse", step),
                              at_step(state, "hold_rmse", step),
                              at_step(state, "linear_rmse", step),
                              100 * at_step(state, "coverage_95", step));
        }
    }
    if (number(summary, "outside_data") >= 0)
        buffer_format(text, "%*s%.3g%% of these logs is outside the training data\n", INDENT, "",
                      100 * number(summary, "outside_data"));
}

static void describe_actions(json_t *summary, Buffer *text) {
    start_line(text, "Actions");
    buffer_format(text, "what one unit more, for %.0f steps, does\n", number(summary, "steps"));
    const char *name = NULL, *state = NULL;
    json_t *action = NULL, *effect = NULL;
    json_object_foreach(json_object_get(summary, "actions"), name, action) {
        buffer_format(text, "%*s%s:", INDENT, "", name);
        if (json_is_true(json_object_get(action, "moved"))) {
            json_object_foreach(json_object_get(action, "effect"), state, effect) {
                buffer_format(text, " %s %+.3g,", state, json_number_value(effect));
            }
            buffer_format(text, " with %.0f%% of its movement its own\n",
                          100 * number(action, "freedom"));
        } else
            buffer_format(text, " never moved\n");
    }
}

static void add_wrapped(Buffer *text, const char *lead, const char *sentence) {
    for (; sentence && *sentence; lead = "") {
        size_t length = strlen(sentence);
        for (size_t cut = LINE_WIDTH - INDENT - 2; length > LINE_WIDTH - INDENT - 2 && cut > 0;
             cut--)
            length = sentence[cut] == ' ' ? cut : length;
        buffer_format(text, "%*s%-2s%.*s\n", INDENT, "", lead, (int)length, sentence);
        sentence += length + (sentence[length] == ' ');
    }
}

const char *verdict_meaning(const char *verdict) {
    return strcmp(verdict, "trust") == 0   ? "nothing was found against this model"
           : strcmp(verdict, "doubt") == 0 ? "this model may control badly"
                                           : "do not close the loop with this model";
}

void check_text(json_t *summary, Buffer *text) {
    describe_errors(summary, text);
    describe_actions(summary, text);
    const char *verdict = word(summary, "verdict");
    start_line(text, "Verdict");
    buffer_format(text, "%s: %s\n", verdict, verdict_meaning(verdict));
    size_t index = 0;
    json_t *finding = NULL;
    json_array_foreach(json_object_get(summary, "findings"), index, finding) {
        add_wrapped(text, "-", word(finding, "reason"));
        add_wrapped(text, "", word(finding, "advice"));
    }
}
