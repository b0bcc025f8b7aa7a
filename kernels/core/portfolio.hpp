// The few configs that together cover a family of problems on one device, each with a model of its time.
#pragma once

#include "kernels/core/choice.hpp"

namespace tilefit {

// A config with one value of its variant's per-call axis, and what that does on a problem.
struct Launch {
  Choice choice;
  Costs counts;
};

// Those that run differently, in the axis's order. Empty if the variant's rules refuse the problem.
std::vector<Launch> launches_of(Choice choice, Setting setting);

// A bit for each term that occurs. Launches that differ in it take different ways through their kernels.
using TermSet = std::uint64_t;
TermSet terms_in(const Costs& counts);

struct Member {
  Choice choice;  // Within its variant's space.
  Costs weights{};

  double seconds_for(const Costs& counts) const {
    return CostSums(choice.variant->cost_terms(), counts, weights).seconds();
  }
};

struct Prediction {
  size_t member;
  Choice choice;
  double seconds;
};

struct Portfolio {
  Problem family;
  std::vector<Member> members;

  // The problem for which plans are built. It has the family's alignment, so that a member needs one program.
  Problem planned(Problem problem) const {
    problem.align = family.align;
    return problem;
  }

  // A launch of each member, the fastest first. Empty if no member is made for such a shape.
  std::vector<Prediction> rank(Setting setting) const;
};

// The typical problem of this one's family. Nothing if its operation has no families.
std::optional<Problem> family_of(Setting setting);

// Whether a kernel with cost terms is made for the problem.
bool is_modelled(const Registry& registry, Setting setting);

// Those for which the device has kernels with cost terms.
std::vector<Problem> families_of(const Registry& registry, const DeviceInfo& device, Op op, Type type, Math math);

// "gemm f32 NT unaligned".
std::string describe_family(const Problem& family);

// The 16-bit types run the same kernels at the same speed.
inline bool are_kin(Type a, Type b) { return a == b || (bytes_of(a) == 2 && bytes_of(b) == 2); }

}  // namespace tilefit
