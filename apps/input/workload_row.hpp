// One call as a file gives it, and the problem that it stands for.
#pragma once

#include <map>
#include <string>

#include "tuner/run/weighted_problem.hpp"

namespace tilefit {

// By the names of a workload file's columns. One that is missing or empty has its default.
using Cells = std::map<std::string, std::string, std::less<>>;

// Whether a column of that name is read.
bool is_known_column(std::string_view name);

// Throws Fault::invalid_argument, with the cause.
WeightedProblem problem_in(const Cells& cells);

}  // namespace tilefit
