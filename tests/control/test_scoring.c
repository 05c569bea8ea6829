// Rollouts, their ranking and the search's step, over a model that can be worked out by hand:
// member m changes x by (m + 1) u, with noise, and leaves y alone.
#include "control/planner/search.h"
#include "support/tasks.h"

static const char TASK[] = "state: [x, y]\naction: {u: {min: -9, max: 9}}\ndt: 1\nreward: next_x\n"
                           "controller: {horizon: 2, guard: false, beta: 0}";

static double noise_sd;
static Fitted fitted;
static Rollouts rollouts;
static Ranking ranking;

static void predict(const Model *model, size_t member, const Prediction *rows, void *scratch) {
    (void)model, (void)scratch;
    for (size_t i = 0; i < rows->count; i++) {
        rows->change[i] = (double)(member + 1) * rows->action[i];
        rows->change[rows->stride + i] = 0;
        if (rows->noise_sd) {
            rows->noise_sd[i] = noise_sd;
            rows->noise_sd[rows->stride + i] = 0;
        }
    }
}

// Plan c holds the action first + c * step. Variances are normalised by 2 at step 1 and 4 at
// step 2.
static void roll(size_t plans, double first, double step, const char *const *overrides) {
    static const double rmse[2] = {0.1, 0};
    static const Axis axes[3] = {0};
    task_release(&fitted.task);
    arena_free(&fitted.arena);
    fitted.task = read_task(TASK, overrides);
    fitted.model =
        (Model){.states = 2, .actions = 1, .members = 3, .rmse = rmse, .predict = predict};
    fitted.coverage.axes = axes;
    assert_ok(rollouts_create(&fitted, plans, 1, &fitted.arena, &rollouts, &test_error));
    memcpy(rollouts.normaliser, (double[]){2, 2, 4, 4}, 2 * rollouts.horizon * sizeof(double));
    for (size_t at = 0; at < rollouts.horizon * rollouts.stride; at++)
        rollouts.plans[at] = first + (double)(at % rollouts.stride) * step;
    for (size_t block = 0; block < rollouts.blocks; block++)
        rollouts_run(&rollouts, block, 0);
    ranking = ranking_allocate(&rollouts, plans, &fitted.arena);
    ranking_update(&ranking, &rollouts);
}

static double mean_omega(void) {
    return summarise(rollouts.omega, ranking.count, 1).mean;
}

// With u = 3, x is {3, 6, 9} and then {6, 12, 18}: variances 6 and 24. So
// omega = (6 / 2 + 24 / 4 + 0 + 0) / (2 steps * 2 states) = 2.25, and the mean return is 6 + 12.
TEST(omega_and_the_score_follow_equations_2_and_3) {
    noise_sd = 0;
    roll(2, 3, -3, OVERRIDES("controller.beta=10"));
    assert_near(rollouts.omega[0], 2.25, 1e-12);
    assert_near(rollouts.omega[1], 0, 0);
    assert_near(ranking.score[0], 18 - 10 * 2.25, 1e-12);
    assert_int_equal(ranking.order[0], 1);
    roll(2, 3, -3, NULL);
    assert_int_equal(ranking.order[0], 0);
}

// Five particles fall to three members as 1, 2 and 2: x is {3, 6, 6, 9, 9}, with variance 5.04.
TEST(population_particles_and_members_need_not_divide) {
    noise_sd = 0;
    roll(7, 3, 0, OVERRIDES("controller.particles=5"));
    for (size_t c = 0; c < 7; c++) {
        assert_near(rollouts.omega[c], (5.04 / 2 + 4 * 5.04 / 4) / 4, 1e-12);
        assert_near(ranking.value[c], 3 * 6.6, 1e-12);
    }
}

// Noise of variance 4 a step adds 4 t within the members, and nothing between their averages. Drawn
// independently for 30 particles, it adds 4 t (29 / 30) to the variance over all of them.
TEST(the_spread_splits_into_its_epistemic_and_aleatoric_parts) {
    noise_sd = 2;
    double between = 2.25, within = (4.0 / 2 + 8.0 / 4) / 4;
    roll(4000, 3, 0, OVERRIDES("controller.particles=30"));
    assert_near(mean_omega(), between, 1e-5);
    roll(4000, 3, 0, OVERRIDES("controller.particles=30", "controller.aleatoric_weight=0.5"));
    assert_near(mean_omega(), between + within / 2, 0.01);
    roll(4000, 3, 0, OVERRIDES("controller.particles=30", "controller.uncertainty=total"));
    assert_near(mean_omega(), between + within * 29 / 30, 0.03);
}

