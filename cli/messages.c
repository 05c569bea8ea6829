// Errors on standard error, and the exit status that goes with each.
#include "cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int report_error(const prudent_error *error) {
    progress_clear();
    fprintf(stderr, "prudent: %s\n", error->message);
    return error->status == PRUDENT_BAD_INPUT || error->status == PRUDENT_NO_MEMORY ? EXIT_BAD_INPUT
                                                                                    : EXIT_FAILURE;
}

int report_usage(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("prudent: ", stderr);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): clang-tidy 14 misses the va_start.
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    return EXIT_BAD_INPUT;
}

int finish_output(void) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    fprintf(stderr, "prudent: cannot write to standard output: %s\n", strerror(errno));
    return EXIT_FAILURE;
}
