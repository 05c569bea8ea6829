#include "support/fits.h"

#include "support/check.h"

prudent_status fit_model(Fit *fit, Transitions *data, const Fit *previous, int threads) {
    FitInput input = {&fit->task, data, previous ? &previous->arrays : NULL,
                      &(prudent_options){.threads = threads}};
    prudent_status status = model_fit(&input, &fit->arrays, &test_error);
    transitions_free(data);
    TRY(status);
    return model_open(&fit->task, &fit->arrays, &fit->arena, &fit->model, &test_error);
}

void fit_release(Fit *fit) {
    arena_free(&fit->arena);
    arena_free(&fit->arrays.arena);
    task_release(&fit->task);
}
