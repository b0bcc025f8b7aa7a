// Whether a call's output has an element in common with another of its operands.
#pragma once

#include "dispatch/api/call.hpp"

namespace tilefit {

// Exact: blocks of one matrix, interleaved batches and opposite triangles do not count. Each operand needs its place.
bool overwrites_an_input(const Call& call);

// For calls that work in place. Throws Fault::invalid_argument, with both names.
void require_no_overlap(const Call& call);

}  // namespace tilefit
