// Any bytes as the input of `prudent act`. Every answer must be a whole row, within the bounds.
#include "../../cli/cli.h"
#include "fuzz/fuzz.h"

static const char *controller_path(void) {
    static bool saved;
    if (!saved) {
        prudent_controller *controller = make_controller(
            TROLLEY, OVERRIDES("data.collect=40", "model.steps=20", "data.history=1",
                               "action.u.max_rate=3", "fallback=-x * target",
                               "controller={horizon: 2, population: 8, iterations: 1}"));
        REQUIRE(!prudent_controller_save(controller, scratch_path("act.npz"), &test_error));
        prudent_controller_free(controller);
    }
    saved = true;
    return scratch_path("act.npz");
}

static void check_answers(char *answers) {
    const char *header = strsep(&answers, "\n");
    REQUIRE(!*header || strcmp(header, "u,uncertainty,status") == 0);
    while (answers && *answers) {
        char *row = strsep(&answers, "\n"), *end = NULL;
        REQUIRE(answers && fabs(strtod(row, &end)) <= 1 && *end == ',' && strchr(end + 1, ','));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Arguments arguments = {.subject = controller_path(), .options = {.threads = 1}};
    FILE *streams[] = {stdin, stdout, stderr};
    char *answers = NULL;
    size_t length = 0;
    stdin = fmemopen((void *)bytes, size, "r");
    stdout = open_memstream(&answers, &length);
    stderr = fopen("/dev/null", "w");
    int status = command_act(&arguments);
    fclose(stdin);
    fclose(stdout);
    fclose(stderr);
    stdin = streams[0];
    stdout = streams[1];
    stderr = streams[2];
    REQUIRE(status == 0 || (status == EXIT_BAD_INPUT && !length));
    check_answers(answers);
    free(answers);
    return 0;
}
