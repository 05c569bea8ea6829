// A budget can often be met by doing nothing, and at a high enough price that is the optimum. So
// each price is capped at a share of what the policy gains over staying idle. Only at the end are
// the caps lifted, and that is kept if it meets the budgets without giving up.
#include "control/policy/search.h"

#include "core/numeric.h"

// Of the gain over staying idle: the most that risks may be charged; the most that may be lost to
// meet the budgets; and the most that may be lost only to come closer to them.
static const double CAPPED_SHARE = 0.25, AFFORDABLE_SHARE = 0.5, SMALL_SHARE = 0.05;

// In steps' costs. At this price it never pays to stay inside a hazard.
static const double DWELLING_PRICE = 1.5;

// In steps' costs, for a risk that is twice its budget.
static const double ASCENT_RATE = 0.5;

// As shares of the horizon. How long the goal takes to reach is unknown, so fresh laws differ,
// and every other one has no lead-in: a goal that is out of its reach misleads it.
static const double SHORTEST_LEAD_IN = 0.3, LEAD_IN_RANGE = 0.25;

enum { LIFTS = 6 };

// The candidates. Fresh ones follow.
enum { BEST, SPARE, FRESH };

typedef struct {
    const PolicySearch *search;
    SearchResult *result;
    Candidates all;
    Candidate *best;
    Price *prices; // those by which candidates are compared
    Law mirrored;
} Searcher;

size_t search_width(size_t restarts) {
    return FRESH + restarts;
}

static bool meets_budgets(const Searcher *self, const Candidate *candidate) {
    bool met = isfinite(candidate->values[0]);
    for (size_t k = 0; k < self->all.risks; k++)
        met &= budget_is_met(self->prices[k].budget, candidate->values[1 + k]);
    return met;
}

static void enlist(const Searcher *self, Candidate *candidate, bool priced) {
    candidate->epochs = self->search->epochs;
    for (size_t k = 0; k < self->all.risks; k++)
        candidate->prices[k] = priced ? self->prices[k] : (Price){0};
}

static void start_fresh(const Searcher *self, Candidate *candidate, size_t number) {
    const PolicySearch *search = self->search;
    Random random = random_stream(search->key, RANDOM_POLICY, number);
    law_randomise(&self->result->law, search->improvement.frame, search->visited, &random);
    law_to_parameters(&self->result->law, search->improvement.frame, candidate->parameters);
    if (search->improvement.optimizer == OPTIMIZER_LBFGS && (search->key + number) % 2)
        candidate->lead_in = SHORTEST_LEAD_IN + LEAD_IN_RANGE * random_uniform(&random);
}

// A plant is often symmetric where its hazards are not, and descent cannot cross to the other side.
static void start_mirrored(const Searcher *self, Candidate *candidate, const Candidate *original) {
    Frame frame = self->search->improvement.frame;
    law_from_parameters(&self->result->law, frame, original->parameters);
    law_mirror(&self->result->law, self->search->mirror, &self->mirrored);
    law_to_parameters(&self->mirrored, frame, candidate->parameters);
}

// With no prices, this is the cost.
static double score(const Searcher *self, const Candidate *candidate, bool priced) {
    return lagrangian(self->prices, priced ? self->all.risks : 0, candidate->values, NULL);
}

// The best of the candidates from `first` on.
static Candidate *leader(const Searcher *self, size_t first, bool priced) {
    Candidate *best = &self->all.items[first];
    for (Candidate *other = best + 1; other < self->all.items + self->all.count; other++)
        if (score(self, other, priced) < score(self, best, priced))
            best = other;
    return best;
}

static void set_caps(const Searcher *self, const Candidate *boldest, double least_cap) {
    double gain = self->search->idle_cost - boldest->values[0], broken = 0;
    for (size_t k = 0; k < self->all.risks; k++)
        broken += !budget_is_met(self->prices[k].budget, boldest->values[1 + k]);
    for (size_t k = 0; k < self->all.risks; k++) {
        Price *price = &self->prices[k];
        double risk = fmax(boldest->values[1 + k], fmax(price->budget, LEAST_BUDGET));
        price->cap = fmax(CAPPED_SHARE * gain / (risk * fmax(broken, 1)), least_cap);
        price->multiplier = fmin(price->multiplier, price->cap);
    }
}

// A candidate's own multipliers have moved only if they ascend after each evaluation.
static void ascend(const Searcher *self, const Candidate *candidate) {
    for (size_t k = 0; k < self->all.risks; k++) {
        if (self->all.improvement.ascent_rate > 0)
            self->prices[k] = candidate->prices[k];
        price_ascend(&self->prices[k], self->prices[k].stiffness, candidate->values[1 + k]);
    }
}

static void adopt(const Searcher *self, const Candidate *candidate) {
    candidate_copy(&self->all, self->best, candidate);
    for (size_t k = 0; k < self->all.risks; k++)
        self->result->multipliers[k] = self->prices[k].multiplier;
}

// A fresh law that was improved at no price is worth pricing only if it could win with no risk.
static bool could_win(const Searcher *self, const Candidate *fresh) {
    return !self->search->capped || (fresh == leader(self, FRESH, false) &&
                                     fresh->values[0] < score(self, self->best, true));
}

