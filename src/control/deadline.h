// The time that one decision may take.
#pragma once

#include <stdbool.h>

// Seconds from any origin. Tests put their own in place of the system's.
typedef struct {
    double (*read)(void *user);
    void *user;
} Clock;

typedef struct {
    Clock clock;
    double began, seconds;
    double stop; // the seconds after which work is given up
    bool passed; // whether any has been
} Deadline;

static inline double deadline_spent(const Deadline *deadline) {
    return deadline->clock.read(deadline->clock.user) - deadline->began;
}

// Whether to give up now. NULL is no deadline.
static inline bool deadline_passed(Deadline *deadline) {
    if (deadline && !deadline->passed)
        deadline->passed = deadline_spent(deadline) >= deadline->stop;
    return deadline && deadline->passed;
}