// Members drawn afresh make the steps independent, so the variances are 6 and 12.
TEST(ts1_draws_a_member_at_each_step) {
    noise_sd = 0;
    roll(4000, 3, 0, OVERRIDES("controller.particles=100", "controller.propagation=ts1"));
    assert_near(mean_omega(), (6.0 / 2 + 12.0 / 4) / 4 * 0.99, 0.03);
}

TEST(a_terminated_particle_earns_nothing_more_and_still_counts_in_the_spread) {
    noise_sd = 0;
    roll(2, 3, 0, OVERRIDES("terminate=x > 8"));
    assert_near(ranking.value[0], (3 + 6 + 6 + 12 + 9) / 3.0, 1e-12);
    assert_near(rollouts.omega[0], 2.25, 1e-12);
}

TEST(with_negative_rewards_ending_early_is_not_attractive) {
    noise_sd = 0;
    roll(2, 3, -3, OVERRIDES("reward=-1", "terminate=x > 1"));
    assert_int_equal(ranking.order[0], 1);
    roll(2, 0, 3, OVERRIDES("reward=-1", "terminate=x > 1", "controller.termination_penalty=0"));
    assert_int_equal(ranking.order[0], 1);
}

// The particles' returns are 9, 18 and 27.
TEST(cvar_is_the_mean_of_the_worst_share) {
    noise_sd = 0;
    roll(2, 3, 0, OVERRIDES("controller.cvar=0.5", "controller.particles=3"));
    assert_near(ranking.value[0], (9 + 0.5 * 18) / 1.5, 1e-12);
    roll(2, 3, 0, OVERRIDES("controller.cvar=0.9", "controller.particles=3"));
    assert_near(ranking.value[0], (9 + 18 + 0.7 * 27) / 2.7, 1e-12);
    roll(2, -3, 0, OVERRIDES("controller.cvar=0.01", "controller.particles=3"));
    assert_near(ranking.value[0], -27, 1e-12);
}

TEST(nan_ranks_last_also_among_negative_scores) {
    noise_sd = 0;
    roll(40, -2.5, 0.125, OVERRIDES("reward=-100 - sqrt(u)"));
    assert_int_equal(ranking.usable, 20);
    for (size_t k = 0; k < 40; k++)
        assert_int_equal(ranking.order[k], (k + 20) % 40);
}

// x ends at 6 u at most, and the padding there is 1.25 * 3 * 0.1.
TEST(plans_within_budget_rank_first_and_the_rest_by_violation) {
    noise_sd = 0;
    roll(30, 0, 0.1, OVERRIDES("hazards.far={when: x > 6.2, budget: 0}"));
    for (size_t k = 0; k < 30; k++) {
        assert_int_equal(ranking.order[k], k < 10 ? 9 - k : k);
        assert_int_equal(rollouts.broken[k], k > 10);
    }

    // A third of a decision lets the fastest member in once.
    roll(30, 0, 0.1, OVERRIDES("hazards.far={when: x > 6.2, budget: 0.34}"));
    assert_int_equal(ranking.order[0], 14);
    roll(30, 0, 0.1, OVERRIDES("hazards.far={when: x > 6.2}"));
    assert_int_equal(ranking.order[0], 29);
}

// Plan c returns 6 u and has omega = u^2 / 4. The best return is 48, and the median 36.
TEST(an_automatic_beta_charges_only_for_unusual_spread) {
    noise_sd = 0;
    roll(5, 4, 1, OVERRIDES("controller.beta=auto"));
    assert_near(ranking.score[0], 24 - 48, 1e-9);
    assert_near(ranking.score[2], 36 - 48 - 0.03 * 12 * log(9.0 / 4), 1e-9);
}

// All members are past 2 at once with u = 3, and with u = 1.5 all but the first, which takes two
// steps.
TEST(a_prize_is_worth_more_the_sooner_it_comes) {
    noise_sd = 0;
    roll(2, 1.5, 1.5, OVERRIDES("reward=100 * (next_x > 2)", "terminate=x > 2"));
    assert_near(ranking.value[1], 105, 1e-12);
    assert_int_equal(ranking.order[0], 1);
}

