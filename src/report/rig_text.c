#include "report/rig_text.h"

void describe_latency(json_t *latency, Buffer *text) {
    double period = 1e3 * number(latency, "period_seconds");
    double deadline = 1e3 * number(latency, "deadline_seconds");
    start_line(text, "Latency");
    buffer_format(text, "median %.3g ms, 99%% within %.3g ms, longest %.3g ms\n",
                  1e3 * number(latency, "median_seconds"), 1e3 * number(latency, "p99_seconds"),
                  1e3 * number(latency, "max_seconds"));
    if (json_is_false(json_object_get(latency, "meets_period")))
        buffer_format(text,
                      "%12sdt cannot be met on this machine: a decision is due every %g ms%s\n", "",
                      period, deadline < period ? "" : "; set a controller.deadline below that");
    if (json_is_false(json_object_get(latency, "meets_deadline")))
        buffer_format(text, "%12sthe deadline of %g ms is not met: this machine is busy or slow\n",
                      "", deadline);
    if (number(latency, "unplanned_share") > 0)
        buffer_format(text, "%12sthe deadline left no time to plan in %.3g%% of decisions\n", "",
                      100 * number(latency, "unplanned_share"));
}

static void describe_parameters(json_t *parameters, const char *fate, Buffer *text) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(parameters, name, value) {
        buffer_format(text, "%12s%s %s %g\n", "", name, fate, json_number_value(value));
    }
}

void describe_export(json_t *export, Buffer *text) {
    json_t *original = json_object_get(export, "original"), *copy = json_object_get(export, "copy");
    start_line(text, "Export");
    buffer_format(text, "%s.c, %s.h and selftest.c, in %s\n", word(export, "prefix"),
                  word(export, "prefix"), word(export, "precision"));
    describe_parameters(json_object_get(export, "inputs"), "can be set, and starts at", text);
    describe_parameters(json_object_get(export, "frozen"), "is frozen at", text);
    if (!copy) {
        buffer_format(text, "%12sthe policy is exported as it is\n", "");
        return;
    }
    start_line(text, "Copy");
    buffer_format(text, "a network, fitted to %.0f decisions; over %.0f episodes on the %s:\n",
                  number(export, "decisions"), number(export, "episodes"),
                  word(export, "tried_on"));
    buffer_format(text, "%12sreturn %.5g, where the original's is %.5g\n", "",
                  number(copy, "return"), number(original, "return"));
    buffer_format(text, "%12soutside the data: %.4g decisions an episode, against %.4g\n", "",
                  number(copy, "outside_data"), number(original, "outside_data"));
    const char *name = NULL;
    json_t *count = NULL;
    json_object_foreach(json_object_get(copy, "hazards"), name, count) {
        buffer_format(text, "%12shazard ", "");
        add_plain(text, name);
        buffer_format(text, ": %.4g decisions an episode, against %.4g\n", json_number_value(count),
                      number(json_object_get(original, "hazards"), name));
    }
}
