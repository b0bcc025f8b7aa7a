// Factors a matrix panel by panel, with GEMMs that take the finished columns out of the later ones.
#pragma once

#include <functional>

#include "kernels/core/variant.hpp"

namespace tilefit {

// The product that takes `depth` finished columns out of the next `width`, which are `height` long.
Problem update_problem(const Problem& potrf, Size height, Size width, Size depth, Math math);

// One of the updates after an outer block, from where most of their time is spent.
Problem typical_trailing_update(const Problem& potrf, Size most_depth);

// Factors these columns, down to the last row. The first panel writes info, and the others keep a bad one.
using FactorPanel = std::function<void(Queue&, const Operands&, Size first, Size width)>;

// One launch factors the diagonal block, and another solves for the rows below it, `group_rows` of that many in each
// work-group.
FactorPanel in_two_launches(const Problem& potrf, Launcher diagonal, Launcher solve,
                            std::function<Size(Size)> group_rows);

struct Updater {
  const Choice& gemm;
  Math math;
};

// Columns are halved recursively down to one panel, except that the left part is never wider than the outer block.
struct Recursion {
  Size panel;
  Size outer_block;
  Size tail;  // This many last columns may be one panel.
  Updater within;
  Updater trailing;
  FactorPanel factor_panel;
  Size panel_workspace_bytes = 0;
};

std::unique_ptr<Plan> plan_on(const Recursion& recursion, const Problem& potrf, BuildContext context);

}  // namespace tilefit
