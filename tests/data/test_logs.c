#include "core/numeric.h"
#include "core/text.h"
#include "data/logs.h"
#include "support/tasks.h"

static const char TASK[] = "state: [x]\naction: {u: {min: 0, max: 9}}\n";

static Transitions data;
static LogCounts counts;
static double dt;

static prudent_status read_log(const char *csv, const char *settings) {
    char yaml[1024], files[300];
    text_format(yaml, sizeof yaml, "%s%s", TASK, settings);
    text_format(files, sizeof files, "data.files=%s", write_scratch("log.csv", csv));
    Task task = read_task(yaml, OVERRIDES(files));
    transitions_free(&data);
    data = transitions_for(&task);
    counts = (LogCounts){0};
    prudent_status status = logs_read(&task, &(prudent_options){0}, &data, &counts, &test_error);
    dt = task.dt;
    task_release(&task);
    return status;
}

// Each transition is {x, u, next x}.
#define assert_transitions(...)                                                                    \
    do {                                                                                           \
        static const double rows[][3] = {__VA_ARGS__};                                             \
        assert_int_equal(data.count, COUNT_OF(rows));                                              \
        for (size_t cell = 0; cell < 3 * COUNT_OF(rows); cell++)                                   \
            assert_near(transition_state(&data, 0)[cell], rows[cell / 3][cell % 3], 1e-9);         \
    } while (0)

TEST(files_as_people_save_them_give_the_same_transitions) {
    static const char *const FORMS[] = {
        "time,x,u\n0,1.5,1\n0.5,-2.25,2\n1,1000.5,3\n",
        "\xEF\xBB\xBFTime,X,U\r\n0,1.5,1\r\n0.5,-2.25,2\r\n1,1000.5,3",
        "time,x,u\r\r\n0,1.5,1\r\r\n0.5,-2.25,2\r\r\n1,1000.5,3\r\r\n",
        "time,x,u\r0,1.5,1\r0.5,-2.25,2\r1,1000.5,3\r",
        "time;x;u\n0;1,5;1\n0,5;\xE2\x88\x92"
        "2,25;2\n1;1.000,5;3\n",
        "time;x;u\n0;1,5;1\n0,5;-2,25;2\n1;1\xC2\xA0"
        "000,5;3\n",
        "time,x,u\n0,\"1.5\",1\n0.5,-2.25,2\n1,\"1,000.5\",3\n",
        "u\tnote\tx (mm)\tt [ms]\n1\t\"two\nlines\"\t1.5\t0\n2\t\t-2.25\t500\n3\t\t1000.5\t1000\n",
        "Log of x and u at some time\n  time   x (mm)   u\n  0   1.5  1\n 0.5  -2.25  2\n 1 1000.5 "
        "3\n",
        "# time x u\n0 1.5 1\n0.5 -2.25 2\n1 1000.5 3\n",
        "Rig 4,,\nrate,2,\n\n time , x , u ,\nms,mm,V\n0,1.5,1,\n,,\n# x, "
        "u\n500,-2.25,2,\n\n1000,1000.5,3,\n",
        "time_ms,x,x,u\n0,1.5,1.5,1\n500,-2.25,-2.25,2\n1000,1000.5,1000.5,3\n",
        "timestamp,x,u\n1700000000000,1.5,1\n1700000000500,-2.25,2\n1700000001000,1000.5,3\n",
        "time,x,u\n2024-02-29T23:59:59.5Z,1.5,1\n2024-03-01T01:00:00+01:00,-2.25,2\n"
        "2024-03-01 00:00:00.5,1000.5,3\n",
        "time,x,u\n1/2/2024 11:59:59.5 PM,1.5,1\n1/3/2024 12:00:00 AM,-2.25,2\n"
        "1/3/2024 12:00:00.5 AM,1000.5,3\n",
        "time,x,u\n31 Dec 2024 23:59:59.5,1.5,1\n\"Jan 1, 2025 0:00:00\",-2.25,2\n"
        "01.01.2025 00:00:00.5,1000.5,3\n",
        "time,x,u\n23:59:59.5,1.5,1\n00:00:00,-2.25,2\n00:00:00.5,1000.5,3\n",
        "time,x,u\n1,1000.5,3\n0.5,-2.25,2\n0,1.5,1\n",
        "time,x,u\n0,1.5,\n0,,1\n0.5,-2.25,\n0.5,,2\n1,1000.5,\n",
        "time,x,u\n0,1.5,1\n0.5,-2.25,2\n0.5,-2.25,2\n1,1000.5,3\n1.5,7",
    };
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        assert_ok(read_log(FORMS[i], ""));
        check_near(dt, 0.5, 0, FORMS[i], __FILE__, __LINE__);
        assert_transitions({1.5, 1, -2.25}, {-2.25, 2, 1000.5});
    }
    assert_int_equal(counts.repeated, 1);
    assert_int_equal(counts.cut_short, 1);
}

