// A host program whose locale has a decimal comma.
#include "core/file.h"
#include "support/tasks.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

// Only the numbers' part of a locale, with its own map of characters, so that no package of locales
// is needed.
static bool use_decimal_comma(void) {
    Path source = path_format(
        "%s",
        write_scratch(
            "comma.in",
            "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n"));
    Path map = path_format(
        "%s", write_scratch("ascii.in", "CHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n"));
    Path command = path_format("localedef -c -i %s -f %s %s 2>/dev/null", source.text, map.text,
                               scratch_path("comma"));
    bool made = system(command.text) != -1;
    setenv("LOCPATH", scratch_path(""), 1);
    return made && setlocale(LC_NUMERIC, "comma");
}

// Everything that is read or written as text, and has no times in it.
static void write_all(Buffer *all) {
    prudent_task *task = NULL;
    prudent_result *results[4] = {0};
    prudent_sweep *sweep = NULL;
    prudent_controller *controller = NULL;
    char *texts[2] = {0};
    const prudent_options options = {.threads = 2};
    assert_ok(prudent_task_parse(
        TROLLEY,
        OVERRIDES(SMALL_POLICY, "controller.epochs=3", "evaluate.episodes=1", "fallback=0.25 * x"),
        &task, &test_error));
    assert_ok(prudent_collect(task, &options, &results[0], &test_error));
    Path log = path_format("%s", write_scratch("log.csv", prudent_result_csv(results[0])));
    assert_ok(prudent_starter_task(OVERRIDES(log.text), NULL, &texts[0], &test_error));
    Path folder = path_format("%s-%s", scratch_path("sweep"), setlocale(LC_NUMERIC, NULL));
    assert_ok(prudent_sweep_create(task, OVERRIDES("parameters.target=0.5,0.75"), 1, folder.text,
                                   &sweep, &test_error));
    assert_ok(prudent_sweep_run(sweep, false, &options, &results[1], &test_error));
    assert_ok(prudent_controller_load(
        path_format("%s/parameters.target=0.75,seed=0/controller.npz", folder.text).text, NULL,
        &controller, &test_error));
    assert_ok(
        prudent_check(controller, OVERRIDES(log.text), 3, &options, &results[2], &test_error));
    assert_ok(prudent_result_html(results[2], &texts[1], &test_error));
    assert_ok(prudent_export(controller, folder.text, NULL, &options, &results[3], &test_error));
    assert_ok(
        file_read(path_format("%s/controller.c", folder.text).text, SIZE_MAX, all, &test_error));
    assert_refused(prudent_task_parse(TROLLEY, OVERRIDES("action.u.min=1.5"),
                                      &(prudent_task *){NULL}, &test_error),
                   "min");
    buffer_format(all, "%s%s%s%s%s%s%s", texts[0], texts[1], prudent_result_csv(results[0]),
                  prudent_result_csv(results[1]), prudent_result_json(results[1]),
                  prudent_result_json(results[2]), test_error.message);
    for (size_t i = 0; i < 4; i++)
        prudent_result_free(results[i]);
    prudent_text_free(texts[0]);
    prudent_text_free(texts[1]);
    prudent_controller_free(controller);
    prudent_sweep_free(sweep);
    prudent_task_free(task);
}

TEST(a_decimal_comma_changes_nothing) {
    Buffer plain = {0}, comma = {0};
    write_all(&plain);
    assert_true(use_decimal_comma());
    char half[8];
    snprintf(half, sizeof half, "%g", 0.5);
    assert_string_equal(half, "0,5");
    write_all(&comma);
    setlocale(LC_NUMERIC, "C");
    assert_int_equal(plain.size, comma.size);
    assert_memory_equal(plain.data, comma.data, plain.size);
    buffer_free(&plain);
    buffer_free(&comma);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_decimal_comma_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
