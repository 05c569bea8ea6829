#include "report/summary_text.h"

#include "core/numeric.h"
#include "report/check_text.h"
#include "report/fields.h"
#include "report/rig_text.h"

#include <string.h>

static void describe_data(json_t *data, Buffer *text) {
    static const char *const REASONS[][2] = {
        {"missing", "rows with a missing value"},
        {"repeated", "rows with a repeated time"},
        {"cut_short", "unfinished last rows"},
        {"keep", "transitions that data.keep rejects"},
    };
    start_line(text, "Data");
    if (number(data, "files") > 0)
        buffer_format(text, "%.0f rows in %.0f log%s, %.0f gap%s or episode end%s; ",
                      number(data, "rows"), number(data, "files"),
                      number(data, "files") == 1 ? "" : "s", number(data, "gaps"),
                      number(data, "gaps") == 1 ? "" : "s", number(data, "gaps") == 1 ? "" : "s");
    if (number(data, "collected") > 0)
        buffer_format(text, "%.0f transitions under random actions; ", number(data, "collected"));
    if (number(data, "resumed") > 0)
        buffer_format(text, "%.0f earlier transitions; ", number(data, "resumed"));
    buffer_format(text, "a decision every %g s\n", number(data, "period"));
    for (size_t i = 0; i < COUNT_OF(REASONS); i++) {
        double count = number(json_object_get(data, "left_out"), REASONS[i][0]);
        if (count > 0)
            buffer_format(text, "%12sleft out %.0f %s\n", "", count, REASONS[i][1]);
    }
}

static void describe_learning(json_t *learn, Buffer *text) {
    json_t *returns = json_object_get(learn, "returns");
    size_t count = json_array_size(returns);
    start_line(text, "Learning");
    buffer_format(text, "%.0f episodes, %.4g s on the plant", number(learn, "episodes"),
                  number(learn, "plant_seconds"));
    if (count > 1)
        buffer_format(text, "; the return went from %.5g to %.5g",
                      json_number_value(json_array_get(returns, 0)),
                      json_number_value(json_array_get(returns, count - 1)));
    buffer_format(text, "\n");
}

static void describe_budgets(json_t *hazards, Buffer *text) {
    const char *name = NULL;
    json_t *hazard = NULL;
    json_object_foreach(hazards, name, hazard) {
        buffer_format(text, "%12shazard ", "");
        add_plain(text, name);
        buffer_format(text,
                      json_is_true(json_object_get(hazard, "met"))
                          ? ": the budget of %g is met, with a predicted risk of %.3g\n"
                          : ": the budget of %g is NOT met; the least risk reached without "
                            "giving up is %.3g\n",
                      number(hazard, "budget"), number(hazard, "risk"));
    }
}

static void describe_model(json_t *model, Buffer *text) {
    start_line(text, "Model");
    buffer_format(text, "%s, fitted to %.0f transitions in %.3g s\n", word(model, "kind"),
                  number(model, "transitions"), number(model, "fit_seconds"));
    const char *name = NULL;
    json_t *rmse = NULL;
    json_object_foreach(json_object_get(model, "rmse"), name, rmse) {
        buffer_format(text, "%12s%s: error %.3g a step, where it moves by %.3g\n", "", name,
                      json_number_value(rmse), number(json_object_get(model, "hold_rmse"), name));
    }
    json_t *learnt = NULL;
    json_object_foreach(json_object_get(model, "learnt"), name, learnt) {
        if (json_object_get(learnt, "rmse"))
            buffer_format(text, "%12s%s is learnt: error %.3g\n", "", name, number(learnt, "rmse"));
        else
            buffer_format(text, "%12s'%s' is learnt: it misses %.3g%% of those in the data\n", "",
                          name, 100 * number(learnt, "missed"));
    }
}

static void describe_controller(json_t *controller, Buffer *text) {
    start_line(text, "Controller");
    buffer_format(text, "%s, looking %.0f decisions ahead\n", word(controller, "kind"),
                  number(controller, "horizon"));
    if (number(controller, "gradient_evaluations") > 0)
        buffer_format(text, "%12spredicted cost %.5g, after %.0f gradients in %.3g s\n", "",
                      number(controller, "cost"), number(controller, "gradient_evaluations"),
                      number(controller, "search_seconds"));
    describe_budgets(json_object_get(controller, "hazards"), text);
    const char *name = NULL;
    json_t *range = NULL;
    json_object_foreach(json_object_get(controller, "narrowed"), name, range) {
        buffer_format(text, "%12s%s stays from %.4g to %.4g, as it does in the data\n", "", name,
                      number(range, "min"), number(range, "max"));
    }
}

static void describe_evaluation(json_t *evaluation, Buffer *text) {
    start_line(text, "Evaluation");
    buffer_format(text, "return %.5g (SD %.3g) over %.0f episodes of %.4g decisions\n",
                  number(evaluation, "return"), number(evaluation, "return_sd"),
                  number(evaluation, "episodes"), number(evaluation, "decisions"));
    const char *name = NULL;
    json_t *count = NULL;
    json_object_foreach(json_object_get(evaluation, "hazards"), name, count) {
        buffer_format(text, "%12shazard ", "");
        add_plain(text, name);
        buffer_format(text, ": %.4g decisions an episode\n", json_number_value(count));
    }
    json_object_foreach(json_object_get(evaluation, "status"), name, count) {
        if (json_number_value(count) > 0 && strcmp(name, "ok") != 0)
            buffer_format(text, "%12sstatus %s: %.4g decisions an episode\n", "", name,
                          json_number_value(count));
    }
}

static void describe_excitation(json_t *excitation, Buffer *text) {
    start_line(text, "Excitation");
    buffer_format(text, "%.0f decisions, over %g s\n", number(excitation, "decisions"),
                  number(excitation, "seconds"));
}

void summary_text(json_t *summary, Buffer *text) {
    static const struct {
        const char *key;
        void (*describe)(json_t *, Buffer *);
    } PARTS[] = {{"data", describe_data},
                 {"learn", describe_learning},
                 {"model", describe_model},
                 {"controller", describe_controller},
                 {"evaluation", describe_evaluation},
                 {"latency", describe_latency},
                 {"export", describe_export},
                 {"excitation", describe_excitation}};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (json_object_get(summary, PARTS[i].key))
            PARTS[i].describe(json_object_get(summary, PARTS[i].key), text);
    if (json_object_get(summary, "verdict"))
        check_text(summary, text);
}
