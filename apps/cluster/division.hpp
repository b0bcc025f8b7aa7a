// Which rank of a cluster takes which devices, and which of their problems.
#pragma once

#include <string>
#include <vector>

#include "tuner/run/shard.hpp"

namespace tilefit {

// One back end's view of a device, as a rank sees it.
struct Seen {
  std::string unit;  // The physical device on its host.
  std::string kind;  // Hardware and back end. Devices of one kind divide the problems.
  bool operator==(const Seen&) const = default;
};

struct Sight {
  std::string host;
  std::vector<Seen> devices;
  bool operator==(const Sight&) const = default;
};

struct Duty {
  size_t device;  // Among those that the rank sees.
  Shard shard;
};

// Ranks that see the same devices deal them out. Where there are fewer devices than ranks, some share one.
std::vector<Duty> duties_of(size_t rank, const std::vector<Sight>& ranks);

}  // namespace tilefit
