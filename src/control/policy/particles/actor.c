#include "control/policy/particles/actor.h"

#include "model/scaling.h"

Actor actor_create(Arena *arena, const Law *law, const bool *is_angle, const double *low,
                   const double *high, size_t particles) {
    size_t features = law->basis.inputs, actions = law->basis.outputs, basis = law->basis.count;
    return (Actor){law,
                   is_angle,
                   low,
                   high,
                   .features = matrix_allocate(arena, features, particles),
                   .by_features = matrix_allocate(arena, features, particles),
                   .sines = matrix_allocate(arena, actions, particles),
                   .cosines = matrix_allocate(arena, actions, particles),
                   .heights = matrix_allocate(arena, actions * basis, particles),
                   .points = matrix_allocate(arena, features + 1, particles),
                   .centres = matrix_allocate(arena, features + 1, basis),
                   .point_sums = matrix_allocate(arena, features + 1, particles),
                   .centre_sums = matrix_allocate(arena, features + 1, basis)};
}

static Matrix heights_of(const Actor *self, size_t action) {
    return matrix_rows(self->heights, action * self->law->basis.count, self->law->basis.count);
}

// Fills in the features, the heights, the sines and the cosines.
static void apply_law(const Actor *self, Matrix states) {
    const Law *law = self->law;
    Matrix z = matrix_rows(self->point_sums, 0, 1);
    fill_features(self->is_angle, states, self->features);
    for (size_t a = 0; a < law->basis.outputs; a++) {
        if (law_is_linear(law)) {
            for (size_t i = 0; i < z.columns; i++)
                z.at[i] = law->linear.bias[a];
            matrix_add_product(z, 1, matrix_rows(law->linear.gain, a, 1), self->features);
        } else {
            kernels()->bumps(heights_of(self, a), law->basis.centres, self->features,
                             matrix_row(law->basis.precision, a));
            matrix_multiply(z, 1, matrix_rows(law->basis.weights, a, 1), heights_of(self, a));
        }
        kernels()->sincos(z.at, z.columns, matrix_row(self->sines, a),
                          matrix_row(self->cosines, a));
    }
}

void actor_act(const Actor *actor, Matrix states, Matrix actions) {
    apply_law(actor, states);
    for (size_t a = 0; a < actions.rows; a++)
        for (size_t i = 0; i < actions.columns; i++)
            AT(actions, a, i) = squash_sine(AT(actor->sines, a, i), actor->low[a], actor->high[a]);
}

static void pull_back_linear(const Actor *self, Matrix by_z, const Law *gradient) {
    matrix_add_cross(self->by_features, 1, self->law->linear.gain, by_z);
    matrix_add_dots(gradient->linear.gain, 1, by_z, self->features);
    for (size_t a = 0; a < by_z.rows; a++)
        for (size_t i = 0; i < by_z.columns; i++)
            gradient->linear.bias[a] += AT(by_z, a, i);
}

// rows[d] = weights (places[d] - origin[d]), and the last row is the weights. The origin is the
// first centre, so that a feature's offset does not swamp the digits of the differences.
VECTORISED static void weigh(Matrix rows, Matrix places, Matrix centres, const double *weights) {
    for (size_t d = 0; d < places.rows; d++) {
        double origin = AT(centres, d, 0);
        for (size_t i = 0; i < places.columns; i++)
            AT(rows, d, i) = weights[i] * (AT(places, d, i) - origin);
    }
    matrix_copy(matrix_rows(rows, places.rows, 1), matrix_of(weights, 1, places.columns));
}

// Points and centres enter the bumps alike. For either, the derivative by feature d is
// precision sum_other weight weight_other height (place_other - place). Adds that to `slopes`, and
// returns its dot product with the places.
VECTORISED static double attract(Matrix weighted, Matrix sums, const double *places, double origin,
                                 size_t d, double precision, double *restrict slopes) {
    size_t last = sums.rows - 1;
    double *pull = matrix_row(sums, d);
    for (size_t i = 0; i < sums.columns; i++) {
        pull[i] = precision * (pull[i] - (places[i] - origin) * AT(sums, last, i));
        slopes[i] += AT(weighted, last, i) * pull[i];
    }
    return vector_dot(matrix_row(weighted, d), pull, sums.columns);
}

// Stretching a lengthscale is the same as shrinking both the points and the centres.
static void pull_back_bumps(const Actor *self, size_t a, const double *by_z, const Law *gradient) {
    const Expansion *basis = &self->law->basis;
    weigh(self->points, self->features, basis->centres, by_z);
    weigh(self->centres, basis->centres, basis->centres, matrix_row(basis->weights, a));
    matrix_dots(self->centre_sums, self->points, heights_of(self, a));
    matrix_multiply(self->point_sums, 1, self->centres, heights_of(self, a));
    vector_add(matrix_row(gradient->basis.weights, a), 1,
               matrix_row(self->centre_sums, basis->inputs), basis->count);
    for (size_t d = 0; d < basis->inputs; d++) {
        double origin = AT(basis->centres, d, 0), precision = AT(basis->precision, a, d);
        AT(gradient->basis.precision, a, d) -=
            attract(self->points, self->point_sums, matrix_row(self->features, d), origin, d,
                    precision, matrix_row(self->by_features, d)) +
            attract(self->centres, self->centre_sums, matrix_row(basis->centres, d), origin, d,
                    precision, matrix_row(gradient->basis.centres, d));
    }
}

// The squash has the slope (high - low) 3 cos^3 z / 4.
void actor_pull_back(const Actor *actor, Matrix states, Matrix by_actions, Matrix by_states,
                     const Law *gradient) {
    apply_law(actor, states);
    matrix_clear(actor->by_features);
    for (size_t a = 0; a < by_actions.rows; a++) {
        const double *cosines = matrix_row(actor->cosines, a);
        double *by_z = matrix_row(by_actions, a), scale = 0.75 * (actor->high[a] - actor->low[a]);
        for (size_t i = 0; i < by_actions.columns; i++)
            by_z[i] *= scale * cosines[i] * square(cosines[i]);
        if (!law_is_linear(actor->law))
            pull_back_bumps(actor, a, by_z, gradient);
    }
    if (law_is_linear(actor->law))
        pull_back_linear(actor, by_actions, gradient);
    features_pull_back(actor->is_angle, actor->features, actor->by_features, by_states);
}
