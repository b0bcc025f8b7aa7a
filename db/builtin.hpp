// The winners and portfolios that are compiled into the library: the exports in db/builtin.
#pragma once

#include <vector>

#include "db/records.hpp"

namespace tilefit::db {

// Whether any is for a device of this architecture. That takes far less time than reading them.
bool has_built_in_for(const std::string& architecture);

// Read once for the process.
const std::vector<WinnerRow>& built_in_winners();
const std::vector<PortfolioRow>& built_in_portfolios();

}  // namespace tilefit::db
