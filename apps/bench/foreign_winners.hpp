// Other devices' winners, as they would run on this one.
#pragma once

#include "dispatch/select/catalog.hpp"
#include "tuner/run/weighted_problem.hpp"
#include "tuner/verify/audit.hpp"

namespace tilefit {

struct ForeignWinner {
  std::string name;  // Of its own device.
  const Winner* winner;
  std::string failure;  // Why it cannot run here; empty if it can.
};

class ForeignWinners {
 public:
  // Takes the winners of the devices that the selectors name, other than `host`. The catalog must outlive it.
  ForeignWinners(const Catalog& catalog, const std::vector<std::string>& selectors, const DeviceInfo& host);

  bool empty() const { return winners_.empty(); }

  // The problems that the host has a winner for too, without those that only other operations ask for.
  const Workload& common_problems() const { return common_; }

  // Each has been checked on the host.
  std::vector<ForeignWinner> examined_for(const Problem& problem);

 private:
  std::vector<const Winner*> winners_;
  Workload common_;
  Auditor auditor_;
};

}  // namespace tilefit
