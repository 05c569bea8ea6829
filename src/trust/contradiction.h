// A second opinion on which way each action works.
//
// Feedback on a noisy reading can turn the sign of a fit at a short step, and every member shares
// the mistake. The noise averages out of a window of several steps, so this fits to whole windows.
#pragma once

#include "model/scaling.h"
#include "trust/actions.h"

// Sets `contradicted` where every state that clearly answers an action does so against its
// `effects`.
prudent_status contradictions_seek(const Task *task, const Scaling *scaling,
                                   const Transitions *data, size_t steps, Arena *arena,
                                   ActionFindings *findings, prudent_error *error);
