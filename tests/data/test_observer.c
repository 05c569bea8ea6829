#include "core/numeric.h"
#include "data/observer.h"
#include "support/tasks.h"

static const char TASK[] = "state: [x]\ninputs: [room]\nangles: [x]\ndt: 0.5\n"
                           "derived: {speed: {rate: x}, gap: room - 10 * speed}\n"
                           "action: {u: {min: -9, max: 9}}\ndata: {history: 2}\n";

// x, room, speed and gap; then each past action with the change that it brought, newest first.
static void assert_values(const double *got, const double *expected, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_near(got[i], expected[i], 1e-12);
}

TEST(the_past_starts_as_a_rest_and_survives_a_bad_state) {
    Task task = read_task(TASK, NULL);
    Arena arena = {0};
    Observer observer = observer_create(&task, &arena);
    observer_reset(&observer, (double[]){7});
    assert_true(observer_see(&observer, (double[]){3, 20}));
    assert_values(observer.state, (double[]){3, 20, 0, 20, 7, 0, 7, 0}, 8);

    observer_acted(&observer, (double[]){1});
    assert_true(observer_see(&observer, (double[]){3.25 - 2 * M_PI, 21}));
    assert_values(observer.state + 1, (double[]){21, 0.5, 16, 1, 0.25, 7, 0}, 7);

    observer_acted(&observer, (double[]){2});
    assert_false(observer_see(&observer, (double[]){3, NAN}));
    observer_acted(&observer, (double[]){0});
    assert_true(observer_see(&observer, (double[]){4.25, 21}));
    assert_values(observer.state + 2, (double[]){1, 11, 0, 0.5, 2, 0.5}, 6);
    arena_free(&arena);
    task_release(&task);
}

TEST(no_window_of_history_crosses_a_gap) {
    Task task = read_task(TASK, NULL);
    Transitions data = transitions_for(&task), storage;
    for (int i = 0; i < 9; i++) {
        double state[4] = {0.01 * i * i, i}, next[4] = {0.01 * (i + 1) * (i + 1), i + 1};
        assert_ok(transitions_add_step(&data, &task, state, (double[]){i}, next, i != 4 && i != 6,
                                       &test_error));
    }
    const Transitions *view = NULL;
    assert_ok(transitions_view(&task, &data, &storage, &view, &test_error));
    assert_int_equal(view->count, 3);
    for (size_t row = 0; row < view->count; row++) {
        double i = (double[]){2, 3, 8}[row], last = 0.01 * (2 * i - 1), coming = last + 0.02;
        assert_values(transition_state(view, row),
                      (double[]){0.01 * i * i, i, 2 * last, i - 20 * last}, 4);
        assert_values(transition_action(view, row), (double[]){i, i - 1, last, i - 2, last - 0.02},
                      5);
        assert_values(transition_next(view, row), (double[]){0.01 * i * i + coming, i, 2 * coming},
                      3);
        assert_int_equal(transition_follows(view, row), row == 1);
    }
    transitions_free(&data);
    transitions_free(&storage);
    task_release(&task);
}

TEST(a_derived_state_reads_only_what_comes_before_it) {
    assert_refused(try_task(TASK, OVERRIDES("derived.speed.rate=gap")), "must come after 'gap'");
    assert_refused(try_task(TASK, OVERRIDES("derived.gap=u")), "unknown name 'u'");
    assert_refused(try_task(TASK, OVERRIDES("derived.speed.formula=x")), "either a formula or");
    assert_refused(try_task(TASK, OVERRIDES("data.keep=speed > 0")), "cannot read 'speed'");
}

TEST(a_controller_names_its_derived_states_after_those_that_it_reads) {
    prudent_controller *controller =
        make_controller(TROLLEY, OVERRIDES("derived.gap=1 - x", "model.steps=20"));
    assert_int_equal(prudent_controller_states(controller), 2);
    assert_int_equal(prudent_controller_derived_states(controller), 1);
    assert_string_equal(prudent_controller_state_name(controller, 2), "gap");
    prudent_controller_free(controller);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_controller_names_its_derived_states_after_those_that_it_reads),
        cmocka_unit_test(the_past_starts_as_a_rest_and_survives_a_bad_state),
        cmocka_unit_test(no_window_of_history_crosses_a_gap),
        cmocka_unit_test(a_derived_state_reads_only_what_comes_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
