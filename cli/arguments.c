#include "cli.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    char letter;
    const char *name, *value, *help;
} FLAGS[] = {
    {'d', "data", "LOG...", "The logs to check on"},
    {'n', "steps", "N", "Judge the error this many decisions ahead (default: 10)"},
    {'x', "excite", NULL, "Write only random steps of the actions, to play on a rig"},
    {'g', "grid", "KEY=V1,V2", "Try each of these values of a task key; repeatable"},
    {'N', "seeds", "N", "Run each setting with this many seeds, counting up from --seed"},
    {'Q', "quick", NULL, "Run a small version, in a minute or two"},
    {'p', "prefix", "NAME",
     "Start the files and every name in them with this (default: controller)"},
    {'P', "precision", "TYPE", "Work in float or in double (default: double)"},
    {'s', "set", "KEY=VALUE", "Change a task key, such as controller.beta=0; repeatable"},
    {'S', "seed", "N", "Decide every random draw"},
    {'t', "threads", "N", "Use this many; results do not depend on it (default: every core)"},
    {'r', "resume", "FILE", "Go on from this controller and its data, with the task's new logs"},
    {'o', "out", "DIR", "Where to write"},
    {'f', "force", NULL, "Replace earlier results there"},
    {'j', "json", NULL, "Print the summary as JSON"},
    {'q', "quiet", NULL, "Show no progress or notes"},
    {'h', "help", NULL, "Show this"},
};

enum { FLAG_COUNT = sizeof FLAGS / sizeof *FLAGS, KEEP_GOING = -1 };

static bool takes(const Command *command, char letter) {
    return letter == 'h' || strchr(command->flags, letter);
}

void arguments_help(const Command *command) {
    printf("Usage: prudent %s %s [flags]\n\n%s.\n%s\n\n", command->name, command->subject,
           command->summary, command->details);
    for (size_t i = 0; i < FLAG_COUNT; i++)
        if (takes(command, FLAGS[i].letter))
            printf("  --%s %-*s%s\n", FLAGS[i].name, 16 - (int)strlen(FLAGS[i].name),
                   FLAGS[i].value ? FLAGS[i].value : "", FLAGS[i].help);
}

static bool is_whole_number(const char *text, size_t most_digits) {
    return *text && strlen(text) <= most_digits && !text[strspn(text, "0123456789")];
}

static int read_count(const char *flag, size_t *count) {
    *count = is_whole_number(optarg, 9) ? strtoul(optarg, NULL, 10) : 0;
    return *count ? KEEP_GOING
                  : report_usage("--%s needs a whole number above 0, not '%s'", flag, optarg);
}

typedef struct {
    Arguments arguments;
    size_t override_count, log_count, grid_count;
    bool listing_logs; // so that a word that is no flag is one more
    char seed[32];
} Parsed;

static int apply_flag(const Command *command, int letter, const char *word, Parsed *parsed) {
    Arguments *arguments = &parsed->arguments;
    parsed->listing_logs = letter == 'd' || (letter == 1 && parsed->listing_logs);
    bool is_log = parsed->listing_logs || (letter == 1 && strcmp(command->subject, "LOG...") == 0);
    switch (is_log ? 'd' : letter) {
    case 'd': arguments->logs[parsed->log_count++] = optarg; break;
    case 'n': return read_count("steps", &arguments->steps);
    case 'N': return read_count("seeds", &arguments->seeds);
    case 'g': arguments->grid[parsed->grid_count++] = optarg; break;
    case 'Q': arguments->quick = true; break;
    case 'p': arguments->prefix = optarg; break;
    case 'P':
        arguments->single_precision = strcmp(optarg, "float") == 0;
        if (!arguments->single_precision && strcmp(optarg, "double") != 0)
            return report_usage("--precision needs float or double, not '%s'", optarg);
        break;
    case 'x': arguments->excite = true; break;
    case 1:
        if (arguments->subject)
            return report_usage("%s takes one %s, but '%s' follows '%s'", command->name,
                                command->subject, optarg, arguments->subject);
        arguments->subject = optarg;
        break;
    case 's': arguments->overrides[parsed->override_count++] = optarg; break;
    case 'S':
        if (!is_whole_number(optarg, 15))
            return report_usage("--seed needs a whole number of up to 15 digits, not '%s'", optarg);
        snprintf(parsed->seed, sizeof parsed->seed, "seed=%s", optarg);
        arguments->overrides[parsed->override_count++] = parsed->seed;
        break;
    case 't':
        arguments->options.threads = is_whole_number(optarg, 4) ? (int)strtol(optarg, NULL, 10) : 0;
        if (arguments->options.threads < 1)
            return report_usage("--threads needs a number from 1 to 9999, not '%s'", optarg);
        break;
    case 'r': arguments->resume = optarg; break;
    case 'o': arguments->out = optarg; break;
    case 'f': arguments->force = true; break;
    case 'j': arguments->json = true; break;
    case 'q': arguments->quiet = true; break;
    case 'h': arguments_help(command); return finish_output();
    case ':': return report_usage("%s needs a value", word);
    default:
        return report_usage("%s does not take '%s'; 'prudent help %s' lists its flags",
                            command->name, word, command->name);
    }
    return KEEP_GOING;
}

static int parse(const Command *command, int count, char **words, Parsed *parsed) {
    struct option options[FLAG_COUNT + 1] = {0};
    for (size_t i = 0, taken = 0; i < FLAG_COUNT; i++)
        if (takes(command, FLAGS[i].letter))
            options[taken++] =
                (struct option){FLAGS[i].name, FLAGS[i].value != NULL, NULL, FLAGS[i].letter};

    int status = KEEP_GOING;
    while (status == KEEP_GOING && optind < count) {
        const char *word = words[optind];
        int letter = getopt_long(count, words, "-:h", options, NULL);
        if (letter == -1 && optind == count)
            break;

        // After "--" the next word is the subject, whatever it looks like.
        optarg = letter == -1 ? words[optind++] : optarg;
        status = apply_flag(command, letter == -1 ? 1 : letter, word, parsed);
    }
    if (status == KEEP_GOING && !parsed->arguments.subject &&
        (takes(command, 'd') || !parsed->log_count))
        return report_usage("%s needs a %s; see 'prudent help %s'", command->name, command->subject,
                            command->name);
    return status;
}

int arguments_run(const Command *command, int count, char **words) {
    Parsed parsed = {.arguments = {.overrides = calloc(3 * (size_t)count, sizeof(char *)),
                                   .options = prudent_default_options()}};
    if (!parsed.arguments.overrides)
        return report_error(&(prudent_error){PRUDENT_NO_MEMORY, "out of memory"});
    parsed.arguments.logs = parsed.arguments.overrides + count;
    parsed.arguments.grid = parsed.arguments.logs + count;
    int status = parse(command, count, words, &parsed);
    if (status == KEEP_GOING) {
        parsed.arguments.options.progress = parsed.arguments.quiet ? NULL : progress_show;
        status = command->run(&parsed.arguments);
    }
    free(parsed.arguments.overrides);
    return status;
}
