#include "export/distil.h"

#include "export/lessons.h"

#include <string.h>

// The original drives in the first two rounds, from `start` and from the data.
enum { ROUNDS = 12, DEMONSTRATIONS = 2 };

enum { SHORT_LESSON = 6, LONG_LESSON = 30 };

enum { SHORTEST_EPISODE = 200, LONGEST_EPISODE = 1000 };

typedef struct {
    Student *student;
    const prudent_options *options;
    Stage stage;
    Lessons lessons;
    Course rehearsal;      // the first round's episodes, on which each round's student is tried
    Comparison comparison; // of those
    float *best;
    double best_gain;
    bool best_passed;
} Distiller;

static size_t episode_length(const Task *task) {
    return task_has_plant(task) ? MIN(task_decisions(task), LONGEST_EPISODE)
                                : MAX(SHORTEST_EPISODE, 2 * task->controller.horizon);
}

static Course course_for(const Task *task, size_t index, Driver driver) {
    return (Course){random_key(task->seed, RANDOM_EXPORT, 1 + index), episode_length(task), driver,
                    false, 0};
}

// Plays episodes, and keeps their examples.
static prudent_status demonstrate(Distiller *self, Course course, size_t first, size_t count,
                                  Tally *tallies, prudent_error *error) {
    Lessons *lessons = &self->lessons;
    size_t width = example_width(self->student);
    double *room = lessons->examples + lessons->count * width;
    double done = (double)lessons->count / (double)self->student->task->export.decisions;
    TRY(work_progress(self->options, "distilling", fmin(done, 1), error));
    TRY(stage_play(&self->stage, course, first, count, tallies, room, error));
    for (size_t i = 0; i < count; lessons->count += tallies[i++].examples)
        memmove(lessons->examples + lessons->count * width,
                room + i * course_examples(course) * width,
                tallies[i].examples * width * sizeof *room);
    return PRUDENT_OK;
}

static prudent_status rehearse(Distiller *self, prudent_error *error) {
    Comparison *comparison = &self->comparison;
    for (size_t first = 0; first < comparison->episodes; first += STAGE_BATCH)
        TRY(demonstrate(self, self->rehearsal, first,
                        MIN(STAGE_BATCH, comparison->episodes - first),
                        comparison->tallies[DRIVER_ORIGINAL] + first, error));
    for (Course course = self->rehearsal; course.driver++ < DRIVER_RANDOM;)
        TRY(stage_play(&self->stage, course, 0, comparison->episodes,
                       comparison->tallies[course.driver], NULL, error));
    return PRUDENT_OK;
}

// Many short lessons cover more ground than a few long ones, but a planner is at its best once it
// has a plan to improve. Some start anywhere in the data, so that the copy can also recover from
// what `start` does not lead to.
static prudent_status gather(Distiller *self, size_t round, prudent_error *error) {
    const Task *task = self->student->task;
    size_t wanted = task->export.decisions * (round + 1) / ROUNDS;
    for (size_t batch = 0, fruitless = 0; self->lessons.count < wanted && fruitless < 20; batch++) {
        Course course =
            course_for(task, round, round < DEMONSTRATIONS ? DRIVER_ORIGINAL : DRIVER_COPY);
        size_t before = self->lessons.count;
        course.from_data = round < DEMONSTRATIONS || batch % 3 == 2;
        course.lesson = batch % 8 == 7 ? LONG_LESSON : SHORT_LESSON;
        Tally tallies[STAGE_BATCH];
        TRY(demonstrate(self, course, batch * STAGE_BATCH, STAGE_BATCH, tallies, error));
        fruitless = self->lessons.count > before ? 0 : fruitless + 1;
    }
    if (!self->lessons.count)
        return FAIL_AT(error, task_place(task, "fallback_outside_data"),
                       "the controller falls back in every state that it visits, so there is "
                       "nothing to copy");
    return PRUDENT_OK;
}

// Keeps the student if it is the best so far: one that passes comes before any that does not.
static prudent_status examine(Distiller *self, bool first, prudent_error *error) {
    Course course = self->rehearsal;
    course.driver = DRIVER_COPY;
    TRY(stage_play(&self->stage, course, 0, self->comparison.episodes,
                   self->comparison.tallies[DRIVER_COPY], NULL, error));
    bool passed = comparison_judge(&self->comparison, NULL) == PRUDENT_OK;
    double gain = fmax(comparison_gain(&self->comparison), -INFINITY);
    if (first || passed > self->best_passed ||
        (passed == self->best_passed && gain >= self->best_gain)) {
        self->best_passed = passed;
        self->best_gain = gain;
        memcpy(self->best, self->student->weights, self->student->network.size * sizeof(float));
    }
    return PRUDENT_OK;
}

static prudent_status run_rounds(Distiller *self, Arena *arena, prudent_error *error) {
    Student *student = self->student;
    const Task *task = student->task;
    size_t length = episode_length(task), decisions = task->export.decisions;
    size_t episodes = MAX(4, decisions / 12 / length);
    self->rehearsal = course_for(task, 0, DRIVER_ORIGINAL);
    self->comparison = comparison_allocate(task, episodes, arena);
    self->lessons = lessons_create(
        student, decisions + episodes * length + (size_t)STAGE_BATCH * LONG_LESSON, arena);
    self->best = ALLOCATE(arena, float, student->network.size);
    TRY(stage_open(student, false, task->export.clearance, self->options, arena, &self->stage,
                   error));
    TRY(rehearse(self, error));
    for (size_t round = 1; round < ROUNDS; round++) {
        TRY(gather(self, round, error));
        if (round + 1 == DEMONSTRATIONS)
            lessons_begin(&self->lessons);
        lessons_train(&self->lessons, 1000 + self->lessons.count);

        // Early students have seen too little for a good rehearsal to be believed.
        if (round >= 2 * ROUNDS / 3)
            TRY(examine(self, round == 2 * ROUNDS / 3, error));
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

static prudent_status play_all(const Stage *stage, const Comparison *comparison,
                               prudent_error *error) {
    for (size_t first = 0; first < comparison->episodes; first += STAGE_BATCH) {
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
    *comparison = comparison_allocate(task, task->export.episodes, arena);
    prudent_status status =
        stage_open(student, world_has_plant(task), 0, options, arena, &stage, error);
    if (!status)
        status = play_all(&stage, comparison, error);
    stage_close(&stage);
    return status;
}
