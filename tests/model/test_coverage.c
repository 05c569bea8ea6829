#include "core/random.h"
#include "model/coverage/coverage.h"
#include "support/tasks.h"

static Task task;
static Arrays arrays;
static Coverage coverage;
static Random draws = {6, 0};

// `row` is three states and two actions, each drawn from -1 to 1. It may be changed or rejected.
static void cover(bool (*shape)(double *row), const char *angles) {
    task_release(&task);
    arena_free(&arrays.arena);
    arrays = (Arrays){0};
    task = read_task("state: [x, y, z]\naction: {u: {min: -1, max: 1}, w: {min: -1, max: 1}}",
                     OVERRIDES(angles));
    Transitions data = transitions_for(&task);
    while (data.count < 12000) {
        double row[5];
        for (size_t i = 0; i < COUNT_OF(row); i++)
            row[i] = 2 * random_uniform(&draws) - 1;
        if (shape(row))
            assert_ok(transitions_add_step(&data, &task, row, row + 3, row, false, &test_error));
    }
    assert_ok(coverage_fit(&task, &data, (double[3]){0}, &(prudent_options){.threads = 1}, &arrays,
                           &test_error));
    assert_ok(coverage_open(&task, &arrays, &coverage, &test_error));
    transitions_free(&data);
}

static double excess(double x, double y, double z, double u, double w) {
    double values[] = {x, y, z, u, w}, coordinates[5][16] = {0}, sums[16] = {0};
    for (size_t axis = 0; axis < COUNT_OF(values); axis++)
        coverage_locate(&coverage, axis, &values[axis], 1, coordinates[axis]);
    coverage_add_states(&coverage, coordinates[0], (bool[]){true, true, true}, 16, sums);
    coverage_add_actions(&coverage, coordinates[0], 16, sums);
    return sums[0];
}

static bool contains(double x, double y, double z) {
    return coverage_contains(&coverage, (double[]){x, y, z});
}

static bool with_square_hole(double *row) { // NOLINT(readability-non-const-parameter)
    return fabs(row[0] - 0.2) > 0.25 || fabs(row[1]) > 0.25;
}

TEST(a_hole_is_guarded_up_to_its_corners_and_little_further) {
    cover(with_square_hole, "angles=[]");
    assert_false(contains(0.2, 0, 0));
    assert_false(contains(1.05, 0.6, 0));
    assert_below(excess(0.4, 0, 0, 0, 0), excess(0.3, 0, 0, 0, 0));
    assert_below(excess(-1.5, 0, 0, 0, 0), excess(-2, 0, 0, 0, 0));
    for (int i = 0; i < 5000; i++) {
        double x = 1.6 * random_uniform(&draws) - 0.8, y = 1.6 * random_uniform(&draws) - 0.8;
        double from_hole = fmax(fabs(x - 0.2), fabs(y)) - 0.25, found = excess(x, y, 0, 0, 0);
        assert_true(from_hole > 0 || found > 0);
        assert_true(from_hole < 0.12 || found == 0);
        assert_true(from_hole < 0 || contains(x, y, 0));
    }
}

static bool with_ball_hole(double *row) { // NOLINT(readability-non-const-parameter)
    return row[0] * row[0] + row[1] * row[1] + row[2] * row[2] > 0.25;
}

TEST(a_hole_that_no_two_states_show_is_found) {
    cover(with_ball_hole, "angles=[]");
    assert_below(0, excess(0.28, 0.28, 0.28, 0, 0));
    assert_near(excess(0.55, 0.55, 0.55, 0, 0), 0, 0);
}

static bool on_most_of_a_circle(double *row) {
    double angle = M_PI * row[0];
    row[0] = cos(angle);
    row[1] = sin(angle);
    return fabs(angle - 0.8) > 0.4;
}

TEST(a_cosine_and_a_sine_are_free_to_go_round_but_not_through_a_gap) {
    cover(on_most_of_a_circle, "angles=[]");
    for (int i = 0; i < 360; i++) {
        double angle = wrap_angle(i * M_PI / 180), from_gap = fabs(angle - 0.8) - 0.4;
        double found = excess(cos(angle), sin(angle), 0, 0, 0);
        assert_true(from_gap > 0 || found > 0);
        assert_true(from_gap < 0.2 || found == 0);
    }
    assert_false(contains(cos(0.8), sin(0.8), 0));
}

static bool on_a_line(double *row) {
    row[1] = row[0];
    row[2] = 5;
    return true;
}

TEST(thin_data_can_be_steered_along) {
    cover(on_a_line, "angles=[]");
    for (int i = -9; i <= 9; i++) {
        assert_near(excess(0.1 * i, 0.1 * i, 5, 0, 0), 0, 0);
        assert_true(contains(0.1 * i, 0.1 * i, 5));
    }
    assert_false(contains(0.5, -0.5, 5));
    assert_false(contains(0, 0, 5.1));
}

static bool round_the_back(double *row) {
    row[0] = wrap_angle(M_PI + row[0]);
    row[1] *= 10;
    return true;
}

TEST(an_angles_range_may_cross_its_seam) {
    cover(round_the_back, "angles=[x, y]");
    assert_false(coverage_is_periodic(&coverage, 0));
    assert_true(coverage_is_periodic(&coverage, 1));
    for (int turns = -2; turns <= 2; turns++) {
        double turn = 2 * M_PI * turns;
        assert_near(excess(M_PI + turn, M_PI + turn, 0, 0, 0), 0, 0);
        assert_true(contains(-2.5 + turn, turn, 0));
        assert_false(contains(1.5 + turn, turn, 0));
    }
}

static bool under_feedback(double *row) {
    row[3] = -0.5 * row[0] + 0.1 * row[3];
    row[4] = row[3];
    return true;
}

TEST(actions_are_held_to_what_was_tried) {
    cover(under_feedback, "angles=[]");
    double min = -1, max = 1;
    coverage_narrow(&coverage, 0, &min, &max);
    assert_near(min, -0.6, 0.01);
    assert_near(max, 0.6, 0.01);
    assert_near(excess(0.8, 0, 0, -0.4, -0.4), 0, 0);
    assert_below(0, excess(0.8, 0, 0, 0.4, 0.4));
    assert_below(0, excess(0, 0, 0, 0.05, -0.4));
}

static bool off_centre(double *row) {
    row[0] = wrap_angle(1.2 + 2.5 * row[0]);
    return true;
}

TEST(an_angles_range_is_its_own_wherever_it_lies) {
    cover(off_centre, "angles=[x]");
    assert_near(wrap_angle(coverage.axes[0].centre), 1.2, 0.01);
    assert_near(coverage.axes[0].span, 5, 0.01);
    for (int i = 0; i < 63; i++) {
        double away = fabs(wrap_angle(0.1 * i - 1.2));
        assert_true(fabs(away - 2.5) < 0.1 || contains(0.1 * i, 0, 0) == (away < 2.5));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hole_is_guarded_up_to_its_corners_and_little_further),
        cmocka_unit_test(a_hole_that_no_two_states_show_is_found),
        cmocka_unit_test(thin_data_can_be_steered_along),
        cmocka_unit_test(an_angles_range_may_cross_its_seam),
        cmocka_unit_test(actions_are_held_to_what_was_tried),
        cmocka_unit_test(a_cosine_and_a_sine_are_free_to_go_round_but_not_through_a_gap),
        cmocka_unit_test(an_angles_range_is_its_own_wherever_it_lies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
