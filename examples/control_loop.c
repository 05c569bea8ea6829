// Drives a heater from C. Make the controller first:
//
//     prudent run examples/heater.yaml --out heater
//     control_loop heater/controller.npz
#include <prudent.h>
#include <stdio.h>

// Stands in for the rig: a block of metal that loses heat to the room.
static double temperature_after(double kelvin, double watts, double seconds) {
    return kelvin + seconds * (watts - 0.8 * (kelvin - 293)) / 60;
}

int main(int count, char **words) {
    prudent_controller *controller = NULL;
    prudent_error error = {.message = "usage: control_loop CONTROLLER"};
    if (count != 2 || prudent_controller_load(words[1], NULL, &controller, &error) ||
        prudent_controller_set(controller, "target", 330, &error)) {
        fprintf(stderr, "%s\n", error.message);
        prudent_controller_free(controller);
        return 1;
    }

    double kelvin = 300, watts = 0;
    for (int step = 0; step <= 100; step++) {
        prudent_decision decision = prudent_controller_act(controller, &kelvin, &watts);
        if (step % 10 == 0)
            printf("%6.2f K %6.2f W  %s\n", kelvin, watts, prudent_outcome_name(decision.outcome));
        kelvin = temperature_after(kelvin, watts, prudent_controller_period(controller));
    }
    prudent_controller_free(controller);
    return 0;
}
