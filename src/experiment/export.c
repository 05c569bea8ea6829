// A controller as C source: a policy as it is, and anything that needs its model as a copy.
#include "experiment/result.h"
#include "export/distil.h"
#include "export/files.h"

static void report_driver(const Comparison *comparison, Driver driver, const char *key,
                          prudent_result *result) {
    const Task *task = comparison->task;
    Tally mean = comparison_mean(comparison, driver);
    json_t *hazards = json_object();
    for (size_t h = 0; h < task->hazards.count; h++)
        result_set(result, hazards, task->hazards.items[h].name.text, json_real(mean.hazards[h]));
    result_put(result, "export", key,
               json_pack("{sosfsfso}", "return", json_number_or_null(mean.earned), "decisions",
                         mean.decisions, "outside_data", mean.outside, "hazards", hazards));
}

static prudent_status make_copy(const prudent_controller *controller,
                                const prudent_options *options, Arena *arena, Student *student,
                                prudent_result *result, prudent_error *error) {
    const Task *task = &controller->fitted->task;
    size_t decisions = 0;
    double began = seconds_now();
    Comparison comparison;
    TRY(student_create(controller, arena, student, error));
    TRY(distil(student, options, &decisions, error));
    TRY(distil_compare(student, options, arena, &comparison, error));
    result_count(result, "export.decisions", decisions);
    result_number(result, "export.seconds", seconds_now() - began);
    result_count(result, "export.episodes", comparison.episodes);
    result_put(result, "export.tried_on", NULL,
               json_string(world_has_plant(task) ? "plant" : "model"));
    report_driver(&comparison, DRIVER_ORIGINAL, "original", result);
    report_driver(&comparison, DRIVER_COPY, "copy", result);
    return comparison_judge(&comparison, error);
}

static prudent_status export_into(const prudent_controller *controller, const char *folder,
                                  const prudent_export_options *how, const prudent_options *options,
                                  Arena *arena, prudent_result *result, prudent_error *error) {
    const Task *task = &controller->fitted->task;
    bool exact = task->controller.kind == CONTROLLER_POLICY && !controller->lookahead.forecaster;
    Student student;
    TRY(export_check(controller, folder, how, error));
    result_count(result, "seed", task->seed);
    result_put(result, "export.prefix", NULL, json_string(how->prefix));
    result_put(result, "export.precision", NULL,
               json_string(how->single_precision ? "float" : "double"));
    result_put(result, "export.exact", NULL, json_boolean(exact));
    for (size_t i = 0; i < task->parameters.count; i++)
        result_put(result, controller_varies(controller, i) ? "export.inputs" : "export.frozen",
                   task->parameters.items[i].name.text, json_real(controller->parameters[i]));
    if (!exact)
        TRY(make_copy(controller, options, arena, &student, result, error));
    return export_write(controller, exact ? NULL : &student, folder, how, error);
}

prudent_status prudent_export(const prudent_controller *controller, const char *folder,
                              const prudent_export_options *how, const prudent_options *options,
                              prudent_result **result, prudent_error *error) {
    *result = NULL;
    prudent_result *made = result_create();
    if (!made)
        return FAIL_MEMORY(error);
    prudent_export_options given = how ? *how : (prudent_export_options){0};
    given.prefix = given.prefix ? given.prefix : "controller";
    prudent_options work = work_options(options);
    Arena arena = {0};
    prudent_status status = export_into(controller, folder, &given, &work, &arena, made, error);
    arena_free(&arena);
    return result_finish(made, status, result, error);
}
