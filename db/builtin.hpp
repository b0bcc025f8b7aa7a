// The winners that are compiled into the library: the exports in db/builtin.
#pragma once

#include <vector>

#include "db/records.hpp"

namespace tilefit::db {

// Read once for the process.
const std::vector<WinnerRow>& built_in_winners();

}  // namespace tilefit::db
