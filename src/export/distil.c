#include "export/distil.h"

#include "export/lessons.h"

#include <string.h>

// The original alone drives in the first round. The last students are candidates, and so are some
// more that come of training again on the same examples.
enum { ROUNDS = 12, FIRST_CANDIDATE = 9, RETRAININGS = 5 };

// How many times `export.episodes` are played among students, and to settle a doubt.
enum { MANY_TIMES = 4 };

enum { SHORT_LESSON = 6, LONG_LESSON = 30 };

enum { SHORTEST_EPISODE = 200, LONGEST_EPISODE = 1000 };

typedef struct {
    Student *student;
    const prudent_options *options;
    Stage stage;
    Lessons lessons;
    Comparison trials; // of the latest student, with the best so far as the original
    float *best;
} Distiller;

static size_t episode_length(const Task *task) {
    return task_has_plant(task) ? MIN(task_decisions(task), LONGEST_EPISODE)
                                : MAX(SHORTEST_EPISODE, 2 * task->controller.horizon);
}

static Course course_for(const Task *task, size_t index, Driver driver) {
    return (Course){random_key(task->seed, RANDOM_EXPORT, 1 + index),
                    episode_length(task),
                    driver,
                    false,
                    0,
                    0};
}

static prudent_status show_progress(const Distiller *self, prudent_error *error) {
    double done = (double)self->lessons.count / (double)self->student->task->export.decisions;
    return work_progress(self->options, "distilling", fmin(done, 1), error);
}

// Gives a batch of lessons. Each is played again with the copy in the original's place, to see what
// was at stake.
static prudent_status teach(Distiller *self, Course course, size_t first, prudent_error *error) {
    Lessons *lessons = &self->lessons;
    const Task *task = self->student->task;
    size_t width = example_width(self->student);
    double *room = lessons->examples + lessons->count * width;
    Tally taught[STAGE_BATCH], untaught[STAGE_BATCH];
    TRY(show_progress(self, error));
    TRY(stage_play(&self->stage, course, first, STAGE_BATCH, taught, room, error));
    course.driver = DRIVER_COPY;
    if (course.sequel)
        TRY(stage_play(&self->stage, course, first, STAGE_BATCH, untaught, NULL, error));
    for (size_t i = 0; i < STAGE_BATCH; i++) {
        Regret regret =
            course.sequel ? regret_between(task, &untaught[i], &taught[i]) : (Regret){0};
        memmove(lessons->examples + lessons->count * width, room + i * course.lesson * width,
                taught[i].examples * width * sizeof *room);
        for (size_t k = 0; k < taught[i].examples; k++)
            lessons->regrets[lessons->count++] = regret;
    }
    return PRUDENT_OK;
}

// Many short lessons cover more ground than a few long ones, but a planner is at its best once it
// has a plan to improve. Some start anywhere in the data, so that the copy can also recover from
// what `start` does not lead to.
static prudent_status gather(Distiller *self, size_t round, prudent_error *error) {
    const Task *task = self->student->task;
    size_t wanted = task->export.decisions * (round + 1) / ROUNDS;
    Course course = course_for(task, round, DRIVER_ORIGINAL);
    course.sequel = round ? 2 * task->controller.horizon : 0;
    for (size_t batch = 0, fruitless = 0; self->lessons.count < wanted && fruitless < 20; batch++) {
        size_t before = self->lessons.count;
        course.from_data = batch % 3 == 1;
        course.lesson = batch % (round ? 8 : 2) == 0 ? LONG_LESSON : SHORT_LESSON;
        TRY(teach(self, course, batch * STAGE_BATCH, error));
        fruitless = self->lessons.count > before ? 0 : fruitless + 1;
    }
    if (!self->lessons.count)
        return FAIL_AT(error, task_place(task, "fallback_outside_data"),
                       "the controller falls back in every state that it visits, so there is "
                       "nothing to copy");
    return PRUDENT_OK;
}

