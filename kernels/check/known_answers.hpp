// Runs a plan on its operation's cases, for a problem that is small enough to be compared on the host.
#pragma once

#include "kernels/core/choice.hpp"

namespace tilefit {

// Amid poisoned memory. Every output is compared, and the inputs must stay as they were.
Mistake check_known_answers(const Plan& plan, const Problem& problem, Device& device, Queue& queue);

// Builds the choice, and each of its children, for the ragged form of its problem, and checks that.
Mistake check_on_ragged_sizes(const Choice& choice, const Problem& problem, BuildContext context, Queue& queue);

}  // namespace tilefit
