// Lets a kernel that needs aligned operands, or operands that lie its own way, serve any problem: they are first copied
// into the workspace.
#pragma once

#include <functional>

#include "kernels/core/layout.hpp"
#include "kernels/gemm/gemm.hpp"

namespace tilefit {

// Builds the plan for a problem, or a block of one, within a workspace limit.
using MakePlan = std::function<std::unique_ptr<Plan>(const Problem&, Size)>;

// How a kernel wants its inputs: whether each lies along k.
struct Orientation {
  bool a_along_k;
  bool b_along_k;
  bool operator==(const Orientation&) const = default;
};

inline Orientation orientation_of(const Problem& problem) { return {a_is_along_k(problem), b_is_along_k(problem)}; }

inline bool can_repack(const Problem& problem) { return !is_complex(problem.type) && !problem.is_variable; }

// Whether an input may be copied. If so, the kernel can read its columns up to the next multiple of 16 bytes.
inline bool may_repack(const Problem& problem, bool lies_along_k, bool wanted_along_k) {
  return problem.align < max_align || lies_along_k != wanted_along_k;
}

// The plan from `make` gets inputs that are aligned to 16 bytes and lie as `wanted`; the problem's alignment then
// describes only C. An input that is like that already is used where it is.
std::unique_ptr<Plan> with_repacking(const Problem& problem, Orientation wanted, BuildContext context,
                                     const MakePlan& make);

// Cuts C and the batch into blocks for which `bytes_for` is within the limit, and runs a plan from `make` on each.
// Throws Fault::unsupported if even small ones need more.
std::unique_ptr<Plan> in_blocks(const Problem& problem, Size workspace_limit,
                                const std::function<Size(const Problem&)>& bytes_for, const MakePlan& make);

// Of a copy in the workspace, and its size there.
Layout workspace_layout(Size outer, Size k, bool along_k, Size batch, int element_bytes);
inline Size bytes_in_workspace(const Layout& layout, int element_bytes) {
  return round_up(layout.stride * layout.batch * element_bytes, 256);
}

std::string_view repack_file();

}  // namespace tilefit
