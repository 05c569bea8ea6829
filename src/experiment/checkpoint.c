#include "experiment/checkpoint.h"

#include "core/digest.h"
#include "core/file.h"
#include "store/checksum.h"
#include "store/controller_file.h"
#include "task/fingerprint.h"

#include <string.h>

enum { FINGERPRINT, KEY, EPISODE, EPISODES, PLANT_STEPS, FILTERED, GRADIENTS, COUNTS };

static prudent_status take_fingerprint(Task task, const prudent_controller *previous,
                                       uint64_t *fingerprint, prudent_error *error) {
    int64_t start = previous ? arrays_checksum(previous->fitted->arrays.first) : 0;
    *fingerprint = digest_bytes(digest_logs(&task), &start, sizeof start);
    task.evaluate = (EvaluateSettings){0};
    return digest_task(&task, fingerprint, error);
}

static prudent_status restore(const Task *task, const Arrays *arrays, const uint64_t *counts,
                              Progress *progress, prudent_result *result, prudent_error *error) {
    const double *seconds = NULL, *hazards = NULL;
    const Array *summary = NULL, *returns = NULL;
    TRY(arrays_doubles(arrays, "learning/seconds", SHAPE(2), &seconds, error));
    TRY(arrays_doubles(arrays, "learning/hazards", SHAPE(MAX_HAZARDS), &hazards, error));
    TRY(arrays_get(arrays, "learning/data", ARRAY_BYTE, SHAPE(ANY_SIZE), &summary, error));
    TRY(arrays_get(arrays, "learning/returns", ARRAY_INTEGER, SHAPE(task->learn.episodes), &returns,
                   error));
    if (counts[EPISODE] > counts[EPISODES] || counts[EPISODES] > task->learn.episodes)
        return FAIL_AT(error, (Place){.file = arrays->file}, "it has more episodes than the task");
    *progress = (Progress){counts[KEY],
                           counts[EPISODE],
                           counts[EPISODES],
                           counts[PLANT_STEPS],
                           counts[FILTERED],
                           {seconds[0], seconds[1], counts[GRADIENTS]},
                           .returns = progress->returns};
    memcpy(progress->hazards, hazards, sizeof progress->hazards);
    memcpy(progress->returns, returns->data, task->learn.episodes * sizeof(double));
    result_put(result, "data", NULL, json_loadb(summary->data, summary->shape.size[0], 0, NULL));
    return PRUDENT_OK;
}

prudent_status checkpoint_open(Task *task, const prudent_controller *previous,
                               Checkpoint *checkpoint, Transitions *data, Progress *progress,
                               prudent_result *result, prudent_error *error) {
    if (!task->checkpoint)
        return PRUDENT_OK;
    TRY(take_fingerprint(*task, previous, &checkpoint->fingerprint, error));
    result->checkpoint = path_format("%s", task->checkpoint);
    if (!file_is_plain(task->checkpoint))
        return PRUDENT_OK;

    Task stored = {0};
    const Array *counts = NULL;
    prudent_status status = stored_read(task->checkpoint, &stored, &checkpoint->arrays, error);
    double dt = stored.dt;
    task_release(&stored);
    if (!status)
        status = arrays_get(&checkpoint->arrays, "learning/counts", ARRAY_INTEGER, SHAPE(COUNTS),
                            &counts, error);
    if (!status && ((const uint64_t *)counts->data)[FINGERPRINT] != checkpoint->fingerprint)
        status = FAIL_AT(error, (Place){.file = task->checkpoint},
                         "it holds the episodes of an interrupted run with other settings; %s, or "
                         "replace it with --force",
                         ((const uint64_t *)counts->data)[EPISODE]
                             ? "go on from it with --resume and another --out"
                             : "it has no controller yet, so go on with the same settings");
    if (status)
        return status == PRUDENT_BAD_INPUT && task->replaces_checkpoint ? PRUDENT_OK : status;
    task->dt = dt;
    checkpoint->found = true;
    TRY(transitions_restore(data, &checkpoint->arrays, error));
    return restore(task, &checkpoint->arrays, counts->data, progress, result, error);
}

// Stored numbers are finite and a return need not be, so the returns are kept as their bits.
static prudent_status gather(const Task *task, const Checkpoint *checkpoint,
                             const Progress *progress, prudent_result *result, Arrays *arrays,
                             prudent_error *error) {
    uint64_t counts[COUNTS] = {checkpoint->fingerprint,
                               progress->key,
                               progress->episode,
                               progress->episodes,
                               progress->plant_steps,
                               progress->filtered,
                               progress->times.gradient_evaluations};
    arrays_put(arrays, "learning/counts", ARRAY_INTEGER, SHAPE(COUNTS), counts);
    arrays_put(arrays, "learning/seconds", ARRAY_DOUBLE, SHAPE(2),
               (double[]){progress->times.fit_seconds, progress->times.search_seconds});
    arrays_put(arrays, "learning/hazards", ARRAY_DOUBLE, SHAPE(MAX_HAZARDS), progress->hazards);
    arrays_put(arrays, "learning/returns", ARRAY_INTEGER, SHAPE(task->learn.episodes),
               progress->returns);
    Buffer summary = {0};
    json_write(json_object_get(result->summary, "data"), 0, &summary);
    bool whole = !summary.exhausted && !result->summary_failed;
    if (whole)
        arrays_put(arrays, "learning/data", ARRAY_BYTE, SHAPE(summary.size), summary.data);
    buffer_free(&summary);
    return whole ? arena_status(&arrays->arena, error) : FAIL_MEMORY(error);
}

prudent_status checkpoint_save(const Task *task, const Checkpoint *checkpoint, const Fitted *last,
                               const Transitions *data, const Progress *progress,
                               prudent_result *result, prudent_error *error) {
    if (!task->checkpoint)
        return PRUDENT_OK;
    Arrays arrays = {0};
    prudent_status status = last ? arrays_copy(&arrays, &last->arrays, "", error) : PRUDENT_OK;
    if (!status)
        status = transitions_store(data, SIZE_MAX, &arrays, error);
    if (!status)
        status = gather(task, checkpoint, progress, result, &arrays, error);
    if (!status)
        status = stored_write(task->checkpoint, last ? &last->task : task, &arrays, error);
    arena_free(&arrays.arena);
    return status;
}
