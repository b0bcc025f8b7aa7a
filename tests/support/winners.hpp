// Puts winners into a database as if they had been tuned.
#pragma once

#include "db/store.hpp"
#include "dispatch/stored.hpp"

namespace tilefit::test {

inline db::WinnerRow winner_row(const DeviceInfo& device, const Problem& problem, const Choice& choice) {
  return {row_of(device), row_of(problem), row_of(choice), "tuned", 1e-3, 0.01, 2e-3};
}

inline void store_winner(const Path& database, const db::WinnerRow& winner) {
  db::Store store = db::Store::open_for_writing(database);
  store.promote(store.begin_run(winner.device, {}), winner, {});
}

}  // namespace tilefit::test
