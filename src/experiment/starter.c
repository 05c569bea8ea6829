// Writes a first task from what logs hold. Whatever is a guess is marked DECIDE.
#include "core/numeric.h"
#include "core/text.h"
#include "data/survey.h"

#include <stdlib.h>
#include <string.h>

typedef enum { USE_NONE, USE_STATE, USE_ACTION } Use;

typedef struct {
    Use use;
    const char *left_out; // why
    char name[48];
} Guess;

typedef struct {
    Survey survey;
    Guess *guesses;
    Buffer *yaml;
} Starter;

// A word of the list, which has spaces between and around, is a whole word of the name.
static bool has_word(const char *name, const char *words) {
    for (const char *at = name; *at; at += *at != '\0') {
        size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
        char word[64];
        text_format(word, sizeof word, " %.*s ", (int)length, at);
        if (length && strcasestr(words, word))
            return true;
        at += length;
    }
    return false;
}

static bool is_plain_ascii(const char *text) {
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

static void choose_name(const Starter *self, size_t index) {
    const char *heading = self->survey.columns[index].heading;
    char *name = self->guesses[index].name;
    size_t length = 0;
    for (size_t i = 0; i < strcspn(heading, "([") && length < 32; i++) {
        bool kept = heading[i] > 0 && (text_is_letter(heading[i]) || text_is_digit(heading[i]));
        if (kept || (length && name[length - 1] != '_'))
            name[length++] = (char)(kept ? heading[i] : '_');
    }
    name[length - (length && name[length - 1] == '_')] = '\0';
    char word[64];
    text_format(word, sizeof word, " %s ", name);
    bool taken = strstr(" and or not pi dt target null ", word) || strncmp(name, "next_", 5) == 0;
    for (size_t other = 0; other < index; other++)
        taken |= text_equal_folded(self->guesses[other].name, name);
    if (taken || !text_is_name(name))
        text_format(name, sizeof self->guesses->name, "column_%zu", index + 1);
}

static const char *reason_to_leave(const Survey *survey, const SurveyedColumn *column,
                                   const char *name) {
    if (column->number == survey->time || column->number == survey->episode)
        return "";
    if (!column->is_numeric || column->min > column->max)
        return "mostly text or blank";
    if (column->min == column->max)
        return "never moves";
    if (column->copy_of)
        return "a copy of an earlier column";
    if (column->only_rises)
        return "counts the rows";
    return has_word(name, " set setpoint sp ref reference target desired goal ")
               ? "looks like a set point"
               : NULL;
}

// An action goes by its name; failing that, it is the column that most often holds its value.
static void guess_uses(const Starter *self) {
    static const char ACTIONS[] =
        " u tu action act input cmd command control drive torque tau force thrust "
        "heater q power watts pwm duty volts voltage current throttle valve push ";
    size_t states = 0, actions = 0, steadiest = 0;
    for (size_t i = 0; i < self->survey.count; i++) {
        const SurveyedColumn *column = &self->survey.columns[i];
        Guess *guess = &self->guesses[i];
        choose_name(self, i);
        guess->left_out = reason_to_leave(&self->survey, column, guess->name);
        bool acts = has_word(guess->name, ACTIONS);
        if (!guess->left_out && (acts ? actions == MAX_ACTIONS : states == MAX_STATES))
            guess->left_out = "too many columns";
        if (guess->left_out)
            continue;
        guess->use = acts ? USE_ACTION : USE_STATE;
        *(acts ? &actions : &states) += 1;
        if (states + actions == 1 ||
            column->held_share >= self->survey.columns[steadiest].held_share)
            steadiest = i;
    }
    for (size_t i = 0; i < self->survey.count && !(states && actions); i++)
        if (self->guesses[i].use && (states ? i == steadiest : i != steadiest))
            self->guesses[i].use = states ? USE_ACTION : USE_STATE;
}

static void write_quoted(Buffer *yaml, const char *text) {
    buffer_format(yaml, "\"");
    for (; *text; text++)
        buffer_format(yaml,
                      (unsigned char)*text < ' ' ? "\\x%02x"
                      : strchr("\"\\", *text)    ? "\\%c"
                                                 : "%c",
                      *text);
    buffer_format(yaml, "\"");
}

static void write_column(Buffer *yaml, const SurveyedColumn *column) {
    const char *heading = column->heading;
    if (heading[strspn(heading, "0123456789")] && !column->repeats_heading &&
        is_plain_ascii(heading))
        write_quoted(yaml, heading);
    else
        buffer_format(yaml, "%zu", column->number);
}

static void write_names(const Starter *self) {
    const Survey *survey = &self->survey;
    buffer_format(self->yaml, "# DECIDE: keep what describes the rig's condition. Move what nobody "
                              "controls, such as the\n"
                              "# room's temperature, to a list called `inputs`.\nstate:\n");
    for (size_t i = 0; i < survey->count; i++)
        if (self->guesses[i].use == USE_STATE)
            buffer_format(self->yaml, "  - %s   # %.4g to %.4g\n", self->guesses[i].name,
                          survey->columns[i].min, survey->columns[i].max);
    buffer_format(self->yaml, "\n# DECIDE: list the states that are angles in radians.\nangles: [");
    for (size_t i = 0, listed = 0; i < survey->count; i++)
        if (self->guesses[i].use == USE_STATE && survey->columns[i].wraps &&
            fabs(survey->columns[i].max - survey->columns[i].min - 6.1) < 0.3)
            buffer_format(self->yaml, "%s%s", listed++ ? ", " : "", self->guesses[i].name);
    buffer_format(self->yaml, "]\n\n# DECIDE: what the controller may drive, and the limits that "
                              "are safe. These are the logged ones.\naction:\n");
    for (size_t i = 0; i < survey->count; i++)
        if (self->guesses[i].use == USE_ACTION)
            buffer_format(self->yaml, "  %s: {min: %s, max: %s}\n", self->guesses[i].name,
                          text_from_number(survey->columns[i].min).text,
                          text_from_number(survey->columns[i].max).text);
}

static void write_aim(const Starter *self, size_t state) {
    const Survey *survey = &self->survey;
    if (isnan(survey->period))
        buffer_format(self->yaml, "\n# DECIDE: there is no time column, so give the seconds from "
                                  "one row to the next.\ndt: 1\n");
    else
        buffer_format(self->yaml,
                      "\n# DECIDE: seconds between decisions. This is the log's period; a multiple "
                      "of it is better if\n"
                      "# the states move less in one row than their noise.\ndt: %g\n",
                      survey->period);
    buffer_format(self->yaml,
                  "\n# DECIDE: what to maximise. This holds the first state at its mean.\n"
                  "parameters: {target: %.6g}\nreward: -(next_%s - target)^2\n",
                  survey->columns[state].mean, self->guesses[state].name);
}

static void write_data(const Starter *self, const char *const *logs, const char *const *overrides) {
    const Survey *survey = &self->survey;
    Buffer *yaml = self->yaml;
    buffer_format(yaml, "\ndata:\n  files:\n");
    for (; *logs; logs++) {
        char *path = realpath(*logs, NULL);
        buffer_format(yaml, "    - ");
        write_quoted(yaml, path ? path : *logs);
        buffer_format(yaml, "\n");
        free(path);
    }
    if (survey->time) {
        buffer_format(yaml, "  time: ");
        write_column(yaml, &survey->columns[survey->time - 1]);
        buffer_format(yaml, "\n");
    }
    for (; overrides && *overrides; overrides++)
        buffer_format(yaml, "  %.*s: %s\n", (int)strcspn(*overrides + 5, "="), *overrides + 5,
                      strchr(*overrides, '=') + 1);
    buffer_format(yaml, "  history: 0   # DECIDE: past decisions that the model sees; `prudent "
                        "run` says if it needs more\n  columns:\n");
    for (size_t i = 0; i < survey->count; i++) {
        const Guess *guess = &self->guesses[i];
        if (guess->left_out && !*guess->left_out)
            continue;
        buffer_format(yaml, "    %s%s: ", guess->left_out ? "# " : "", guess->name);
        write_column(yaml, &survey->columns[i]);
        buffer_format(yaml, guess->left_out ? "   (left out: %s)\n" : "\n", guess->left_out);
    }
}

static prudent_status write_starter(const char *const *logs, const char *const *overrides,
                                    Arena *arena, Buffer *yaml, prudent_error *error) {
    for (const char *const *given = overrides; given && *given; given++)
        if (strncmp(*given, "data.decimal=", 13) != 0 &&
            strncmp(*given, "data.time_unit=", 15) != 0 && strncmp(*given, "data.period=", 12) != 0)
            return FAIL(
                error, PRUDENT_BAD_INPUT,
                "--set %.200s: init takes only data.decimal, data.time_unit and data.period",
                *given);
    Task blank;
    TRY(task_read(
        &(TaskSource){"{state: x, action: {u: {min: 0, max: 0}}}", "init", ".", overrides}, &blank,
        error));
    Starter self = {.yaml = yaml};
    prudent_status status = survey_logs(logs, &blank.data, arena, &self.survey, error);
    task_release(&blank);
    TRY(status);
    self.guesses = ALLOCATE(arena, Guess, self.survey.count);
    TRY(arena_status(arena, error));
    guess_uses(&self);

    size_t state = 0;
    while (state < self.survey.count && self.guesses[state].use != USE_STATE)
        state++;
    if (state == self.survey.count)
        return FAIL_AT(error, (Place){.file = logs[0]},
                       "a task needs two columns that move: a state and an action");
    buffer_format(yaml,
                  "# A first task, from %zu rows. Check each line under DECIDE, then give it to "
                  "`prudent run`.\n\n",
                  self.survey.rows);
    write_names(&self);
    write_aim(&self, state);
    write_data(&self, logs, overrides);
    return buffer_status(yaml, error);
}

prudent_status prudent_starter_task(const char *const *logs, const char *const *overrides,
                                    char **yaml, prudent_error *error) {
    *yaml = NULL;
    if (!logs || !*logs)
        return FAIL(error, PRUDENT_BAD_INPUT, "a starter task needs a log");
    Arena arena = {0};
    Buffer text = {0};
    prudent_status status = write_starter(logs, overrides, &arena, &text, error);
    arena_free(&arena);
    if (status)
        buffer_free(&text);
    *yaml = text.data;
    return status;
}
