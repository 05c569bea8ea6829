// Most episodes end when one of a few states passes a limit. A network needs hundreds of events to
// find such limits, so they are looked for first.
#pragma once

#include "model/signals/train.h"

// If limits on single states explain every event, stores them as "learnt/NAME/fences". Each stands
// at the furthest value that was seen with no event.
prudent_status fences_fit(const HeadInput *input, const char *name, Arrays *arrays, bool *found,
                          prudent_error *error);

bool fences_are_stored(const char *name, const Arrays *arrays);

// The condition that the state reached is past any of them.
prudent_status fences_open(const Task *task, const char *name, const Arrays *arrays, Arena *arena,
                           Formula *formula, prudent_error *error);
