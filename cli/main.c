#include "cli.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static const Command COMMANDS[] = {
    {"run", "TASK", "Fit a model, build a controller and try it on the plant, if any",
     "TASK is a YAML file or a built-in task. The results go into a new folder under runs/,\n"
     "or into --out DIR.",
     "sStrojqf", command_run},
    {"act", "CONTROLLER", "Answer states on standard input with actions",
     "Send a CSV header of state names, then a row for each decision. Each is answered with a\n"
     "row of actions, uncertainty and status. The lines 'set NAME=VALUE' and 'reset' get no "
     "answer.",
     "sStq", command_act},
    {"evaluate", "CONTROLLER", "Run episodes on the plant, without refitting",
     "With --out DIR, it writes summary.json, episodes.csv and report.html there.", "sStojqf",
     command_evaluate},
    {"collect", "TASK", "Write a CSV log of the plant under random actions",
     "The log goes to standard output, or to --out: a name that ends in .csv, or a folder that\n"
     "gets log.csv. Set its length with --set data.collect=N.",
     "sStxojqf", command_collect},
    {"init", "LOG...", "Write a commented first task from logs",
     "The task goes to standard output, or to --out: a name that ends in .yaml, or a folder that\n"
     "gets task.yaml.",
     "soqf", command_init},
    {"check", "CONTROLLER", "Say how far the model can be trusted on other logs",
     "The exit status is 3 if the verdict is to reject it. With --out DIR, it writes\n"
     "summary.json and report.html there.",
     "dnsStojqf", command_check},
    {"sweep", "TASK", "Run every combination of settings and seeds, and summarise them",
     "There are 3 seeds unless you ask for more. The same command with the same --out DIR goes on\n"
     "where it stopped. The exit status is 1 if any run failed.",
     "gNsStojqf", command_sweep},
    {"reproduce", "NAME", "Run a paper's experiments, and draw its figures and tables",
     "NAME is uncertainty-planning or robust-policy. It is a sweep, and goes on as one does.",
     "QNsStojqf", command_reproduce},
    {"export", "CONTROLLER", "Write the controller as C99 that needs only libm",
     "It writes PREFIX.h, PREFIX.c and selftest.c into --out DIR. A planner is first copied into "
     "a\n"
     "small network; if that is clearly worse or less safe, nothing is written and the status is "
     "1.",
     "pPsStojqf", command_export},
};

enum { COMMAND_COUNT = sizeof COMMANDS / sizeof *COMMANDS };

static void print_overview(FILE *stream) {
    fputs("prudent learns a cautious controller from a little data.\n\nCommands:\n", stream);
    for (const Command *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++)
        fprintf(stream, "  %-10s%-12s%s\n", command->name, command->subject, command->summary);
    fputs("\nBuilt-in tasks:", stream);
    for (size_t i = 0; prudent_builtin_task(i); i++)
        fprintf(stream, " %s", prudent_builtin_task(i));
    fputs(
        "\n\n'prudent help COMMAND' lists a command's flags, and 'prudent help settings' the keys\n"
        "of a task.\n",
        stream);
}

static int print_settings(void) {
    char *reference = NULL;
    prudent_error error;
    if (prudent_task_reference(&reference, &error))
        return report_error(&error);
    fputs(reference, stdout);
    prudent_text_free(reference);
    return finish_output();
}

int main(int count, char **words) {
    // A closed pipe or a full file is then a failed write, which is reported.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (count < 2) {
        print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    if (strcmp(words[1], "--version") == 0) {
        printf("prudent %s\n", prudent_version());
        return finish_output();
    }

    bool help = !strcmp(words[1], "help") || !strcmp(words[1], "--help") || !strcmp(words[1], "-h");
    if (help && count == 2) {
        print_overview(stdout);
        return finish_output();
    }
    const char *name = words[1 + help];
    if (help && strcmp(name, "settings") == 0)
        return print_settings();
    for (const Command *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++) {
        if (strcmp(command->name, name) != 0)
            continue;
        if (!help)
            return arguments_run(command, count - 1, words + 1);
        arguments_help(command);
        return finish_output();
    }
    return report_usage("unknown command '%s'; 'prudent help' lists them", name);
}