static void swap_sides(Comparison *trials) {
    Tally *original = trials->tallies[DRIVER_ORIGINAL];
    trials->tallies[DRIVER_ORIGINAL] = trials->tallies[DRIVER_COPY];
    trials->tallies[DRIVER_COPY] = original;
}

// Students cost little to try, so they are compared with each other over many episodes. A new one
// must pass beside the best so far, and either earn more or make that one fail.
static prudent_status examine(Distiller *self, bool first, prudent_error *error) {
    Comparison *trials = &self->trials;
    TRY(show_progress(self, error));
    for (Driver driver = DRIVER_COPY; driver <= (first ? DRIVER_RANDOM : DRIVER_COPY); driver++)
        TRY(stage_play(&self->stage, course_for(trials->task, ROUNDS + 1, driver), 0,
                       trials->episodes, trials->tallies[driver], NULL, error));
    bool passes = !comparison_judge(trials, NULL), gains = comparison_gain(trials) >= 0;
    swap_sides(trials);
    if (first || (passes && (gains || comparison_judge(trials, NULL))))
        memcpy(self->best, self->student->weights, self->student->network.size * sizeof(float));
    else
        swap_sides(trials);
    return PRUDENT_OK;
}

static prudent_status run_rounds(Distiller *self, Arena *arena, prudent_error *error) {
    Student *student = self->student;
    const Task *task = student->task;
    size_t most = task->export.decisions + (size_t)STAGE_BATCH * LONG_LESSON;
    self->trials = comparison_allocate(task, MANY_TIMES * task->export.episodes, arena);
    self->lessons = lessons_create(student, most, arena);
    self->best = ALLOCATE(arena, float, student->network.size);
    TRY(stage_open(student, false, task->export.clearance, self->options, arena, &self->stage,
                   error));
    for (size_t round = 0; round < ROUNDS + RETRAININGS; round++) {
        if (round < ROUNDS)
            TRY(gather(self, round, error));
        if (round == 0)
            lessons_begin(&self->lessons);
        lessons_train(&self->lessons, 1000 + self->lessons.count);
        if (round >= FIRST_CANDIDATE)
            TRY(examine(self, round == FIRST_CANDIDATE, error));
    }
    memcpy(student->weights, self->best, student->network.size * sizeof(float));
    return PRUDENT_OK;
}

prudent_status distil(Student *student, const prudent_options *options, size_t *decisions,
                      prudent_error *error) {
    Arena arena = {0};
    Distiller distiller = {.student = student, .options = options};
    prudent_status status = run_rounds(&distiller, &arena, error);
    *decisions += distiller.lessons.count;
    stage_close(&distiller.stage);
    arena_free(&arena);
    return status;
}

static prudent_status play_all(const Stage *stage, const Comparison *comparison, size_t first,
                               prudent_error *error) {
    for (; first < comparison->episodes; first += STAGE_BATCH) {
        TRY(work_progress(stage->options, "comparing", (double)first / (double)comparison->episodes,
                          error));
        for (Driver driver = DRIVER_ORIGINAL; driver <= DRIVER_RANDOM; driver++)
            TRY(stage_play(stage, course_for(comparison->task, ROUNDS, driver), first,
                           MIN(STAGE_BATCH, comparison->episodes - first),
                           comparison->tallies[driver] + first, NULL, error));
    }
    return PRUDENT_OK;
}

prudent_status distil_compare(const Student *student, const prudent_options *options, Arena *arena,
                              Comparison *comparison, prudent_error *error) {
    const Task *task = student->task;
    Stage stage = {0};
    size_t usual = task->export.episodes;
    *comparison = comparison_allocate(task, MANY_TIMES * usual, arena);
    comparison->episodes = usual;
    prudent_status status =
        stage_open(student, world_has_plant(task), 0, options, arena, &stage, error);
    if (!status)
        status = play_all(&stage, comparison, 0, error);
    if (!status && comparison_in_doubt(comparison)) {
        comparison->episodes *= MANY_TIMES;
        status = play_all(&stage, comparison, usual, error);
    }
    stage_close(&stage);
    return status;
}
