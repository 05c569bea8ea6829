#include "control/policy/starts.h"

#include "core/numeric.h"

// As shares of a state's SD in the data. An angle's SD counts as at most 1 radian.
static const double WIDEST_SD = 0.5, NARROWEST_SD = 0.02, LOGGED_SD = 0.1;

enum { LOGGED_STARTS = 4 };

// One state's start, in `parts` slices of equal probability.
typedef struct {
    double mean, sd, scale;
    bool uniform;
    size_t parts;
} Marginal;

static Marginal marginal_of(const Task *task, const Transitions *data, size_t state) {
    const double *first = transition_state(data, 0) + state;
    double scale = summarise(first, data->count, transition_width(data)).sd;
    scale = task->is_angle[state] ? fmin(scale, 1) : scale;
    size_t index = FIND_NAME(task->start, task->state.items[state].text);
    if (index == task->start.count)
        return (Marginal){*first, LOGGED_SD * scale, scale, false, 1};
    const Start *start = &task->start.items[index];
    double width = start->max - start->min;
    return isnan(start->mean)
               ? (Marginal){start->min + width / 2, width / sqrt(12), scale, true, 1}
               : (Marginal){start->mean, isnan(start->sd) ? 0 : start->sd, scale, false, 1};
}

// Slices whichever state is widest, again and again. Returns how many Gaussians that makes.
static size_t split(Marginal *marginals, size_t states, size_t most) {
    for (size_t count = 1;;) {
        Marginal *widest = NULL;
        double width = WIDEST_SD;
        for (Marginal *one = marginals; one < marginals + states; one++) {
            double own = one->scale > 0 ? one->sd / (double)one->parts / one->scale : 0;
            if (own > width && count / one->parts * (one->parts + 1) <= most)
                widest = one, width = own;
        }
        if (!widest)
            return count;
        count = count / widest->parts * (widest->parts + 1);
        widest->parts++;
    }
}

// The mean and variance of a slice of a distribution that has mean 0 and variance 1.
static void slice_moments(const Marginal *marginal, size_t slice, double *mean, double *variance) {
    double parts = (double)marginal->parts, from = (double)slice / parts;
    double to = (double)(slice + 1) / parts;
    if (marginal->uniform || marginal->parts == 1) {
        *mean = sqrt(3) * (from + to - 1);
        *variance = 1 / square(parts);
        return;
    }
    double low = normal_quantile(from), high = -normal_quantile(1 - to);
    *mean = parts * (normal_density(low) - normal_density(high));
    *variance =
        1 + parts * (low * normal_density(low) - high * normal_density(high)) - square(*mean);
}

// A policy that had only ever been tried from one point would have no reason to correct errors.
static void fill_start(Gaussian start, const Marginal *marginals, size_t index) {
    for (size_t s = 0; s < gaussian_size(start); index /= marginals[s++].parts) {
        double mean = 0, variance = 0;
        slice_moments(&marginals[s], index % marginals[s].parts, &mean, &variance);
        start.mean[s] = marginals[s].mean + marginals[s].sd * mean;
        AT(start.covariance, s, s) =
            fmax(square(marginals[s].sd) * variance, square(NARROWEST_SD * marginals[s].scale));
    }
}

prudent_status starts_choose(const Task *task, const Transitions *data, Arena *arena,
                             Starts *starts, prudent_error *error) {
    size_t states = task->state.count, most = task->controller.policy.starts;
    Marginal *marginals = ALLOCATE(arena, Marginal, states);
    *starts = (Starts){0, ALLOCATE(arena, Gaussian, most), ALLOCATE(arena, double, states)};
    TRY(arena_status(arena, error));
    for (size_t s = 0; s < states; s++) {
        marginals[s] = marginal_of(task, data, s);
        starts->centre[s] = marginals[s].mean;
    }
    bool logged = !task->start.count && !task_has_plant(task);
    starts->count = logged ? MIN(most, LOGGED_STARTS) : split(marginals, states, most);
    for (size_t k = 0; k < starts->count; k++) {
        starts->items[k] = gaussian_allocate(arena, states);
        TRY(arena_status(arena, error));
        for (size_t s = 0; logged && s < states; s++)
            marginals[s].mean = transition_state(data, k * data->count / starts->count)[s];
        fill_start(starts->items[k], marginals, k);
    }
    return PRUDENT_OK;
}
