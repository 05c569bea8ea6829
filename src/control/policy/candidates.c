#include "control/policy/candidates.h"

#include "core/numeric.h"
#include "core/work.h"

#include <string.h>

// For L-BFGS, with costs in units of the most that the horizon can gain or lose.
static const double LONGEST_STEP = 0.5, MOST_CURVATURE = 0.25, LENGTHSCALE_PRIOR = 0.0075;

typedef struct CandidateWorker {
    Objective *objective;
    Minimiser *minimiser;
    double *weights;
    const Candidates *all;
    Candidate *candidate;
} CandidateWorker;

Candidates candidates_create(Arena *arena, const Improvement *improvement, size_t count) {
    const Objective *first = improvement->objectives[0];
    Candidates all = {*improvement,
                      law_parameter_count(&first->law),
                      first->risks,
                      count,
                      ALLOCATE(arena, Candidate, count),
                      ALLOCATE(arena, CandidateWorker, (size_t)improvement->threads)};
    for (size_t i = 0; all.items && i < count; i++)
        all.items[i] = (Candidate){.parameters = ALLOCATE(arena, double, all.size),
                                   .values = ALLOCATE(arena, double, 1 + all.risks),
                                   .prices = ALLOCATE(arena, Price, all.risks)};
    for (int k = 0; all.workers && k < improvement->threads; k++)
        all.workers[k] = (CandidateWorker){.objective = improvement->objectives[k],
                                           .minimiser = minimiser_create(arena, all.size),
                                           .weights = ALLOCATE(arena, double, 1 + all.risks)};
    return all;
}

static bool predict(const Candidates *all, Objective *objective, const double *parameters,
                    double *values) {
    law_from_parameters(&objective->law, all->improvement.frame, parameters);
    objective->predict(objective, values);
    bool finite = all_finite(values, 1 + all->risks);
    if (!finite) {
        memset(values, 0, (1 + all->risks) * sizeof *values);
        values[0] = INFINITY;
    }
    return finite;
}

void candidate_predict(const Candidates *candidates, Candidate *candidate) {
    predict(candidates, candidates->workers->objective, candidate->parameters, candidate->values);
}

static double cost_unit(const CandidateWorker *worker) {
    return worker->all->improvement.step_cost * (double)worker->objective->horizon;
}

static double loss(void *context, const double *parameters, double *gradient) {
    const CandidateWorker *worker = context;
    const Improvement *improvement = &worker->all->improvement;
    Objective *objective = worker->objective;
    Candidate *candidate = worker->candidate;
    if (!predict(worker->all, objective, parameters, candidate->values))
        return NAN;
    double value =
        lagrangian(candidate->prices, objective->risks, candidate->values, worker->weights);
    objective->differentiate(objective, worker->weights);
    law_gradient_to_parameters(&objective->gradient, improvement->frame, gradient);
    if (improvement->optimizer == OPTIMIZER_LBFGS)
        value +=
            law_prior(&objective->law, LENGTHSCALE_PRIOR * cost_unit(worker), parameters, gradient);
    candidate->steps += objective->steps;
    for (size_t k = 0; improvement->ascent_rate > 0 && k < objective->risks; k++)
        price_ascend(&candidate->prices[k], improvement->ascent_rate, candidate->values[1 + k]);
    return value;
}

// There is no tolerance to stop at, because a narrow cost starts nearly flat.
static void descend(CandidateWorker *worker, double share_of_horizon, size_t epochs) {
    const Improvement *improvement = &worker->all->improvement;
    worker->objective->steps = (size_t)ceil(share_of_horizon * (double)worker->objective->horizon);
    Descent descent = {loss,
                       worker,
                       improvement->optimizer,
                       epochs,
                       improvement->learning_rate,
                       .longest_step = LONGEST_STEP,
                       .most_curvature = MOST_CURVATURE * cost_unit(worker)};
    minimise(worker->minimiser, &descent, worker->candidate->parameters);
}

// Under a law that does not yet hold the plant, late steps are chaotic and drown the gradient.
static void improve(void *context, size_t item, int thread) {
    const Candidates *all = context;
    Candidate *candidate = &all->items[item];
    CandidateWorker *worker = &all->workers[thread];
    if (!candidate->epochs)
        return;
    worker->all = all;
    worker->candidate = candidate;
    if (candidate->lead_in > 0) {
        descend(worker, candidate->lead_in, candidate->epochs / 2);
        descend(worker, (1 + candidate->lead_in) / 2, candidate->epochs / 2);
    }
    descend(worker, 1, candidate->epochs);
    predict(all, worker->objective, candidate->parameters, candidate->values);
    candidate->epochs = 0;
    candidate->lead_in = 0;
}

void candidates_improve(Candidates *candidates) {
    work_parallel(candidates->improvement.threads, candidates->count, improve, candidates);
}

void candidate_copy(const Candidates *candidates, Candidate *to, const Candidate *from) {
    memmove(to->parameters, from->parameters, candidates->size * sizeof(double));
    memmove(to->values, from->values, (1 + candidates->risks) * sizeof(double));
    memmove(to->prices, from->prices, candidates->risks * sizeof(Price));
}
