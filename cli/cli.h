// The command line: a thin front over prudent.h.
#pragma once

#include <prudent.h>

enum { EXIT_BAD_INPUT = 2, EXIT_REJECTED = 3 };

typedef struct {
    const char *subject;                    // the task or the controller
    const char **overrides, **logs, **grid; // each ends with NULL
    size_t steps, seeds;
    const char *out, *resume, *prefix;
    bool json, quiet, force, quick, excite, single_precision;
    prudent_options options;
} Arguments;

typedef struct {
    const char *name, *subject, *summary, *details;
    const char *flags; // the letters, in arguments.c, of those that it takes
    int (*run)(const Arguments *arguments);
} Command;

// Each returns an exit status.
int command_run(const Arguments *arguments);
int command_evaluate(const Arguments *arguments);
int command_collect(const Arguments *arguments);
int command_check(const Arguments *arguments);
int command_init(const Arguments *arguments);
int command_sweep(const Arguments *arguments);
int command_reproduce(const Arguments *arguments);
int command_export(const Arguments *arguments);
int command_act(const Arguments *arguments);

// Reads the words after the command's name, and runs it.
int arguments_run(const Command *command, int count, char **words);
void arguments_help(const Command *command);

// Prints the message, and returns the exit status that goes with it.
int report_error(const prudent_error *error);
int report_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Flushes standard output, and fails if anything was lost.
int finish_output(void);

// Opens the controller that the arguments name, which may be given as its folder.
prudent_status load_controller(const Arguments *arguments, prudent_controller **controller,
                               prudent_error *error);

typedef prudent_status Work(const Arguments *arguments, const char *folder, prudent_result **result,
                            prudent_error *error);

// Does the work in --out, or in a new folder under runs/, and returns the exit status.
int work_in_folder(const Arguments *given, Work *work);

// Prints what came of a command, frees it, and returns the exit status.
int conclude(const Arguments *arguments, prudent_status status, prudent_result *result,
             const char *written, const prudent_error *error);

// Shows progress and the time left on standard error, once a stage has taken a while.
bool progress_show(void *user, const char *stage, double fraction);
void progress_clear(void);
