// Other devices' winners, as they would run on this one.
#pragma once

#include "dispatch/catalog.hpp"
#include "tuner/audit.hpp"
#include "tuner/weighted_problem.hpp"

namespace tilefit {

struct Guest {
  std::string name;  // Of its own device.
  const Winner* winner;
  std::string failure;  // Why it cannot run here; empty if it can.
};

class Guests {
 public:
  // Takes the winners of the devices that the selectors name, other than `host`. The catalog must outlive it.
  Guests(const Catalog& catalog, const std::vector<std::string>& selectors, const DeviceInfo& host);

  bool empty() const { return winners_.empty(); }

  // The problems that the host has a winner for too, without those that only other operations ask for.
  const Workload& common_problems() const { return common_; }

  // Each has been checked on the host.
  std::vector<Guest> examined_for(const Problem& problem);

 private:
  std::vector<const Winner*> winners_;
  Workload common_;
  Auditor auditor_;
};

}  // namespace tilefit
