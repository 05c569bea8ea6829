#include "core/random.h"
#include "data/lines.h"
#include "support/check.h"

// A blank in front is trimmed away, but sends the line through libcsv.
TEST(plain_lines_split_as_libcsv_splits_them) {
    static const char SEPARATORS[] = ",;\t|", LETTERS[] = ",,;;\t|1.a(";
    Random random = {5, 0};
    for (const char *separator = SEPARATORS; *separator; separator++) {
        Fields plain, padded;
        fields_start(&plain, *separator);
        fields_start(&padded, *separator);
        for (int trial = 0; trial < 3000; trial++) {
            char text[12] = " ";
            size_t length = random_below(&random, sizeof text - 1);
            for (size_t i = 1; i <= length; i++)
                text[i] = LETTERS[random_below(&random, sizeof LETTERS - 1)];
            assert_ok(fields_split(&plain, (Line){text + 1, length}, (Place){0}, &test_error));
            assert_ok(fields_split(&padded, (Line){text, length + 1}, (Place){0}, &test_error));
            assert_false(plain.open);
            assert_int_equal(plain.count, padded.count);
            assert_int_equal(plain.filled, padded.filled);
            assert_int_equal(plain.text.size, padded.text.size);
            for (size_t i = 0; i < plain.count; i++)
                assert_string_equal(field_text(&plain, i), field_text(&padded, i));
        }
        fields_free(&plain);
        fields_free(&padded);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(plain_lines_split_as_libcsv_splits_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
