// The winners that a handle can draw on, read once.
#pragma once

#include <string>
#include <vector>

#include "db/records.hpp"
#include "device/files.hpp"
#include "kernels/problem.hpp"

namespace tilefit {

enum class Origin { tuned, imported, builtin, fallback };

std::string_view name_of(Origin origin);

struct Winner {
  Problem problem;
  db::WinnerRow row;
  int precedence = 0;  // Of its database: the lower wins.

  Origin origin() const { return row.origin == "tuned" ? Origin::tuned : Origin::imported; }
};

struct Catalog {
  std::vector<Winner> winners;
  std::string status;    // For each database, how many winners it gave or why it gave none.
  bool damaged = false;  // Whether a database exists and could not be read.
};

// Never fails: a database that cannot be read gives no winners. Earlier paths take precedence; empty ones are skipped.
Catalog load_catalog(const std::vector<Path>& databases);

}  // namespace tilefit