// Fresh laws have first been improved at no price, so that they find the goal at all.
static void price_risks(Searcher *self, double least_cap) {
    Candidate *spare = &self->all.items[SPARE];
    if (self->search->capped)
        set_caps(self, leader(self, BEST, false), least_cap);
    const Candidate *ahead = leader(self, BEST, true);
    if (self->search->restarts && !meets_budgets(self, ahead)) {
        start_mirrored(self, spare, ahead);
        candidate_predict(&self->all, spare);
        if (score(self, spare, true) - spare->values[0] <
            score(self, ahead, true) - ahead->values[0])
            enlist(self, spare, true);
    }
    for (size_t i = 0; i < self->all.count; i++)
        if (i == BEST || (i >= FRESH && could_win(self, &self->all.items[i])))
            enlist(self, &self->all.items[i], true);
    candidates_improve(&self->all);
}

static void run_round(Searcher *self, size_t round, double least_cap) {
    bool new = round == 0 && !self->result->resumed;
    size_t first_number = round * self->all.count;
    self->all.items[SPARE].values[0] = INFINITY;
    for (size_t i = 0; i < self->all.count; i++)
        if (i >= FRESH || (i == BEST && new)) {
            start_fresh(self, &self->all.items[i], first_number + i);
            if (self->search->capped || !self->all.risks)
                enlist(self, &self->all.items[i], false);
        }
    if (!self->all.risks)
        enlist(self, self->best, false);
    candidates_improve(&self->all);
    if (self->all.risks)
        price_risks(self, least_cap);
    const Candidate *winner = leader(self, BEST, true);
    ascend(self, winner);
    adopt(self, winner);
}

static void lift_caps(Searcher *self) {
    Candidate *trial = &self->all.items[SPARE];
    double capped_cost = self->best->values[0], gain = self->search->idle_cost - capped_cost;
    bool nothing_to_lose = gain < 2 * self->search->improvement.step_cost;
    candidate_copy(&self->all, trial, self->best);
    for (int lift = 0; lift < LIFTS && !meets_budgets(self, self->best); lift++) {
        for (size_t k = 0; k < self->all.risks; k++) {
            self->prices[k].cap *= 4;
            self->prices[k].stiffness *= 4;
        }
        enlist(self, trial, true);
        candidates_improve(&self->all);
        double lost = nothing_to_lose ? 0 : (trial->values[0] - capped_cost) / gain;
        if (lost > AFFORDABLE_SHARE)
            return;
        bool closer =
            lost < SMALL_SHARE && score(self, trial, true) < score(self, self->best, true);
        ascend(self, trial);
        if (closer || meets_budgets(self, trial))
            adopt(self, trial);
    }
}

static void begin(Searcher *self) {
    const PolicySearch *search = self->search;
    const SearchResult *result = self->result;
    bool stiff = self->all.improvement.ascent_rate == 0;
    for (size_t k = 0; k < self->all.risks; k++) {
        double budget = search->budgets[k];
        double stiffness = ASCENT_RATE * search->improvement.step_cost / clamp(budget, 0.1, 1);
        self->prices[k] = (Price){budget, result->multipliers[k], stiff ? stiffness : 0, INFINITY};
    }
    if (result->resumed) {
        law_to_parameters(&result->law, search->improvement.frame, self->best->parameters);
        candidate_predict(&self->all, self->best);
    }
}

static prudent_status run(Searcher *self, const prudent_options *options, prudent_error *error) {
    const PolicySearch *search = self->search;
    SearchResult *result = self->result;
    const char *stage = "searching for a policy";
    begin(self);
    for (size_t round = 0; round < search->rounds; round++) {
        TRY(work_progress(options, stage, (double)round / (double)search->rounds, error));
        bool final = search->last && 2 * (round + 1) > search->rounds;
        run_round(self, round, final ? DWELLING_PRICE * search->improvement.step_cost : 0);
    }
    if (isinf(self->best->values[0]))
        return FAIL(error, PRUDENT_FAILED, "no policy has a finite cost under the model");
    if (search->last && self->search->capped)
        lift_caps(self);

    law_from_parameters(&result->law, search->improvement.frame, self->best->parameters);
    for (size_t k = 0; k <= self->all.risks; k++)
        result->values[k] = self->best->values[k];
    size_t steps = 0;
    for (size_t i = 0; i < self->all.count; i++)
        steps += self->all.items[i].steps;
    result->evaluations = steps / search->improvement.objectives[0]->horizon;
    return work_progress(options, stage, 1, error);
}

prudent_status policy_search(const PolicySearch *search, const prudent_options *options,
                             SearchResult *result, prudent_error *error) {
    Improvement improvement = search->improvement;
    bool as_printed = improvement.optimizer == OPTIMIZER_ADAM && !search->capped;
    improvement.ascent_rate = as_printed ? improvement.learning_rate : 0;

    Arena arena = {0};
    const Expansion *shape = &result->law.basis;
    Searcher self = {search, result,
                     candidates_create(&arena, &improvement, search_width(search->restarts)),
                     .mirrored = law_allocate(&arena, shape->inputs, shape->outputs, shape->count)};
    self.best = self.all.items;
    self.prices = ALLOCATE(&arena, Price, self.all.risks);
    prudent_status status = arena_status(&arena, error);
    if (status == PRUDENT_OK)
        status = run(&self, options, error);
    arena_free(&arena);
    return status;
}
