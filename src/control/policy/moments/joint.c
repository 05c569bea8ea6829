#include "control/policy/moments/joint.h"

#include <string.h>

// A link's tape holds the slope, then what the stage keeps.
size_t joint_append(Joint *joint, Stage *stage, const size_t *places) {
    size_t first = joint->size;
    if (!stage)
        return first;
    joint->links[joint->count++] = (Link){stage, places, first, joint->tape_size};
    joint->size += stage->outputs;
    joint->tape_size += stage->outputs * stage->inputs + stage->tape_size;
    return first;
}

void joint_allocate(Joint *joint, Arena *arena) {
    joint->input = ALLOCATE(arena, double, gaussian_doubles(joint->size));
    joint->by_input = ALLOCATE(arena, double, gaussian_doubles(joint->size));
    joint->rows = matrix_allocate(arena, joint->size, joint->size);
    joint->by_rows = matrix_allocate(arena, joint->size, joint->size);
    joint->by_slope = matrix_allocate(arena, joint->size, joint->size);
}

static Pass open_pass(const Joint *joint, const Link *link, Gaussian values, double *tape) {
    size_t inputs = link->stage->inputs, outputs = link->stage->outputs;
    tape += link->tape_offset;
    Pass pass = {gaussian_at(joint->input, inputs),
                 {gaussian_part(values, link->first, outputs), matrix_of(tape, outputs, inputs)},
                 tape + outputs * inputs};
    gaussian_gather(pass.input, values, link->places);
    return pass;
}

// The covariances of a link's inputs with every variable before its outputs.
static Matrix input_rows(const Joint *joint, const Link *link, Gaussian values) {
    Matrix rows = matrix_block(joint->rows, 0, 0, link->stage->inputs, link->first);
    for (size_t d = 0; d < rows.rows; d++)
        memcpy(matrix_row(rows, d), matrix_row(values.covariance, link->places[d]),
               rows.columns * sizeof(double));
    return rows;
}

// Those of its outputs.
static Matrix output_rows(const Link *link, Gaussian values) {
    return matrix_block(values.covariance, link->first, 0, link->stage->outputs, link->first);
}

void joint_forward(const Joint *joint, size_t from, Gaussian values, double *tape) {
    for (const Link *link = joint->links + from; link < joint->links + joint->count; link++) {
        Pass pass = open_pass(joint, link, values, tape);
        link->stage->forward(link->stage, &pass);
        Matrix cross = output_rows(link, values);
        matrix_multiply(cross, 1, pass.moments.slope, input_rows(joint, link, values));
        matrix_transpose(matrix_block(values.covariance, 0, link->first, link->first, cross.rows),
                         cross);
    }
}

static void link_backward(const Joint *joint, const Link *link, Gaussian values, double *tape,
                          Gaussian adjoint) {
    size_t inputs = link->stage->inputs, outputs = link->stage->outputs;
    Pass pass = open_pass(joint, link, values, tape);

    // The cross-covariance stands on both sides of the diagonal, so it counts twice.
    Matrix by_cross = output_rows(link, adjoint);
    Moments by_moments = {gaussian_part(adjoint, link->first, outputs),
                          matrix_block(joint->by_slope, 0, 0, outputs, inputs)};
    kernels()->dot_rows(
        &(Product){by_moments.slope, by_cross, input_rows(joint, link, values), .scale = 2});
    Matrix by_rows = matrix_block(joint->by_rows, 0, 0, inputs, link->first);
    kernels()->multiply(
        &(Product){by_rows, pass.moments.slope, by_cross, .scale = 1, .transpose_left = true});
    for (size_t d = 0; d < inputs; d++)
        for (size_t v = 0; v < link->first; v++) {
            AT(adjoint.covariance, link->places[d], v) += AT(by_rows, d, v);
            AT(adjoint.covariance, v, link->places[d]) += AT(by_rows, d, v);
        }

    Gaussian by_input = gaussian_at(joint->by_input, inputs);
    memset(joint->by_input, 0, gaussian_doubles(inputs) * sizeof(double));
    link->stage->backward(link->stage, &pass, &by_moments, by_input);
    matrix_symmetrise(by_input.covariance);
    gaussian_scatter(adjoint, 1, by_input, link->places);
}

void joint_backward(const Joint *joint, Gaussian values, double *tape, Gaussian adjoint) {
    for (size_t k = joint->count; k-- > 0;)
        link_backward(joint, &joint->links[k], values, tape, adjoint);
}
