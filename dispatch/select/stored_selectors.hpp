// The order in which what is stored gets to choose a kernel. The defaults come after it.
#pragma once

#include "dispatch/select/stored_portfolios.hpp"
#include "dispatch/select/stored_winners.hpp"

namespace tilefit {

inline std::vector<std::unique_ptr<Selector>> stored_selectors(const Catalog& catalog, const Registry& registry,
                                                               Compiling compiling = Compiling::as_needed) {
  std::vector<std::unique_ptr<Selector>> selectors;
  selectors.push_back(std::make_unique<StoredWinners>(catalog, registry, Winners::exact));
  // Even a related card's model knows more of a new shape than this card's winner for another shape.
  for (const auto which : {StoredPortfolios::Which::own, StoredPortfolios::Which::related})
    selectors.push_back(std::make_unique<StoredPortfolios>(catalog, registry, which, compiling));
  selectors.push_back(std::make_unique<StoredWinners>(catalog, registry, Winners::nearest));
  selectors.push_back(std::make_unique<StoredWinners>(catalog, registry, Winners::related));
  return selectors;
}

}  // namespace tilefit
