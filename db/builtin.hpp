// The winners and portfolios that are compiled into the library: the exports in db/builtin.
#pragma once

#include <vector>

#include "db/records.hpp"

namespace tilefit::db {

// Whether any is for a device of this architecture. That takes far less time than reading them.
bool has_built_in_for(const std::string& architecture);

// The members are most of the text, and a process needs those of few families. So they are left to `read_members`.
struct BuiltInPortfolio {
  PortfolioRow row;
  std::string_view members;
};

// Read once for the process.
const std::vector<WinnerRow>& built_in_winners();
const std::vector<BuiltInPortfolio>& built_in_portfolios();

}  // namespace tilefit::db
