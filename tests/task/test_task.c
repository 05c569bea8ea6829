#include "core/numeric.h"
#include "support/tasks.h"

#define LEAST "state: [x]\naction: {u: {min: 0, max: 1}}\n"

TEST(mistakes_are_named_with_their_place) {
    static const char *const CASES[][2] = {
        {LEAST "rewrad: x", "t.yaml:3:1: unknown key 'rewrad'; the nearest known key is 'reward'"},
        {LEAST "controller:\n  horizn: 3", "t.yaml:4:3: unknown key 'horizn' in controller; the "
                                           "nearest known key is 'horizon'"},
        {LEAST "beta: 1", "the nearest known key is 'controller.beta'"},
        {LEAST "hazards: {h: {when: max(x, 1) > 2}}",
         "t.yaml:3:21: when: inside { } a formula with "
         "a comma needs quotes"},
        {LEAST "reward: x\nreward: u", "t.yaml:4:1: the key 'reward' is given twice"},
        {LEAST "dt: 0,5", "t.yaml:3:5: dt must be auto or a number above 0, not '0,5'"},
        {LEAST "dt: .nan", "dt must be"},
        {LEAST "repeat: 1.5", "repeat must be a whole number of at least 1"},
        {LEAST "model: {activation: tanh}", "must be one of (silu relu)"},
        {LEAST "model: {hidden: [8, 0]}", "model.hidden must be"},
        {LEAST "angles: [y]", "angles: 'y' is not a state"},
        {LEAST "parameters: {x: 1}", "the name 'x' is already in use"},
        {LEAST "parameters: {gain: }", "parameters.gain is missing"},
        {LEAST "terminate: u > 0", "terminate: unknown name 'u'"},
        {LEAST "terminate: ! x", "write 'not'"},
        {LEAST "start: {x: {min: 1}}", "start.x needs either"},
        {LEAST "fallback: {u: 2}", "outside the action's bounds"},
        {LEAST "fallback: {v: hold}", "fallback: 'v' is not an action"},
        {LEAST "fallback_infeasible: next_x", "fallback_infeasible.u: unknown name 'next_x'"},
        {LEAST "fallback: hold\nparameters: {hold: 1}", "'hold' is also a name"},
        {LEAST "parameters: {gain: {value: 1, min: 0}}", "needs both min and max"},
        {LEAST "parameters: {gain: {value: 3, min: 0, max: 2}}", "from 0 to 2, not 3"},
        {LEAST "controller: {deadline: 0}", "controller.deadline must be a number above 0"},
        {LEAST "delay: -1", "delay must be a number of at least 0"},
        {LEAST "plant: {next: {x: u}}\ndata: {delay: 1}", "data.delay is for logs alone"},
        {LEAST "plant: {next: {x: u}, rate: {x: u}}", "either 'next' or 'rate'"},
        {LEAST "plant: {let: {a: b, b: x}, next: {x: a}}", "plant.let.a: unknown name 'b'"},
        {LEAST "data: {files: [a.csv], collect: 5}", "either 'files' or 'collect'"},
        {LEAST "data: {files: a.csv, columns: {Temperature: x}}", "write NAME: COLUMN"},
        {LEAST "dt: [1", "bad YAML"},
        {LEAST "reward: - x", "put quotes around"},
        {LEAST "---\n" LEAST, "a second YAML document"},
        {LEAST "# caf\xE9 noir\n", "t.yaml:3: this is not UTF-8 text"},
        {"state: [x, y]\naction: {u: {min: 0, max: 1}}\nplant: {next: {x: u}}",
         "no formula for 'y'"},
        {"state: [x]\naction: {u: {min: 2, max: 1}}", "must not be above max"},
        {"state: [x]\naction: {u: {max: 1}}", "action.u.min is missing"},
        {"state: [x]", "t.yaml: action is missing"},
        {"state: [a b]\naction: {u: {min: 0, max: 1}}", "'a b' cannot be a name"},
        {"state: []\naction: {u: {min: 0, max: 1}}", "state must not be empty"},
        {"x,u\n1,2", "this is not a task"},
        {"", "this is not a task"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_refused(try_task(CASES[i][0], NULL), CASES[i][1]);
}

TEST(what_is_not_enforced_is_refused) {
    assert_refused(try_task(LEAST, OVERRIDES("action.u.values=[0, 1]")), "discrete");
}

TEST(deep_or_exploding_yaml_is_refused) {
    Buffer yaml = {0};
    buffer_format(&yaml, "a0: &a0 [x, x, x, x, x, x, x, x]\n");
    for (int i = 1; i < 12; i++)
        buffer_format(&yaml, "a%d: &a%d [*a%d, *a%d, *a%d, *a%d]\n", i, i, i - 1, i - 1, i - 1,
                      i - 1);
    assert_refused(try_task(yaml.data, NULL), "more than 50000 values");
    memset(yaml.data, '[', yaml.size);
    assert_refused(try_task(yaml.data, NULL), "nested more than");
    assert_refused(try_task("state: &a [*a]", NULL), "no value was named &a");
    buffer_free(&yaml);
}

TEST(overrides_replace_add_and_remove) {
    Task task =
        read_task(TROLLEY, OVERRIDES("controller.beta=0.5", "model.hidden=[3, 4]",
                                     "hazards.far=x > 2", "start.v=null", "parameters.target=-pi",
                                     "data.files=log.csv", "controller.guard=Off"));
    assert_near(task.controller.planner.beta, 0.5, 0);
    assert_int_equal(task.controller.horizon, 12);
    assert_int_equal(task.controller.guard, SWITCH_OFF);
    assert_int_equal(task.model.ensemble.hidden.items[1], 4);
    assert_string_equal(task.hazards.items[0].when.source.text, "x > 2");
    assert_int_equal(task.start.count, 1);
    assert_near(task.parameters.items[0].value, -M_PI, 0);
    assert_int_equal(task.data.collect, 0);
    task_release(&task);

    assert_refused(try_task(TROLLEY, OVERRIDES("controller.bet=1")),
                   "--set controller.bet=1: unknown key");
    assert_refused(try_task(TROLLEY, OVERRIDES("dt.x=1")), "'dt' is not a map");
    assert_refused(try_task(TROLLEY, OVERRIDES("dt")), "KEY=VALUE");
}

TEST(an_alias_is_a_copy) {
    Task task = read_task("state: x\naction: {u: &unit {min: -1, max: 1}, w: *unit}",
                          OVERRIDES("action.w.max=5"));
    assert_near(task.action.items[0].max, 1, 0);
    assert_near(task.action.items[1].max, 5, 0);
    task_release(&task);
}

static void assert_reads_back(const Task *task) {
    Buffer first = {0}, second = {0};
    assert_ok(task_write(task, &first, &test_error));
    Task again = read_task(first.data, NULL);
    assert_ok(task_write(&again, &second, &test_error));
    assert_string_equal(first.data, second.data);
    assert_int_equal(again.hazards.count, task->hazards.count);
    assert_near(again.dt, task->dt, 0);
    task_release(&again);
    buffer_free(&first);
    buffer_free(&second);
}

TEST(a_written_task_reads_back_the_same) {
    Task task =
        read_task(TROLLEY, OVERRIDES("dt=1e-5 / 3", "hazards={\"a: 'b' #\\n\": x > 1, null: v}"));
    assert_reads_back(&task);
    task_release(&task);
    for (size_t i = 0; prudent_builtin_task(i); i++) {
        prudent_task *builtin = NULL;
        assert_ok(prudent_task_load(prudent_builtin_task(i), NULL, &builtin, &test_error));
        assert_reads_back(builtin);
        prudent_task_free(builtin);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_named_with_their_place),
        cmocka_unit_test(what_is_not_enforced_is_refused),
        cmocka_unit_test(deep_or_exploding_yaml_is_refused),
        cmocka_unit_test(overrides_replace_add_and_remove),
        cmocka_unit_test(an_alias_is_a_copy),
        cmocka_unit_test(a_written_task_reads_back_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
