// Two states may be an angle's cosine and sine, as Gymnasium gives them. An ensemble then models
// the angle itself, whose change is nearly linear, and which cannot leave the circle.
#pragma once

#include "model/model.h"

// Two states, as they are stored. Which of them is the cosine does not matter.
typedef struct {
    int64_t x, y;
} Circle;

enum { MAX_CIRCLES = MAX_STATES / 2 };

// Lists the pairs of measured states that always lie on the unit circle, and returns how many.
size_t circles_find(const Task *task, const Transitions *data, Circle *circles);

// The smaller of a pair's ranges.
double circle_span(const Transitions *data, Circle circle);

// Whether a fit to this data, or the fit in these arrays, is of the kind below.
bool circles_apply(const Task *task, const Transitions *data);
bool circles_are_stored(const Task *task, const Arrays *arrays);

// The ensemble itself is stored as "model/angular/...".
extern const ModelMethods circle_methods;
