// On a terminal one line is rewritten. In a log a new one is added now and then.
#include "cli.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static struct {
    char stage[64];
    double began, shown, fraction;
    bool line_open;
} progress;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void progress_clear(void) {
    if (progress.line_open)
        fputs("\r\033[K", stderr);
    progress.line_open = false;
}

bool progress_show(void *user, const char *stage, double fraction) {
    (void)user;
    if (strncmp(stage, progress.stage, sizeof progress.stage - 1) != 0 ||
        fraction < progress.fraction) {
        snprintf(progress.stage, sizeof progress.stage, "%s", stage);
        progress.began = now();
        progress.shown = 0;
    }
    progress.fraction = fraction;
    double spent = now() - progress.began;
    if (spent < 0.5 || fraction <= 0)
        return true;
    bool terminal = isatty(STDERR_FILENO);
    if (now() - progress.shown < (terminal ? 0.2 : 10))
        return true;

    progress_clear();
    double left = spent * (1 - fraction) / fraction;
    fprintf(stderr, "%s: %.0f%%, about %.0f %s left%s", stage, 100 * fraction,
            left < 120 ? left + 0.5 : left / 60, left < 120 ? "s" : "min", terminal ? "" : "\n");
    progress.shown = now();
    progress.line_open = terminal;
    return true;
}
