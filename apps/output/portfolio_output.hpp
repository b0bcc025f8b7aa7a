// What `tune` says of the portfolios that it has made.
#pragma once

#include "apps/output/json_output.hpp"
#include "tuner/tune.hpp"

namespace tilefit {

Json json_of(const PortfolioResult& result);
void print_table(const std::vector<PortfolioResult>& results);
// A line for each device.
void print_gains(const std::vector<PortfolioResult>& results);

}  // namespace tilefit
