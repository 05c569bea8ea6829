// The weights that training starts from.
#pragma once

#include "model/ensemble/member.h"

// Scales the changes by what a linear fit leaves of them, which is all that the layers must learn.
// This changes "model/change_sd" in place.
prudent_status start_rescale_changes(Training *training, Arena *arena, prudent_error *error);

// Makes the member the linear fit of its own examples.
prudent_status start_linear(const Training *training, Member *member, Arena *arena,
                            prudent_error *error);

// Gives a trained member what a linear fit learns from the data that the members held out.
void start_add_unseen(const Training *training, Member *member);

// Gives each member its weights from an earlier fit, unless it predicts better as it is. An earlier
// fit of another shape is of no use.
prudent_status start_from_previous(const Training *training, const Arrays *previous,
                                   Member *members, Arena *arena, prudent_error *error);