TEST(columns_can_be_mapped_or_numbered) {
    assert_ok(read_log("a/b,Volts\n1,5\n2,6\n", "data: {period: 2, columns: {x: a/b, u: volts}}"));
    assert_transitions({1, 5, 2});
    assert_near(dt, 2, 0);
    assert_ok(read_log("5;0,5;1\n6;1;2\n", "data: {time: 2, columns: {x: 3, u: 1}}"));
    assert_transitions({1, 5, 2});
    assert_ok(read_log("a,b,time\n5,1,0\n6,2,4\n", "data: {columns: {x: 2, u: 1}}"));
    assert_near(dt, 4, 0);
    assert_ok(read_log("x,u,after\n1,5,2\n7,6,8\n8,0,9\n", "data: {columns: {next_x: after}}"));
    assert_transitions({1, 5, 2}, {7, 6, 8}, {8, 0, 9});
    assert_false(transition_follows(&data, 1));
    assert_true(transition_follows(&data, 2));
}

TEST(no_transition_crosses_a_gap_or_an_episodes_end) {
    static const char *const LOGS[] = {
        "time,x,u\n0,1,1\n1,2,1\n3,7,1\n4,8,1\n5,9,1\n",
        "time,x,u\n0,1,1\n1,2,1\n0,7,1\n1,8,1\n2,9,1\n",
        "time,x,u,Episode\n0,1,1,a\n1,2,1,a\n2,7,1,b\n3,8,1,b\n4,9,1,b\n",
        "x,u,episode\n1,1,0\n2,1,0\n7,1,1\n8,1,1\n9,1,1\n",
        "x,u\n1,1\n2,1\nNaN,1\n7,1\n8,1\n9,1\n",
        "x,u\n1,1\n2,1\n#N/A,1\n7,1\n8,1\n9,1\n",
        "x,u\n1,1\n2,1\nx,u\n7,1\n8,1\n9,1\n",
    };
    for (size_t i = 0; i < COUNT_OF(LOGS); i++) {
        assert_ok(read_log(LOGS[i], ""));
        assert_transitions({1, 1, 2}, {7, 1, 8}, {8, 1, 9});
        assert_false(transition_follows(&data, 1));
        assert_true(transition_follows(&data, 2));
    }
}

TEST(resampling_interpolates_states_and_averages_actions) {
    const char *log = "t,x,u\n0,0,1\n1,10,3\n2,20,5\n3,30,7\n4,40,9\n5,50,0\n";
    assert_ok(read_log(log, "dt: 2"));
    assert_transitions({0, 2, 20}, {20, 6, 40});
    assert_ok(read_log(log, "repeat: 2"));
    assert_transitions({0, 2, 20}, {20, 6, 40});
    assert_ok(read_log(log, "dt: 2.25"));
    assert_transitions({0, (1 + 3 + 0.25 * 5) / 2.25, 22.5}, {20, (5 + 7 + 0.25 * 9) / 2.25, 42.5});
}

