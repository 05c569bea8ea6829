// A small network that stands in for a controller which needs its model to act.
//
// Its inputs are the states, with an angle as its sine and cosine; the history; the last actions
// sent, newest first, as far back as a delay or a rate limit makes them matter; and the parameters
// that have a range. Hidden units are ReLUs, and outputs from -1 to 1 span the actions' ranges.
#pragma once

#include "control/controller.h"
#include "model/ensemble/network.h"

// An input that has been centred and scaled is cut off here.
#define STUDENT_INPUT_LIMIT 100.0

typedef struct {
    const Task *task;
    const prudent_controller *original;
    Network network; // of whose outputs it uses only the means
    float *weights;
    size_t inputs, sent;
    double *centre, *scale; // of each input
    double low[MAX_ACTIONS], high[MAX_ACTIONS];
    prudent_outcome outcome; // of every decision
} Student;

// The weights and the scaling are still to be set.
prudent_status student_create(const prudent_controller *original, Arena *arena, Student *student,
                              prudent_error *error);

// The inputs for the decision that the observer has just seen the state of, before scaling.
void student_read(const Student *student, const Observer *observer, const double *parameters,
                  double *inputs);

static inline double student_scale(const Student *student, size_t input, double value) {
    return clamp((value - student->centre[input]) * student->scale[input], -STUDENT_INPUT_LIMIT,
                 STUDENT_INPUT_LIMIT);
}

// A clone of `original` in which the student, if it is not NULL, chooses the actions. It has no
// deadline, so what it does can be repeated. Free it whatever the result.
prudent_status student_controller(const Student *student, const prudent_controller *original,
                                  prudent_controller **controller, prudent_error *error);
