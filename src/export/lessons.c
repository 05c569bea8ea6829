#include "export/lessons.h"

#include <string.h>

enum { BATCH = 64 };

static const double LEARNING_RATE = 0.005, WEIGHT_DECAY = 1e-6;

// An example is drawn this many times more for each unsafe decision that it would have saved, and
// in all at most this many.
static const double UNSAFE_EMPHASIS = 5, MOST_EMPHASIS = 50;

// Beyond this error, in half ranges, the loss is linear. The fit then follows the more usual of two
// good actions, where squares would give their mean, which is often the worst.
static const float QUADRATIC_WITHIN = 0.03F;

Lessons lessons_create(Student *student, size_t most, Arena *arena) {
    size_t size = student->network.size;
    return (Lessons){
        .student = student,
        .examples = ALLOCATE(arena, double, most *example_width(student)),
        .regrets = ALLOCATE(arena, Regret, most),
        .shares = ALLOCATE(arena, double, most),
        .scaled = ALLOCATE(arena, float, most *example_width(student)),
        .batch = batch_allocate(&student->network, BATCH, arena),
        .adam = {.parameters = student->weights,
                 .mean = ALLOCATE(arena, float, size),
                 .square = ALLOCATE(arena, float, size),
                 .decay = (float)WEIGHT_DECAY},
        .random = random_stream(student->task->seed, RANDOM_EXPORT, 0),
    };
}

// A centre that a float holds exactly costs single-precision code none of its digits.
void lessons_begin(Lessons *lessons) {
    Student *student = lessons->student;
    for (size_t i = 0; i < student->inputs; i++) {
        Summary input = summarise(lessons->examples + i, lessons->count, example_width(student));
        double spread = fmax(input.sd, (input.max - input.min) / 16);
        double rounded = fabs(input.mean) < 1e30 ? (float)input.mean : input.mean;
        student->centre[i] = fabs(rounded - input.mean) < spread ? rounded : input.mean;
        student->scale[i] = spread > 1e-13 * fabs(input.mean) + 1e-300 ? 1 / spread : 0;
    }
    network_initialise(&student->network, &lessons->random, student->weights);
}

static void scale_examples(const Lessons *lessons) {
    const Student *student = lessons->student;
    size_t width = example_width(student);
    for (size_t at = 0; at < lessons->count * width; at++) {
        size_t i = at % width, a = (i - student->inputs) / 2;
        double value = lessons->examples[at];
        if (i < student->inputs)
            value = student_scale(student, i, value);
        else if (student->high[a] > student->low[a])
            value = 2 * (value - student->low[a]) / (student->high[a] - student->low[a]) - 1;
        else
            value = 0;
        lessons->scaled[at] = (float)clamp(value, -1e30, 1e30);
    }
}

// Most errors cost nothing and a few decide an episode, so about half of the draws follow regret.
static void weigh_examples(const Lessons *lessons) {
    double usual = 0, total = 0;
    for (size_t i = 0; i < lessons->count; i++)
        usual += lessons->regrets[i].earned / (double)lessons->count;
    for (size_t i = 0; i < lessons->count; i++) {
        Regret regret = lessons->regrets[i];
        double emphasis = (usual > 0 ? regret.earned / usual : 0) + UNSAFE_EMPHASIS * regret.unsafe;
        lessons->shares[i] = total += 1 + fmin(emphasis, MOST_EMPHASIS);
    }
}

static size_t draw_example(Lessons *lessons) {
    double drawn = random_uniform(&lessons->random) * lessons->shares[lessons->count - 1];
    size_t low = 0;
    for (size_t left = lessons->count; left > 1; left -= left / 2)
        low += lessons->shares[low + left / 2 - 1] < drawn ? left / 2 : 0;
    return low;
}

static void take_step(Lessons *lessons) {
    const Student *student = lessons->student;
    const Network *network = &student->network;
    Batch *batch = &lessons->batch;
    const float *chosen[BATCH];
    for (size_t lane = 0; lane < BATCH; lane++) {
        chosen[lane] = lessons->scaled + draw_example(lessons) * example_width(student);
        batch_load(network, chosen[lane], lane, batch);
    }
    network_forward(network, student->weights, batch);
    for (size_t at = 0; at < student->task->action.count * BATCH; at++) {
        const float *range = chosen[at % BATCH] + student->inputs + 2 * (at / BATCH);
        double output = batch->values[network->depth][at];
        double miss = output - clamp(output, range[0], range[1]);
        batch->deltas[network->depth][at] = (float)(clamp(miss / QUADRATIC_WITHIN, -1, 1) / BATCH);
    }
    network_backward(network, student->weights, false, batch);
    network_update(network, &lessons->adam, batch);
}

typedef struct {
    Lessons *lessons;
    size_t steps;
} Session;

static void train(void *context, size_t item, int worker) {
    (void)item, (void)worker;
    const Session *session = context;
    for (size_t step = 0; step < session->steps; step++) {
        double warm = fmin(1, (double)(step + 1) / 300);
        double fall = 1 - (double)step / (double)session->steps;
        session->lessons->adam.rate = (float)(LEARNING_RATE * warm * (0.002 + square(fall)));
        take_step(session->lessons);
    }
}

// As an item of work, it has denormal numbers flushed.
void lessons_train(Lessons *lessons, size_t steps) {
    scale_examples(lessons);
    weigh_examples(lessons);
    work_parallel(1, 1, train, &(Session){lessons, steps});
}
