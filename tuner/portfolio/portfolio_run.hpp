// Makes one device's portfolios within a budget: it keeps the compilers busy, and times what they finish.
#pragma once

#include "tuner/run/evaluator.hpp"

namespace tilefit {

struct RunParts {
  const DeviceInfo& device;
  const TuneSettings& settings;
  const Budget& budget;
  const Ceilings& ceilings;
  RunLog& log;
  Evaluator& evaluator;
  CompilePool& pool;  // It is left without jobs.
};

// Fills in the results as it goes, and aims to be done at `end`. May throw Abandoned.
void make_portfolios(const RunParts& run, std::vector<PortfolioResult>& results, double end);

}  // namespace tilefit
