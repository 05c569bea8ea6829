#include "model/gp/gp.h"

#include "core/numeric.h"
#include "data/observer.h"
#include "model/scaling.h"

// For a planner, each member is the posterior mean moved by one SD, up or down for each state. The
// signs are columns of a Hadamard matrix, so the members have the posterior's mean and variance.
enum { MEMBERS = 4 };
static const double SIGNS[MEMBERS][MEMBERS - 1] = {
    {1, 1, 1}, {-1, 1, -1}, {1, -1, -1}, {-1, -1, 1}};

enum { BLOCK = 2 * LANES };

typedef struct {
    const char *name;
    Matrix matrix;
} Part;

enum { PARTS = 7 };

static Part gp_part(const Gp *gp, size_t index) {
    const Expansion *posterior = &gp->posterior;
    Part parts[PARTS] = {
        {"model/centres", posterior->centres},
        {"model/precision", posterior->precision},
        {"model/weights", posterior->weights},
        {"model/explained", posterior->explained},
        {"model/bias", matrix_of(posterior->bias, 1, posterior->outputs)},
        {"model/prior_variance", matrix_of(posterior->prior_variance, 1, posterior->outputs)},
        {"model/noise_variance", matrix_of(gp->noise_variance, 1, posterior->outputs)},
    };
    return parts[index];
}

void gp_write(const Gp *gp, Arrays *arrays) {
    for (size_t k = 0; k < PARTS; k++)
        matrix_write(gp_part(gp, k).matrix, gp_part(gp, k).name, arrays);
}

static bool has_sound_scales(const Gp *gp) {
    bool sound = gp->posterior.count > 0;
    for (size_t a = 0; a < gp->posterior.outputs; a++) {
        sound &= gp->noise_variance[a] >= 0 && gp->posterior.prior_variance[a] >= 0;
        for (size_t d = 0; d < gp->posterior.inputs; d++)
            sound &= AT(gp->posterior.precision, a, d) > 0;
    }
    return sound;
}

prudent_status gp_read(const Task *task, const Arrays *arrays, Arena *arena, Gp *gp,
                       prudent_error *error) {
    size_t states = task->state.count,
           inputs = feature_count(task) + task->action.count + history_size(task);
    const Array *centres = NULL, *explained = NULL;
    TRY(arrays_get(arrays, "model/centres", ARRAY_DOUBLE, SHAPE(inputs, ANY_SIZE), &centres,
                   error));

    // Before allocating, so that a small file cannot ask for much memory.
    size_t count = centres->shape.size[1];
    TRY(arrays_get(arrays, "model/explained", ARRAY_DOUBLE, SHAPE(states * count, count),
                   &explained, error));
    *gp = (Gp){expansion_allocate(arena, inputs, states, count, true),
               ALLOCATE(arena, double, states), task->is_angle};
    TRY(arena_status(arena, error));
    for (size_t k = 0; k < PARTS; k++)
        TRY(matrix_read(arrays, gp_part(gp, k).name, gp_part(gp, k).matrix, error));
    if (!has_sound_scales(gp))
        return FAIL_AT(error, (Place){.file = arrays->file},
                       "the GP has no points, or a variance or a lengthscale that is not positive");
    return PRUDENT_OK;
}

// The scratch holds a block's inputs and variances, and then what the expansion needs.
static void predict(const Model *model, size_t member, const Prediction *rows, void *scratch) {
    const Gp *gp = model->self;
    size_t states = model->states, inputs = gp->posterior.inputs,
           given = model->actions + model->history;
    double *variance = (double *)scratch + inputs * BLOCK;
    for (size_t first = 0; first < rows->count; first += BLOCK) {
        size_t count = MIN(BLOCK, rows->count - first);
        Matrix points = {scratch, inputs, count, BLOCK};
        fill_features(gp->is_angle,
                      (Matrix){(double *)rows->state + first, states, count, rows->stride}, points);
        matrix_copy(matrix_rows(points, inputs - given, given),
                    (Matrix){(double *)rows->action + first, given, count, rows->stride});
        for (size_t s = 0; s < states; s++) {
            double *change = rows->change + s * rows->stride + first;
            expansion_predict(&gp->posterior, s, points, variance + BLOCK, change, variance);
            for (size_t i = 0; i < count; i++)
                change[i] += SIGNS[member][s % (MEMBERS - 1)] * sqrt(variance[i]);
            for (size_t i = 0; rows->noise_sd && i < count; i++)
                rows->noise_sd[s * rows->stride + first + i] = sqrt(gp->noise_variance[s]);
        }
    }
}

static prudent_status open_gp(const Task *task, const Arrays *arrays, Arena *arena, Model *model,
                              prudent_error *error) {
    Gp *gp = ALLOCATE(arena, Gp, 1);
    TRY(arena_status(arena, error));
    TRY(gp_read(task, arrays, arena, gp, error));
    size_t doubles = (gp->posterior.inputs + 1) * BLOCK + expansion_scratch(&gp->posterior, BLOCK);
    model->members = MEMBERS;
    model->predict = predict;
    model->scratch_bytes = doubles * sizeof(double);
    model->self = gp;
    return PRUDENT_OK;
}

const ModelMethods gp_methods = {gp_fit, open_gp};
