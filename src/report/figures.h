// The sections of the report on one controller. Each adds nothing if it has nothing to show.
#pragma once

#include "control/control.h"
#include "report/page.h"
#include "report/trace.h"

#include <jansson.h>

// Of many states, the first are drawn.
enum { MOST_STATES_DRAWN = 12 };

void figure_verdict(const Task *task, json_t *summary, Buffer *page);
void figure_learning(const Fitted *fitted, json_t *summary, Buffer *page);
void figure_errors(json_t *summary, Buffer *page);
void figure_episodes(const Task *task, const Trace *trace, json_t *summary, Buffer *page);
void figure_risk(json_t *summary, Buffer *page);

// The data that these two take is as the model sees it. `source` says what it is, in a few words.
// If it is what the model was `fitted_to`, only held-out stretches are predicted.
void figure_forecasts(const Fitted *fitted, const Transitions *data, bool fitted_to,
                      const char *source, Buffer *page);
void figure_coverage(const Fitted *fitted, const Transitions *training, const Transitions *data,
                     const char *source, Buffer *page);
