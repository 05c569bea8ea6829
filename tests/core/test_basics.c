#include "core/arena.h"
#include "core/file.h"
#include "core/numeric.h"
#include "core/random.h"
#include "core/text.h"
#include "core/work.h"
#include "support/tasks.h"

#include <float.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

TEST(quantiles_agree_with_sorting_and_leave_smaller_values_first) {
    Random random = {1, 0};
    for (size_t count = 2; count < 60; count++) {
        double values[60], sorted[60];
        for (size_t i = 0; i < count; i++)
            values[i] = sorted[i] = (double)random_below(&random, 20);
        qsort(sorted, count, sizeof *sorted, compare);
        size_t rank = random_below(&random, count);
        assert_near(quantile(values, count, (double)rank / (double)(count - 1)), sorted[rank], 0);
        for (size_t i = 0; i < rank; i++)
            assert_true(values[i] <= sorted[rank]);
    }
}

TEST(numbers_survive_being_text) {
    Random random = {2, 0};
    for (int i = 0; i < 2000; i++) {
        double value = random_normal(&random) * pow(10, 30 * random_normal(&random)), back = 0;
        assert_true(text_to_number(text_from_number(value).text, &back));
        assert_near(back, value, 0);

        char text[64];
        text_format(text, sizeof text, "%.*f", i % 17, random_normal(&random) * pow(10, i % 5));
        assert_true(text_to_number(text, &back));
        assert_near(back, strtod(text, NULL), 0);
    }
    assert_string_equal(text_from_number(0.1).text, "0.1");
}

TEST(an_impossible_size_is_an_error) {
    Arena arena = {0};
    assert_null(arena_allocate(&arena, SIZE_MAX / 2, 4));
    assert_int_equal(arena_status(&arena, &test_error), PRUDENT_NO_MEMORY);
    arena_free(&arena);
}

TEST(a_write_that_fails_changes_no_file) {
    char kept[256];
    text_format(kept, sizeof kept, "%s", write_scratch("kept", "old"));
    FileContent files[] = {{kept, "new", 3}, {scratch_path("no/such/folder"), "new", 3}};
    assert_int_equal(files_write(files, 2, true, &test_error), PRUDENT_FAILED);
    assert_refused(files_write(files, 1, false, &test_error), "exists already");
    Buffer content = {0};
    assert_ok(file_read(kept, 100, &content, &test_error));
    assert_string_equal(content.data, "old");
    buffer_free(&content);
}

static float halve_smallest(void) {
    volatile float smallest = FLT_MIN;
    return smallest / 2;
}

static void record_half(void *results, size_t item, int worker) {
    (void)worker;
    ((float *)results)[item] = halve_smallest();
}

TEST(workers_flush_denormals_and_leave_the_callers_mode) {
    for (int threads = 1; threads <= 3; threads++) {
        float results[8] = {1, 1, 1, 1, 1, 1, 1, 1};
        work_parallel(threads, COUNT_OF(results), record_half, results);
        for (size_t i = 0; i < COUNT_OF(results); i++)
            assert_near(results[i], 0, 0);
        assert_true(halve_smallest() > 0);
    }
}

static void count_slowly(void *counts, size_t item, int worker) {
    (void)worker;
    for (double began = seconds_now(); seconds_now() < began + 0.002;)
        ((int *)counts)[item] = 1;
}

TEST(threads_work_in_a_forked_child) {
    int counts[8] = {0}, status = 0;
    work_parallel(2, COUNT_OF(counts), count_slowly, counts);
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        int fresh[8] = {0};
        for (double began = seconds_now(); seconds_now() < began + 0.3;)
            work_parallel(2, COUNT_OF(fresh), count_slowly, fresh);
        _exit(memcmp(fresh, counts, sizeof fresh) != 0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_agree_with_sorting_and_leave_smaller_values_first),
        cmocka_unit_test(numbers_survive_being_text),
        cmocka_unit_test(an_impossible_size_is_an_error),
        cmocka_unit_test(a_write_that_fails_changes_no_file),
        cmocka_unit_test(workers_flush_denormals_and_leave_the_callers_mode),
        cmocka_unit_test(threads_work_in_a_forked_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