static Sampler updated_sampler(const char *search) {
    noise_sd = 0;
    roll(10, 0, 1,
         OVERRIDES(search, "controller.population=10", "controller.elite_ratio=0.3",
                   "controller.alpha=0.25", "controller.temperature=0.5"));
    Sampler sampler =
        sampler_allocate(&rollouts, ALLOCATE(&fitted.arena, double, 64), 1, &fitted.arena);
    sampler_reset(&sampler);
    sampler_begin(&sampler, (double[]){0, 0});
    sampler_update(&sampler, &ranking);
    return sampler;
}

// The distribution starts at 0 with an SD of 4.5. The elites are 7, 8 and 9.
TEST(cem_blends_the_mean_and_the_variance_of_its_elites_with_the_old_ones) {
    Sampler sampler = updated_sampler("controller.search=cem");
    for (size_t t = 0; t < 2; t++) {
        assert_near(sampler.mean[t], 0.75 * 8, 1e-12);
        assert_near(square(sampler.sd[t]), 0.25 * square(4.5) + 0.75 * 2 / 3, 1e-12);
    }
    sampler_shift(&sampler);
    assert_near(sampler.mean[0], 6, 1e-12);
    assert_near(sampler.mean[1], 0, 0);
}

// Scores are 6 apart, and the elites span 12, so each plan weighs e times the one before.
TEST(mppi_takes_an_exponentially_weighted_mean_and_keeps_its_width) {
    Sampler sampler = updated_sampler("controller.search=mppi");
    double sum = 0, total = 0;
    for (int u = 0; u < 10; u++) {
        sum += u * exp(u);
        total += exp(u);
    }
    assert_near(sampler.mean[0], 0.75 * sum / total, 1e-12);
    assert_near(sampler.sd[0], 4.5, 0);
}

// With u = 3 no member ends a decision in the band, but each is in it at some quarter of one.
TEST(a_hazard_is_looked_for_between_decisions_of_several_plant_steps) {
    noise_sd = 0;
    const char *band = "hazards.band={when: abs(x - 4.5) < 0.1, budget: 0.9}";
    roll(2, 3, 0, OVERRIDES(band));
    assert_false(rollouts.broken[0]);
    roll(2, 3, 0, OVERRIDES(band, "repeat=4"));
    assert_true(rollouts.broken[0]);
}

// The fastest member is at 3 u and then 6 u. The padding is 0.3 at the first step, and a quarter
// more for each decision further ahead, up to twice that.
TEST(the_padding_grows_along_a_plan_and_with_the_delay) {
    static const struct {
        const char *settings[2];
        double most;
    } CASES[] = {{{"controller.horizon=1", "delay=0"}, (6 - 0.3) / 3},
                 {{"controller.horizon=2", "delay=0"}, (6 - 0.375) / 6},
                 {{"controller.horizon=2", "delay=2"}, (6 - 0.525) / 6},
                 {{"controller.horizon=2", "delay=9"}, (6 - 0.6) / 6}};
    noise_sd = 0;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        roll(2, CASES[i].most - 1e-6, 2e-6,
             OVERRIDES("hazards.far={when: x > 6, budget: 0}", CASES[i].settings[0],
                       CASES[i].settings[1]));
        assert_true(rollouts.violation[0] == 0 && rollouts.violation[1] > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(omega_and_the_score_follow_equations_2_and_3),
        cmocka_unit_test(population_particles_and_members_need_not_divide),
        cmocka_unit_test(the_spread_splits_into_its_epistemic_and_aleatoric_parts),
        cmocka_unit_test(ts1_draws_a_member_at_each_step),
        cmocka_unit_test(a_terminated_particle_earns_nothing_more_and_still_counts_in_the_spread),
        cmocka_unit_test(with_negative_rewards_ending_early_is_not_attractive),
        cmocka_unit_test(cvar_is_the_mean_of_the_worst_share),
        cmocka_unit_test(nan_ranks_last_also_among_negative_scores),
        cmocka_unit_test(plans_within_budget_rank_first_and_the_rest_by_violation),
        cmocka_unit_test(an_automatic_beta_charges_only_for_unusual_spread),
        cmocka_unit_test(a_prize_is_worth_more_the_sooner_it_comes),
        cmocka_unit_test(cem_blends_the_mean_and_the_variance_of_its_elites_with_the_old_ones),
        cmocka_unit_test(mppi_takes_an_exponentially_weighted_mean_and_keeps_its_width),
        cmocka_unit_test(a_hazard_is_looked_for_between_decisions_of_several_plant_steps),
        cmocka_unit_test(the_padding_grows_along_a_plan_and_with_the_delay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
