// Times a controller from C, for python_overhead.py.
#include "prudent.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double seconds(void) {
    struct timespec now;
    (void)timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int count, char **words) {
    prudent_controller *controller = NULL;
    if (count != 3 ||
        prudent_controller_load(words[1], &(prudent_load_options){.threads = 1}, &controller, NULL))
        return 1;
    long calls = strtol(words[2], NULL, 10);
    double state[] = {0.25, 0}, action = 0, began = seconds();
    for (long call = 0; call < calls; call++)
        prudent_controller_act(controller, state, &action);
    printf("%g\n", (seconds() - began) / (double)calls);
    prudent_controller_free(controller);
    return 0;
}
