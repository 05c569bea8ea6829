#include "plant/environment.h"

#include "core/numeric.h"

prudent_status environment_reset(Plant *plant, Random *random, prudent_error *error) {
    const prudent_callbacks *callbacks = &plant->task->callbacks;
    if (!callbacks->reset)
        return FAIL(error, PRUDENT_BAD_INPUT, "the callback 'step' needs 'reset' beside it");

    // Some simulators take no wider seed.
    if (!callbacks->reset(callbacks->user, random_below(random, INT32_MAX), plant->next))
        return FAIL(error, PRUDENT_FAILED, "the environment could not be reset");
    if (!all_finite(plant->next, observed_count(plant->task)))
        return FAIL(error, PRUDENT_BAD_INPUT,
                    "the environment starts in a state that is not finite");
    return PRUDENT_OK;
}

prudent_status environment_step(Plant *plant, prudent_error *error) {
    const prudent_callbacks *callbacks = &plant->task->callbacks;
    prudent_step step = {.reward = NAN, .cost = NAN};
    if (!callbacks->step(callbacks->user, plant->action, plant->next, &step))
        return FAIL(error, PRUDENT_FAILED, "the environment could not take a step");
    if (task_learns_reward(plant->task) && !isfinite(step.reward))
        return FAIL(error, PRUDENT_BAD_INPUT,
                    "the environment's reward is not finite at step %zu of an episode",
                    plant->steps + 1);
    plant->signals.reward += isfinite(step.reward) ? step.reward : NAN;
    plant->signals.cost += clamp(step.cost, -1e100, 1e100);
    plant->signals.terminated = step.terminated;
    plant->truncated = step.truncated;
    return PRUDENT_OK;
}
