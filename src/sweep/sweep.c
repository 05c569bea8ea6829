// What a sweep's runs are called, and what they have in common.
#include "sweep/sweep.h"

#include "core/digest.h"
#include "core/text.h"
#include "report/fields.h"
#include "task/fingerprint.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 120 };

prudent_status sweep_create(const char *folder, size_t points, size_t seeds, Sweep **sweep,
                            prudent_error *error) {
    *sweep = NULL;
    if (!seeds || points > MAX_SETTINGS || seeds > MAX_RUNS / points)
        return FAIL(error, PRUDENT_BAD_INPUT,
                    "a sweep needs at least one seed, and may have at most %d settings and %d runs",
                    MAX_SETTINGS, MAX_RUNS);
    TRY(folder_check(folder, error));
    Sweep *made = *sweep = calloc(1, sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    made->folder = arena_format(&made->arena, "%s", folder);
    made->seeds = seeds;
    made->points = ALLOCATE(&made->arena, Point, points);
    made->order = ALLOCATE(&made->arena, size_t, points);
    return arena_status(&made->arena, error);
}

Point *sweep_add(Sweep *sweep, const Task *base, const char *const *overrides) {
    Point *point = &sweep->points[sweep->point_count++];
    point->base = task_share(base);
    point->overrides =
        arena_copy(&sweep->arena, overrides, text_list_length(overrides) + 1, sizeof *overrides);
    return point;
}

void prudent_sweep_free(prudent_sweep *sweep) {
    if (!sweep)
        return;
    for (size_t i = 0; i < sweep->point_count; i++)
        task_release(&sweep->points[i].base);
    arena_free(&sweep->arena);
    free(sweep);
}

size_t prudent_sweep_runs(const prudent_sweep *sweep) {
    return sweep->point_count * sweep->seeds;
}

// A name that had to be changed ends in a digest of the real one, so that no two are alike.
static prudent_status name_point(Sweep *sweep, Point *point, prudent_error *error) {
    Buffer name = {0};
    buffer_extend(&name, 0);
    bool changed = false;
    uint64_t digest = EMPTY_DIGEST;
    for (size_t k = 0; k < sweep->key_count; k++) {
        const char *parts[] = {sweep->keys[k], point->labels[k]};
        for (size_t p = 0; p < COUNT_OF(parts); p++) {
            for (const char *c = parts[p]; *c; c++) {
                bool plain = (*c > 0 && text_is_letter(*c)) || text_is_digit(*c) ||
                             (name.size && strchr(".+-", *c));
                changed |= !plain;
                buffer_append(&name, plain ? c : "_", 1);
            }
            buffer_append(&name, p ? "," : "=", 1);
            digest = digest_text(digest, parts[p]);
        }
    }
    if (!name.exhausted)
        point->name = changed || name.size > LONGEST_NAME
                          ? arena_format(&sweep->arena, "%.*s%016" PRIx64 ",", LONGEST_NAME,
                                         name.data, digest)
                          : arena_format(&sweep->arena, "%s", name.data);
    buffer_free(&name);
    return point->name ? PRUDENT_OK : FAIL_MEMORY(error);
}

// Blanks, in turn, the settings that each part does not depend on. A model that is learnt online
// depends on the controller that gathers its data, and a GP on the policy's optimizer.
static prudent_status digest_parts(Task task, uint64_t *digests, prudent_error *error) {
    task.seed = 0;
    TRY(digest_task(&task, &digests[PART_RUN], error));
    task.evaluate = (EvaluateSettings){0};
    TRY(digest_task(&task, &digests[PART_CONTROLLER], error));
    Hazard hazards[MAX_HAZARDS];
    if (!task.learn.episodes) {
        for (size_t h = 0; h < task.hazards.count; h++) {
            hazards[h] = task.hazards.items[h];
            hazards[h].budget = NAN;
        }
        task.hazards.items = hazards;
        Optimizer optimizer = task.controller.policy.optimizer;
        task.controller = (ControllerSettings){.kind = CONTROLLER_POLICY};
        if (task.model.kind == MODEL_GP)
            task.controller.policy.optimizer = optimizer;
    }
    return digest_task(&task, &digests[PART_MODEL], error);
}

// The logs are read again only when their names change.
typedef struct {
    uint64_t names, contents;
} LogDigest;

static uint64_t recall_logs(const Task *task, LogDigest *last) {
    uint64_t names = EMPTY_DIGEST;
    for (size_t i = 0; i < task->data.files.count; i++)
        names = digest_text(names, task->data.files.items[i].text);
    if (names != last->names)
        *last = (LogDigest){names, digest_logs(task)};
    return last->contents;
}

static prudent_status digest_point(Point *point, LogDigest *logs, prudent_error *error) {
    Task task;
    prudent_status status = task_vary(&point->base, point->overrides, &task, error);
    uint64_t start = status ? digest_text(EMPTY_DIGEST, point->name) : recall_logs(&task, logs);
    for (Part part = 0; part < PART_COUNT; part++)
        point->digests[part] = start;
    if (!status)
        status = digest_parts(task, point->digests, error);
    task_release(&task);
    return status;
}

// A point's rank is how many of its parts an earlier point makes for it.
static void find_sharing(Sweep *sweep, size_t *ranks) {
    for (size_t i = 0; i < sweep->point_count; i++) {
        Point *point = &sweep->points[i];
        for (Point *earlier = sweep->points; earlier < point; earlier++) {
            Part part = PART_CONTROLLER;
            if (earlier->digests[part] != point->digests[part])
                part = PART_MODEL;
            if (earlier->digests[part] != point->digests[part])
                continue;
            earlier->shares[part] = point->shares[part] = true;
            ranks[i] = MAX(ranks[i], (size_t)part + 1);
        }
    }
    for (size_t rank = 0, placed = 0; rank < PART_COUNT; rank++)
        for (size_t i = 0; i < sweep->point_count; i++)
            if (ranks[i] == rank)
                sweep->order[sweep->points[i].place = placed++] = i;
}

prudent_status sweep_prepare(Sweep *sweep, prudent_error *error) {
    size_t *ranks = ALLOCATE(&sweep->arena, size_t, sweep->point_count);
    TRY(arena_status(&sweep->arena, error));
    LogDigest logs = {0};
    bool any_valid = false;
    for (size_t i = sweep->point_count; i-- > 0;) {
        TRY(name_point(sweep, &sweep->points[i], error));
        prudent_status status = digest_point(&sweep->points[i], &logs, error);
        if (status && status != PRUDENT_BAD_INPUT)
            return status;
        any_valid |= !status;
    }
    find_sharing(sweep, ranks);
    return any_valid ? PRUDENT_OK : PRUDENT_BAD_INPUT;
}

Fingerprint run_fingerprint(Run run, Part part) {
    Fingerprint fingerprint;
    text_format(fingerprint.text, sizeof fingerprint.text, "%016" PRIx64,
                digest_bytes(run.point->digests[part], &run.seed, sizeof run.seed));
    return fingerprint;
}

Path run_name(Run run) {
    return path_format("%sseed=%zu", run.point->name, run.seed);
}

Path run_path(Run run, const char *file) {
    return path_format("%s/%s/%s", run.sweep->folder, run_name(run).text, file);
}

json_t *run_summary(Run run) {
    json_t *summary = json_load_file(run_path(run, "summary.json").text, 0, NULL);
    const char *fingerprint = word(summary, "fingerprint");
    if (fingerprint && strcmp(fingerprint, run_fingerprint(run, PART_RUN).text) == 0)
        return summary;
    json_decref(summary);
    return NULL;
}
