// What the end of an episode is worth, and which ends are goals and not failures.
//
// The data stops where episodes do, so a plan that ends one crosses the guard's margin and goes on
// outside. Charging for that keeps a failure from passing for a way out, but would bar a goal.
#pragma once

#include "control/planner/rollout.h"
#include "control/planner/rollout_work.h"

typedef struct {
    double going_on;                // the most that a horizon can earn without ending
    double goal;                    // the return above which an end is a goal
    double failure_cost, goal_cost; // of each decision that is lost
} Ending;

// `penalty` is the setting, or NAN for `auto`. The two rewards count 0 too, and the second no step
// that ends.
Ending ending_for(double penalty, size_t horizon, double lowest_reward, double highest_reward);
// The same, from the rewards of the first `count` plans.
Ending ending_of_plans(const Rollouts *rollouts, size_t count);

// Whether each of a plan's particles ends, with a return above `least_return`.
bool reaches_goal(const Rollouts *rollouts, size_t plan, double least_return);

// A step of a trail has the mean state, and then the excess of the action and that of the state,
// each times the share of particles that go on.
enum { TRAIL_ACTION, TRAIL_STATE, TRAIL_EXTRAS };

// Records step `t` of the block that starts at plan `first`. The two rows have its excess before
// the step, and before the state was charged.
void trail_record(const Rollouts *rollouts, const RolloutWork *work, size_t first, size_t t,
                  const double *before_step, const double *before_state);
// A plan's excess up to its end, without that of states which are only within the margin.
double trail_excess(const Rollouts *rollouts, size_t plan);
