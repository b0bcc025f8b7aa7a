// Removes rows from a database, and makes the file as small as what is left.
#pragma once

#include <functional>

#include "db/connection.hpp"
#include "db/records.hpp"

namespace tilefit::db {

// Without `trials` and `is_stale`, all that the devices have is removed.
struct Pruning {
  std::function<bool(const DeviceRow&)> device;
  // Those that crashed, hung or were wrong stay, so that they are not tried again.
  bool trials = false;
  // A portfolio goes only if that holds for all of its members.
  std::function<bool(const DeviceRow&, const ProblemRow&, const ChoiceRow&)> is_stale;
};

struct Pruned {
  DeviceRow device;
  std::int64_t winners = 0;
  std::int64_t portfolios = 0;
  std::int64_t trials = 0;
};

// One for each device that loses a row. All rows go in one transaction, which a dry run rolls back. Before it changes
// anything, `keep_copy` gets the whole file, and no other writer can come between. Throws db::Error.
std::vector<Pruned> prune(Connection& connection, const Pruning& pruning, bool is_dry_run,
                          const std::function<void(const std::string&)>& keep_copy);

}  // namespace tilefit::db
