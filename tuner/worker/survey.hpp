// A request for many short timings of programs that are compiled and verified already.
#pragma once

#include "kernels/core/choice.hpp"

namespace tilefit {

struct Survey {
  struct Run {
    Problem problem;
    int align;  // That the plan is built for.
    Choice choice;
    int calls;
  };

  std::vector<Run> runs;
  double seconds = 0;  // After which the rest are left out.
};

}  // namespace tilefit
