// Runs each kernel of a plan on small problems whose answers are known.
#pragma once

#include <unordered_set>

#include "kernels/core/choice.hpp"

namespace tilefit {

// The problems that check a choice for this one, in the order in which they are tried. They compile to its programs.
std::vector<Problem> probes_for(Setting setting);

// Leaves out the parts that an earlier one stands for, as it has the same choice, kernels and first probe.
std::vector<PlanPart> distinct_parts(const std::vector<PlanPart>& parts, const DeviceInfo& device);

struct PartCheck {
  Mistake mistake;
  std::unordered_set<const Program*> programs;  // All that ran, also for the probes' sake alone.
};

// Takes the probes until each of the part's kernels has run. Throws Fault::unsupported if one never does.
PartCheck check_part(const PlanPart& part, Compiler& compiler, Queue& queue);

}  // namespace tilefit