TEST(a_wrapped_angle_makes_no_jump) {
    assert_ok(read_log("x,u\n3,0\n-3,0\n-2.5,0\n", "angles: [x]"));
    assert_transitions({3, 0, 2 * M_PI - 3}, {-3, 0, -2.5});
    assert_ok(read_log("t,x,u\n0,0,0\n1,2,0\n2,-2.2831853071795862,0\n", "angles: [x]\ndt: 2"));
    assert_transitions({0, 0, 4});
}

TEST(keep_reads_any_column_in_every_row_of_a_step) {
    const char *log =
        "t,x,u,fault\n0,0,1,0\n1,1,1,0\n2,2,1,0\n3,3,1,1\n4,4,1,0\n5,5,1,0\n6,6,1,0\n";
    assert_ok(read_log(log, "dt: 2\ndata: {keep: not fault}"));
    assert_transitions({0, 1, 2}, {4, 1, 6});
    assert_int_equal(counts.filtered, 1);
    assert_ok(read_log(log, "data: {keep: next_x > 2 and fault + next_fault == 0}"));
    assert_transitions({4, 1, 5}, {5, 1, 6});
}

TEST(a_bad_or_ambiguous_log_is_named_with_its_place) {
    static const char *const CASES[][3] = {
        {"x,u\n1,1\n\n2,oops\n", "",
         "log.csv:4: column 2 ('u') holds 'oops', which is not a number"},
        {"Title\nx,uu\n1,1\n", "", "log.csv:2: there is no column 'u'; the nearest is 'uu'"},
        {"x,u\n1,1\n2\n3,3\n", "", "log.csv:3: the row has 1 field, but 2 are expected"},
        {"x,u\n1,5,1\n", "", "decimal commas need quotes"},
        {"x;u\n1,234;1\n2,500;1\n", "", "log.csv:2: a number such as 1,234"},
        {"x;u\n1,5;1\n2.5;1\n", "", "decimal point on line 3 and a decimal comma on line 2"},
        {"x,x,u\n1,2,1\n", "", "both fit the name 'x'"},
        {"x,u,note\n1,1,\"oops\n2,1,\n", "", "log.csv:2: a quote that opens here is never closed"},
        {"x,u,cycle_time\n1,1,0\n2,1,5\n", "", "is the column 'cycle_time' the time?"},
        {"t,x,u\n0,1,1\n0,2,1\n0,3,1\n1,4,1\n", "", "too coarse"},
        {"t,x,u\n0,1,1\n50,2,1\n", "dt: 0.05", "rows are 50 s apart"},
        {"t,x,u\n12:30,1,1\n", "", "not a number or a time"},
        {"x,u\n1,\n2,\n", "", "column 2 ('u') has no numbers"},
        {"x,u\n1,1\n#DIV/0!,1\n", "", "log.csv:3: column 1 ('x') holds '#DIV/0!'"},
        {"t,x,u\n45352,1,1\n45352.000011574,2,1\n", "", "a spreadsheet's dates"},
        {"t,x,u\n45352,1,1\n45352.00005787,2,1\n", "", "a spreadsheet's dates"},
        {"x,u\n", "", "no rows of numbers"},
        {"", "", "the log is empty"},
        {"1,2\n", "data: {columns: {x: 1, u: 3}}", "no row has numbers in all"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_refused(read_log(CASES[i][0], CASES[i][1]), CASES[i][2]);
    assert_ok(read_log("x;u\n1,234;1\n2,500;1\n", "data: {decimal: point}"));
    assert_transitions({1234, 1, 2500});
}

TEST(a_log_longer_than_one_chunk_is_read_whole) {
    enum { ROWS = 150000 };
    Buffer log = {0};
    buffer_format(&log, "t,x,u\r\n");
    for (int row = 0; row < ROWS; row++)
        buffer_format(&log, "%d,%d,1\r\n", row, row);
    assert_ok(read_log(log.data, ""));
    assert_int_equal(data.count, ROWS - 1);
    for (size_t row = 0; row < data.count; row++)
        assert_near(*transition_next(&data, row), (double)row + 1, 0);
    buffer_format(&log, "0,?,1\r\n");
    assert_refused(read_log(log.data, ""), "log.csv:150002:");
    buffer_free(&log);
}

TEST(held_out_rows_are_whole_stretches_of_the_right_share) {
    for (size_t count = 10; count < 3000; count += 1 + count / 7) {
        Transitions rows = {.count = count};
        Holdout holdout = {0.1, (double)(count % 3) / 2};
        size_t held = 0, stretches = 0;
        for (size_t row = 0; row < count; row++) {
            bool out = transition_held_out(&rows, row, holdout);
            held += out;
            stretches += out && !transition_held_out(&rows, row - 1, holdout);
        }
        assert_near((double)held, 0.1 * (double)count, 0.51);
        assert_in_range(stretches, 1, MIN(10, held / 25 + 1));
    }
}

#define assert_signals(row, expected_reward, expected_end)                                         \
    do {                                                                                           \
        assert_near(transition_signals(&data, row).reward, expected_reward, 1e-12);                \
        assert_near(transition_signals(&data, row).terminated, expected_end, 0);                   \
    } while (0)

TEST(flags_end_episodes_and_rewards_go_with_their_steps) {
    // With no row for the state reached, the step before stands for the one that terminated.
    assert_ok(read_log("x,u,reward,terminated,truncated\n1,0,1,0,0\n2,0,2,0,0\n3,0,40,1,0\n"
                       "7,0,5,0,0\n8,0,6,0,1\n1,0,7,0,0\n2,0,80,1,0\n",
                       ""));
    assert_transitions({1, 0, 2}, {2, 0, 3}, {7, 0, 8}, {1, 0, 2});
    assert_signals(0, 1, 0);
    assert_signals(1, 42, 1);
    assert_signals(2, 5, 0);
    assert_signals(3, 87, 1);

    assert_ok(
        read_log("episode,x,u,paid,terminated\na,1,0,1,\na,2,0,2,true\na,3,,,\nb,7,0,5,\nb,8,,,\n",
                 "data: {columns: {reward: paid}}"));
    assert_transitions({1, 0, 2}, {2, 0, 3}, {7, 0, 8});
    assert_signals(1, 2, 1);
    assert_signals(2, 5, 0);

    assert_ok(
        read_log("t,x,u,reward,terminated\n0,1,0,1,0\n1,2,0,2,0\n2,3,0,4,0\n3,4,0,8,0\n4,5,0,0,0\n",
                 "dt: 2"));
    assert_signals(0, 3, 0);
    assert_signals(1, 12, 0);
}

TEST(a_column_that_only_sounds_like_a_signal_changes_nothing) {
    assert_ok(read_log("t,x,u,timeouts,cost\n0,1,0,1,$3\n1,2,0,7,$4\n2,3,0,7,$5\n", "reward: x"));
    assert_transitions({1, 0, 2}, {2, 0, 3});
    assert_int_equal(data.signals.size, 0);
    assert_refused(read_log("t,x,u,n\n0,1,0,1\n1,2,0,7\n", "data: {columns: {truncated: n}}"),
                   "must hold 0 or 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_people_save_them_give_the_same_transitions),
        cmocka_unit_test(columns_can_be_mapped_or_numbered),
        cmocka_unit_test(no_transition_crosses_a_gap_or_an_episodes_end),
        cmocka_unit_test(resampling_interpolates_states_and_averages_actions),
        cmocka_unit_test(a_wrapped_angle_makes_no_jump),
        cmocka_unit_test(keep_reads_any_column_in_every_row_of_a_step),
        cmocka_unit_test(a_bad_or_ambiguous_log_is_named_with_its_place),
        cmocka_unit_test(a_log_longer_than_one_chunk_is_read_whole),
        cmocka_unit_test(held_out_rows_are_whole_stretches_of_the_right_share),
        cmocka_unit_test(flags_end_episodes_and_rewards_go_with_their_steps),
        cmocka_unit_test(a_column_that_only_sounds_like_a_signal_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
