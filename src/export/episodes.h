// Episodes of a controller and its copy, side by side on several threads.
#pragma once

#include "export/student.h"
#include "export/world.h"

// Episodes to play at once.
enum { STAGE_BATCH = 8 };

typedef enum { DRIVER_ORIGINAL, DRIVER_COPY, DRIVER_HOLD, DRIVER_RANDOM } Driver;

// Episode i of a course has the same start, parameters and noise whoever drives.
typedef struct {
    uint64_t key;
    size_t decisions;
    Driver driver;
    bool from_data; // and from a random action, in place of `start`

    // With a `lesson`, the driver has only that many decisions. With a `sequel` too, the copy
    // drives for a random while before them, may be knocked off its way, and has that many after
    // them.
    size_t lesson, sequel;
} Course;

typedef struct {
    double earned, last_reward;
    double lowest_reward, highest_reward; // these count 0 too, and the second not the last step
    double decisions, lost;               // made, and lost to `terminate`
    double outside;                       // decisions outside the data
    double hazards[MAX_HAZARDS];
    size_t examples;
} Tally;

typedef struct {
    const Student *student;
    const prudent_options *options;
    struct Seat *seats;
    int threads;
} Stage;

// The original keeps `clearance` more of each state's range from its hazards. Close the stage
// whatever the result.
prudent_status stage_open(const Student *student, bool on_plant, double clearance,
                          const prudent_options *options, Arena *arena, Stage *stage,
                          prudent_error *error);
void stage_close(Stage *stage);

// An example is the student's inputs, and then for each action the least and the most that it may
// choose for the original's action to result. They differ where a limit held that back.
static inline size_t example_width(const Student *student) {
    return student->inputs + 2 * student->task->action.count;
}

// Plays `count` episodes from `first` on. `examples` is NULL, or [count][lesson][width] for what
// the original does while the world is not lost.
prudent_status stage_play(const Stage *stage, Course course, size_t first, size_t count,
                          Tally *tallies, double *examples, prudent_error *error);
