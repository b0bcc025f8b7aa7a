// The winners and portfolios that are compiled into the library: the exports in db/builtin.
#pragma once

#include <vector>

#include "db/records.hpp"

namespace tilefit::db {

// Read once for the process.
const std::vector<WinnerRow>& built_in_winners();
const std::vector<PortfolioRow>& built_in_portfolios();

}  // namespace tilefit::db
