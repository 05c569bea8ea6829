// Training a student on examples of what the original did.
#pragma once

#include "export/comparison.h"

typedef struct {
    Student *student;
    double *examples; // [count][example_width], with room for more
    Regret *regrets;  // what it cost the copy not to act as in each
    size_t count;
    double *shares; // running totals of how often each is drawn
    float *scaled;  // the examples as the network sees them
    Batch batch;
    Adam adam;
    Random random;
} Lessons;

// With room for `most` examples. The arena may fail.
Lessons lessons_create(Student *student, size_t most, Arena *arena);

// Scales the student's inputs to the examples so far, and gives it random weights.
void lessons_begin(Lessons *lessons);

// Goes on from the student's weights, at a rate that falls to nearly nothing.
void lessons_train(Lessons *lessons, size_t steps);
