#include "report/fields.h"
#include "report/figures.h"

enum { MOST_SHOWN = 3, MOST_POINTS = 1000 };

// Rows of the trace. On the plot they start at `time`.
typedef struct {
    size_t episode, first, count, hazard_steps;
    double time;
} Episode;

static Episode episode_at(const Trace *trace, size_t first) {
    Episode episode = {trace_mark(trace, first).episode, first, 0, 0, 0};
    for (size_t row = first;
         row < trace->steps.count && trace_mark(trace, row).episode == episode.episode; row++) {
        episode.count++;
        episode.hazard_steps += trace_mark(trace, row).in_hazard;
    }
    return episode;
}

// The best return, the worst, and the longest in hazards, each once.
static size_t choose(const Trace *trace, json_t *returns, double period, Episode *shown) {
    Episode best = episode_at(trace, 0), worst = best, riskiest = best;
    for (size_t first = best.count; first < trace->steps.count;) {
        Episode episode = episode_at(trace, first);
        double total = number_at(returns, episode.episode);
        best = total > number_at(returns, best.episode) ? episode : best;
        worst = total <= number_at(returns, worst.episode) ? episode : worst;
        riskiest = episode.hazard_steps > riskiest.hazard_steps ? episode : riskiest;
        first += episode.count;
    }
    size_t count = 0;
    shown[count++] = best;
    if (worst.episode != best.episode)
        shown[count++] = worst;
    if (riskiest.hazard_steps > MAX(best.hazard_steps, worst.hazard_steps))
        shown[count++] = riskiest;
    for (size_t i = 1; i < count; i++)
        shown[i].time = shown[i - 1].time + (double)shown[i - 1].count * period;
    return count;
}

static void shade_hazards(const Trace *trace, const Episode *episode, double period, bool named,
                          Buffer *page) {
    plot_layer(page, LAYER_SPANS, named ? "in a hazard" : NULL, TONE_ALARM);
    for (size_t from = 0, to = 0; from < episode->count; from = ++to) {
        while (to < episode->count && trace_mark(trace, episode->first + to).in_hazard)
            to++;
        if (to > from)
            PLOT_ROW(page, episode->time + (double)from * period,
                     episode->time + (double)to * period);
    }
}

// Of a long episode, each stretch is drawn by its extremes, so that no spike is lost.
static void draw_column(const Transitions *steps, const Episode *episode, size_t column,
                        double period, Buffer *page) {
    bool is_state = column < steps->states;
    plot_layer(page, is_state ? LAYER_LINE : LAYER_STEPS, NULL, is_state ? 0 : 2);
    size_t stretch = episode->count / MOST_POINTS + 1, last = episode->first + episode->count - 1;
    for (size_t i = 0; i < episode->count; i += stretch) {
        Summary values = summarise(transition_state(steps, episode->first + i) + column,
                                   MIN(stretch, episode->count - i), transition_width(steps));
        PLOT_ROW(page, episode->time + (double)i * period, values.min);
        if (stretch > 1)
            PLOT_ROW(page, episode->time + (double)i * period, values.max);
    }
    PLOT_ROW(page, episode->time + (double)episode->count * period,
             (is_state ? transition_next : transition_state)(steps, last)[column]);
}

void figure_episodes(const Task *task, const Trace *trace, json_t *summary, Buffer *page) {
    if (!trace->steps.count)
        return;
    Episode shown[MOST_SHOWN];
    double period = task_period(task);
    size_t count = choose(trace, field(summary, "evaluation.returns"), period, shown);
    page_add(page, "h2", "Episodes");
    page_add(page, "p", "%s",
             count == 1   ? "The first episode."
             : count == 2 ? "The episode with the best return, and then the one with the worst."
                          : "The episodes with the best return, the worst return, and the most "
                            "time in hazards.");
    size_t states = task->state.count;
    for (size_t column = 0; column < states + task->action.count; column++) {
        if ((column < states ? column : column - states) >= MOST_STATES_DRAWN)
            continue;
        plot_begin(page,
                   (Plot){.x = "time, s",
                          .y = column < states ? task->state.items[column].text
                                               : task->action.items[column - states].name.text,
                          .wide = true});
        for (const Episode *episode = shown; episode < shown + count; episode++) {
            shade_hazards(trace, episode, period, column == 0, page);
            plot_layer(page, LAYER_DIVIDER, NULL, TONE_FAINT);
            if (episode > shown)
                PLOT_ROW(page, episode->time);
            draw_column(&trace->steps, episode, column, period, page);
        }
        plot_end(page);
    }
}
