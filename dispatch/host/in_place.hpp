// Runs a call on the host's memory where it lies, on a device that shares it.
#pragma once

#include <optional>

#include "dispatch/api/call.hpp"

namespace tilefit {

// The call with each operand counted from the start of a page; operands whose pages overlap get the same one. Nothing
// if an operand is not aligned for its type, or such a range is larger than a buffer may be.
std::optional<Call> from_page_starts(Call call, Size largest_buffer);

// Takes such a call, and waits for its result. Throws ResultLost once the work has begun.
void run_in_place(Call call, const Plan& plan, Memory workspace, ProgrammableDevice& device, Queue& queue);

}  // namespace tilefit
