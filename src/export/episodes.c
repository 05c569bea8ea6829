#include "export/episodes.h"

#include "control/planner/planner.h"

#include <string.h>

// A swing may only just succeed at full effort, so an action at the end of its range is taught as
// this share of the range beyond it.
static const double OVERSHOOT = 0.15;

typedef struct Seat {
    World world;
    prudent_controller *players[2]; // by Driver
    size_t failed;                  // the first episode that did, or SIZE_MAX
    prudent_error error;
} Seat;

prudent_status stage_open(const Student *student, bool on_plant, double clearance,
                          const prudent_options *options, Arena *arena, Stage *stage,
                          prudent_error *error) {
    const prudent_controller *original = student->original;
    int threads = MIN(options->threads, STAGE_BATCH);
    *stage = (Stage){student, options, ALLOCATE(arena, Seat, (size_t)threads), threads};
    TRY(arena_status(arena, error));
    for (Seat *seat = stage->seats; seat < stage->seats + threads; seat++) {
        TRY(world_open(original->fitted, on_plant, arena, &seat->world, error));
        TRY(student_controller(NULL, original, &seat->players[DRIVER_ORIGINAL], error));
        TRY(student_controller(student, original, &seat->players[DRIVER_COPY], error));
        if (original->methods == &planner_methods)
            planner_keep_clear(seat->players[DRIVER_ORIGINAL]->self, clearance);
    }
    return PRUDENT_OK;
}

void stage_close(Stage *stage) {
    for (int i = 0; stage->seats && i < stage->threads; i++) {
        prudent_controller_free(stage->seats[i].players[DRIVER_ORIGINAL]);
        prudent_controller_free(stage->seats[i].players[DRIVER_COPY]);
    }
}

static void draw_action(const Student *student, Random *random, double *action) {
    for (size_t a = 0; a < student->task->action.count; a++)
        action[a] = student->low[a] + (student->high[a] - student->low[a]) * random_uniform(random);
}

// A tenth of the draws lie at each end of a range, where a network is otherwise at its worst.
static void draw_parameters(const Student *student, Random *random, double *parameters) {
    for (size_t i = 0; i < student->task->parameters.count; i++) {
        const Parameter *range = &student->task->parameters.items[i];
        double share = clamp(1.25 * random_uniform(random) - 0.125, 0, 1);
        parameters[i] = controller_varies(student->original, i)
                            ? range->min + (range->max - range->min) * share
                            : student->original->parameters[i];
    }
}

static prudent_status begin(const Student *student, Seat *seat, Course course, Random *random,
                            double *action, prudent_error *error) {
    const Task *task = student->task;
    double *parameters = seat->world.plant.parameters;
    draw_parameters(student, random, parameters);
    draw_action(student, random, action);
    for (size_t a = 0; !course.from_data && a < task->action.count; a++)
        action[a] = task_rest_action(task, a);
    for (Driver i = DRIVER_ORIGINAL; i <= DRIVER_COPY; i++) {
        prudent_controller_reseed(seat->players[i], random->key);
        memcpy(seat->players[i]->parameters, parameters, task->parameters.count * sizeof(double));
    }
    return world_start(&seat->world, random, course.from_data, course.decisions, action, error);
}

static void write_example(const Student *student, const prudent_controller *original,
                          const double *last, const double *action, double *example) {
    const Task *task = student->task;
    student_read(student, &original->observer, original->parameters, example);
    for (size_t a = 0; a < task->action.count; a++) {
        double *range = example + student->inputs + 2 * a;
        double low = student->low[a], high = student->high[a], beyond = OVERSHOOT * (high - low);
        double wanted = action[a] + (action[a] >= high ? beyond : action[a] <= low ? -beyond : 0);
        range[0] = action[a] <= task_limit_action(task, a, last[a], low) ? -INFINITY : wanted;
        range[1] = action[a] >= task_limit_action(task, a, last[a], high) ? INFINITY : wanted;
    }
}

// One decision of a player. One that is not asked still follows what happens.
static prudent_outcome consult(Seat *seat, Driver player, bool asked, const double *last,
                               double *action) {
    prudent_controller *controller = seat->players[player];
    prudent_controller_applied(controller, last);
    if (asked)
        return prudent_controller_act(controller, seat->world.plant.seen_next, action).outcome;
    controller_observe(controller, seat->world.plant.seen_next);
    return PRUDENT_OUTCOME_OK;
}

