// The problems on which a config is verified before it may join a portfolio.
#pragma once

#include "kernels/core/portfolio.hpp"

namespace tilefit {

class Checks {
 public:
  // `problems` are the family's training shapes, as they are planned.
  Checks(const Problem& family, const DeviceInfo& device, std::vector<Problem> problems);

  // Three that all configs meet. Where those leave out a cost term of this one, and so a way through its kernels, the
  // smallest shape that has it follows.
  std::vector<Problem> problems_for(const Choice& choice) const;

 private:
  const DeviceInfo& device_;
  std::vector<Problem> common_;
  std::vector<Problem> small_;  // Those that are quickly compared, the smallest first.
};

}  // namespace tilefit
