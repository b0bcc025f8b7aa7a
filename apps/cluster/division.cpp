#include "apps/cluster/division.hpp"

#include <map>
#include <set>

namespace tilefit {
namespace {

bool takes(size_t rank, const Seen& device, const std::vector<Sight>& ranks) {
  const Sight& sight = ranks[rank];
  std::set<std::string> units;
  for (const Seen& seen : sight.devices) units.insert(seen.unit);
  const auto peers = std::ranges::count(ranks, sight);
  const auto place = std::count(ranks.begin(), ranks.begin() + static_cast<Size>(rank), sight);
  const Size parts = std::min<Size>(peers, std::ssize(units));
  return std::distance(units.begin(), units.find(device.unit)) % parts == place % parts;
}

}  // namespace

std::vector<Duty> duties_of(size_t rank, const std::vector<Sight>& ranks) {
  std::vector<Duty> duties;
  std::map<std::string, Size> workers;  // By kind.
  for (size_t other = 0; other < ranks.size(); ++other) {
    for (size_t device = 0; device < ranks[other].devices.size(); ++device) {
      const Seen& seen = ranks[other].devices[device];
      if (!takes(other, seen, ranks)) continue;
      if (other == rank) duties.push_back({device, {workers[seen.kind]}});
      ++workers[seen.kind];
    }
  }
  for (Duty& duty : duties) duty.shard.count = workers[ranks[rank].devices[duty.device].kind];
  return duties;
}

}  // namespace tilefit
