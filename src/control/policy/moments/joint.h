// One Gaussian that grows, as each stage in turn appends its output.
#pragma once

#include "control/policy/moments/stage.h"

enum { MAX_LINKS = 8 };

typedef struct {
    Stage *stage;
    const size_t *places;      // of its inputs
    size_t first, tape_offset; // where its outputs and its part of the tape start
} Link;

// Start from {.size = the variables that are given}, append the stages, then allocate.
typedef struct {
    size_t size, tape_size, count;
    Link links[MAX_LINKS];

    double *input, *by_input;       // Gaussians as large as any stage's input
    Matrix rows, by_rows, by_slope; // scratch
} Joint;

// Returns where the stage's outputs start. The stage is NULL if the arena has failed.
size_t joint_append(Joint *joint, Stage *stage, const size_t *places);
void joint_allocate(Joint *joint, Arena *arena);

// Fills in the outputs of link `from` and those after it.
void joint_forward(const Joint *joint, size_t from, Gaussian values, double *tape);

// Carries the derivatives in `adjoint` back to the variables that were given.
void joint_backward(const Joint *joint, Gaussian values, double *tape, Gaussian adjoint);
