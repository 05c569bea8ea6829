// Learns to park a trolley, with the plant and the reward as C functions.
#include <prudent.h>
#include <stdio.h>

static const char TASK[] = "state: [position, speed]\n"
                           "action: {force: {min: -5, max: 5}}\n"
                           "dt: 0.1\n"
                           "start: {position: {min: -2, max: 2}}\n"
                           "plant: {steps: 60}\n"
                           "data: {collect: 3000}\n";

typedef struct {
    double mass, target;
} Trolley;

static bool plant(void *user, const prudent_batch *batch, double *const *next) {
    const Trolley *trolley = user;
    for (size_t i = 0; i < batch->count; i++) {
        double speed = batch->state[1][i];
        next[1][i] = speed + 0.1 * (batch->action[0][i] - speed) / trolley->mass;
        next[0][i] = batch->state[0][i] + 0.1 * next[1][i];
    }
    return true;
}

static void reward(void *user, const prudent_batch *batch, const double *const *next,
                   double *rewards) {
    const Trolley *trolley = user;
    for (size_t i = 0; i < batch->count; i++)
        rewards[i] = -(next[0][i] - trolley->target) * (next[0][i] - trolley->target);
}

int main(void) {
    Trolley trolley = {.mass = 2, .target = 1};
    prudent_task *task = NULL;
    prudent_result *result = NULL;
    prudent_error error;
    prudent_status status = prudent_task_parse(TASK, NULL, &task, &error);
    if (status == PRUDENT_OK) {
        prudent_task_set_callbacks(task, (prudent_callbacks){reward, plant, .user = &trolley});
        status = prudent_run(task, NULL, &result, &error);
    }
    if (status == PRUDENT_OK)
        fputs(prudent_result_text(result), stdout);
    else
        fprintf(stderr, "%s\n", error.message);
    prudent_result_free(result);
    prudent_task_free(task);
    return status != PRUDENT_OK;
}
