#include "plant/collect.h"

#include <math.h>

typedef struct {
    Plant plant;
    Transitions *data;
    size_t first, wanted, tried, filtered;
} Collector;

static size_t kept(const Collector *collector) {
    return collector->data->count - collector->first;
}

prudent_status collect_decision(const Plant *plant, Transitions *data, bool *follows,
                                size_t *filtered, prudent_error *error) {
    const Task *task = plant->task;
    bool applies = task->data.keep.formula.count && !task->data.keep_columns.count;
    double keep = applies ? plant_evaluate(plant, &task->data.keep) : 1;
    bool passes = keep != 0 && !isnan(keep);
    *filtered += !passes;
    if (passes && plant->whole) {
        TRY(transitions_add_step(data, task, plant->seen, plant->action, plant->seen_next, *follows,
                                 error));
        TRY(transitions_signal(data, plant->signals, error));
    } else if (passes && *follows && plant->signals.terminated > 0) {
        TRY(transitions_end_early(data, plant->signals, error));
    }
    *follows = passes;
    return PRUDENT_OK;
}

static prudent_status collect_episode(Collector *collector, Random random, prudent_error *error) {
    Plant *plant = &collector->plant;
    const Task *task = plant->task;
    double levels[MAX_ACTIONS], action[MAX_ACTIONS];
    bool follows = false;
    TRY(plant_start(plant, &random, NULL, error));
    for (size_t held = 0; !plant_ended(plant) && kept(collector) < collector->wanted;) {
        for (size_t i = 0; !held && i < task->action.count; i++) {
            const Action *bounds = &task->action.items[i];
            levels[i] = bounds->min + (bounds->max - bounds->min) * random_uniform(&random);
        }
        held = held ? held : 1 + random_below(&random, task->data.hold);

        // Under a rate limit a hold starts once the levels are reached, or few ever would be.
        bool reached = true;
        for (size_t i = 0; i < task->action.count; i++) {
            action[i] = task_limit_action(task, i, plant->action[i], levels[i]);
            reached &= fabs(levels[i] - plant->action[i]) <= task_max_change(task, i);
        }
        held -= reached;
        TRY(plant_decide(plant, action, error));
        collector->tried++;
        TRY(collect_decision(plant, collector->data, &follows, &collector->filtered, error));
    }
    return PRUDENT_OK;
}

static prudent_status collect_all(Collector *collector, const prudent_options *options,
                                  prudent_error *error) {
    const Task *task = collector->plant.task;
    for (uint64_t episode = 0; kept(collector) < collector->wanted; episode++) {
        TRY(work_progress(options, "collecting",
                          (double)kept(collector) / (double)collector->wanted, error));
        TRY(collect_episode(collector, random_stream(task->seed, RANDOM_COLLECT, episode), error));
        if (collector->tried > 1000 * (kept(collector) + 100))
            return FAIL_AT(error, task_place(task, collector->filtered ? "data.keep" : "repeat"),
                           "only %zu of %zu random decisions could be kept: %s", kept(collector),
                           collector->tried,
                           collector->filtered ? "data.keep is almost never true"
                                               : "episodes end within their first decision");
    }
    return PRUDENT_OK;
}

prudent_status collect_random(const Task *task, size_t count, const prudent_options *options,
                              Transitions *data, size_t *filtered, prudent_error *error) {
    if (task->data.keep_columns.count)
        return FAIL_AT(error, task->data.keep.source.place,
                       "data.keep reads '%s', which is a log's column and not the plant's",
                       task->data.keep_columns.items[0].text);
    Arena arena = {0};
    Collector collector = {.data = data, .first = data->count, .wanted = count};
    prudent_status status = plant_open(task, &arena, &collector.plant, error);
    if (!status)
        status = collect_all(&collector, options, error);
    *filtered += collector.filtered;
    arena_free(&arena);
    return status;
}
