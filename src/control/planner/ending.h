// Plans that end the episode by reaching a goal, and not by failing.
//
// The data stops where episodes do, so a plan that ends one crosses the guard's margin and goes on
// outside. Charging for that keeps a failure from passing for a way out, but would bar a goal.
#pragma once

#include "control/planner/rollout.h"
#include "control/planner/rollout_work.h"

// The return above which an end is a goal: more than any of the plans could earn by going on. A
// failure also cuts costs short, so it is at least `prize`, unless the task makes ending free.
double goal_return(const Rollouts *rollouts, size_t count, double prize);
// Whether each of a plan's particles ends, with a return above that.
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