// Replaces the last action with the driver's. False if there is no example, or if it is of no use
// because the copy will fall back in that state by itself.
static bool choose(const Student *student, Seat *seat, Driver driver, Random *random,
                   double *action, double *example) {
    const prudent_controller *original = seat->players[DRIVER_ORIGINAL];
    double chosen[2][MAX_ACTIONS];
    prudent_outcome outcome =
        consult(seat, DRIVER_ORIGINAL, driver == DRIVER_ORIGINAL, action, chosen[DRIVER_ORIGINAL]);
    consult(seat, DRIVER_COPY, driver == DRIVER_COPY, action, chosen[DRIVER_COPY]);
    if (example)
        write_example(student, original, action, chosen[DRIVER_ORIGINAL], example);
    if (driver == DRIVER_RANDOM)
        draw_action(student, random, action);
    else if (driver != DRIVER_HOLD)
        memcpy(action, chosen[driver], student->task->action.count * sizeof *action);
    return example && (original->planned || outcome == PRUDENT_OUTCOME_INFEASIBLE);
}

typedef struct {
    const Stage *stage;
    Course course;
    size_t first;
    Tally *tallies;
    double *examples;
} Play;

// The decisions at which each part of an episode begins.
typedef struct {
    size_t knock, lesson, sequel, end;
} Timetable;

// Half start at once. The rest wait for a time that is even on a log scale, since most of a long
// episode is spent at the goal.
static Timetable draw_timetable(const Task *task, Course course, Random *random) {
    if (!course.lesson)
        return (Timetable){0, 0, course.decisions, course.decisions};
    size_t wait = 0, knock = 0;
    if (course.sequel && random_below(random, 2)) {
        wait = (size_t)pow((double)course.decisions, sqrt(random_uniform(random))) - 1;
        knock =
            random_below(random, 2) * (1 + random_below(random, task->controller.horizon / 8 + 1));
    }
    size_t sequel = wait + knock + course.lesson;
    return (Timetable){wait, wait + knock, sequel, sequel + course.sequel};
}

static Driver driver_at(Timetable times, size_t t, Driver own) {
    if (t < times.knock || t >= times.sequel)
        return DRIVER_COPY;
    return t >= times.lesson ? own : t == times.knock ? DRIVER_RANDOM : DRIVER_HOLD;
}

static prudent_status play_episode(const Play *play, size_t index, Seat *seat,
                                   prudent_error *error) {
    const Student *student = play->stage->student;
    Plant *plant = &seat->world.plant;
    Tally *tally = &play->tallies[index];
    Random random = random_stream(play->course.key, RANDOM_EPISODE, play->first + index);
    double action[MAX_ACTIONS] = {0};
    Course course = play->course;
    Timetable times = draw_timetable(student->task, course, &random);
    course.decisions = times.end;
    *tally = (Tally){.lost = (double)times.end};
    TRY(begin(student, seat, course, &random, action, error));
    for (size_t t = 0; !plant_ended(plant); t++) {
        size_t row = index * course.lesson + tally->examples;
        Driver driver = driver_at(times, t, course.driver);
        double *example =
            play->examples && driver == DRIVER_ORIGINAL && !world_is_lost(&seat->world)
                ? play->examples + row * example_width(student)
                : NULL;
        tally->examples += choose(student, seat, driver, &random, action, example);

        // Any other driver that makes the plant diverge has simply done very badly.
        prudent_status status = plant_decide(plant, action, error);
        if (status) {
            tally->earned = NAN;
            return driver == DRIVER_ORIGINAL ? status : PRUDENT_OK;
        }
        plant_reward(plant);
        tally->lost--;
        tally->decisions++;
        tally->earned += plant->reward;
        tally->lowest_reward = fmin(tally->lowest_reward, plant->reward);
        tally->highest_reward = fmax(tally->highest_reward, tally->last_reward);
        tally->last_reward = plant->reward;
        tally->outside += !coverage_contains(&student->original->fitted->coverage, plant->next);
        for (size_t h = 0; h < student->task->hazards.count; h++)
            tally->hazards[h] += plant->inside[h];
    }
    return PRUDENT_OK;
}

static void play_item(void *context, size_t index, int worker) {
    const Play *play = context;
    Seat *seat = &play->stage->seats[worker];
    if (seat->failed == SIZE_MAX && play_episode(play, index, seat, &seat->error))
        seat->failed = index;
}

prudent_status stage_play(const Stage *stage, Course course, size_t first, size_t count,
                          Tally *tallies, double *examples, prudent_error *error) {
    Play play = {stage, course, first, tallies, NULL};
    play.examples = examples;
    const Seat *earliest = stage->seats;
    for (int i = 0; i < stage->threads; i++)
        stage->seats[i].failed = SIZE_MAX;
    work_parallel(stage->threads, count, play_item, &play);
    for (int i = 0; i < stage->threads; i++)
        earliest = stage->seats[i].failed < earliest->failed ? &stage->seats[i] : earliest;
    if (earliest->failed == SIZE_MAX)
        return PRUDENT_OK;
    return FAIL(error, earliest->error.status, "%s", earliest->error.message);
}
