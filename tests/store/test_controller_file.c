#include "core/random.h"
#include "store/controller_file.h"
#include "support/tasks.h"

#include <stdio.h>

static prudent_status load(const char *bytes, size_t size, Buffer *saved_again) {
    const char *path = scratch_path("changed.npz");
    FILE *file = fopen(path, "wb");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
    prudent_controller *controller = NULL;
    TRY(prudent_controller_load(path, &(prudent_load_options){.threads = 1}, &controller,
                                &test_error));
    saved_again->size = 0;
    assert_ok(controller_bytes(controller, saved_again, &test_error));
    prudent_controller_free(controller);
    return PRUDENT_OK;
}

TEST(a_file_that_is_cut_or_has_any_bit_changed_is_refused) {
    prudent_controller *controller = make_controller(TROLLEY, OVERRIDES("data.collect=40"));
    Buffer bytes = {0}, again = {0};
    assert_ok(prudent_controller_set(controller, "target", 0.125, &test_error));
    assert_ok(controller_bytes(controller, &bytes, &test_error));
    assert_ok(load(bytes.data, bytes.size, &again));
    assert_true(again.data && memmem(again.data, again.size, "target: 0.125", 13));

    Random random = {9, 0};
    for (int trial = 0; trial < 400; trial++) {
        size_t at = trial < 100 ? (size_t)trial
                                : random_below(&random, trial % 2 ? bytes.size : 2000),
               last = bytes.size - 1;
        assert_refused(load(bytes.data, last - at, &again), "changed.npz");
        char flip = (char)(1 << random_below(&random, 7));
        bytes.data[last - at] = (char)(bytes.data[last - at] ^ flip);
        prudent_status status = load(bytes.data, bytes.size, &again);
        bytes.data[last - at] = (char)(bytes.data[last - at] ^ flip);
        assert_refused(status, "changed.npz");
    }
    buffer_free(&bytes);
    buffer_free(&again);
    prudent_controller_free(controller);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_that_is_cut_or_has_any_bit_changed_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
