// A bootstrap ensemble of Gaussian networks, as in PETS.
#pragma once

#include "model/ensemble/network.h"
#include "model/model.h"
#include "model/scaling.h"

extern const ModelMethods ensemble_methods;

prudent_status ensemble_fit(const FitInput *input, Arrays *arrays, prudent_error *error);

// The layout that the task asks for.
Network ensemble_network(const Task *task, const Scaling *scaling);

// Between members' packed parameters, `network->size` apart, and the arrays "model/weights_N"
// [members][inputs][outputs] and "model/biases_N" [members][outputs].
prudent_status ensemble_store(const Network *network, size_t members, const float *parameters,
                              Arrays *arrays, prudent_error *error);
prudent_status ensemble_restore(const Network *network, size_t members, const Arrays *arrays,
                                float *parameters, prudent_error *error);
