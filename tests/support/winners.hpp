// Puts winners into a database as if they had been tuned.
#pragma once

#include "db/builtin.hpp"
#include "db/exchange.hpp"
#include "db/store.hpp"
#include "device/backends.hpp"
#include "dispatch/select/stored.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/registry.hpp"

namespace tilefit::test {

inline db::WinnerRow winner_row(const DeviceInfo& device, const Problem& problem, const Choice& choice) {
  return {row_of(device), row_of(problem), row_of(choice, device), "tuned", 1e-3, 0.01, 2e-3};
}

// For GEMM 16^3, with a config that is not the default.
inline db::WinnerRow plain_cpu_winner(Type type = Type::f32) {
  return winner_row(select_devices(list_devices(), "cpu").front(), {.type = type, .m = 16, .n = 16, .k = 16},
                    {&gemm_plain(), {32}});
}

inline void store_winner(const Path& database, const db::WinnerRow& winner) {
  db::Store store = db::Store::open_for_writing(database);
  store.promote(store.begin_run(winner.device, {}), winner, {});
}

// The plain GEMM, or another operation's default, with a library that is faster.
inline void store_beaten_winner(const Path& database, const DeviceInfo& device, const Problem& problem,
                                const std::string& library) {
  db::WinnerRow winner = winner_row(
      device, problem,
      problem.op == ops::gemm ? Choice{&gemm_plain(), {16}} : first_defaults(built_in_variants(), device)(problem));
  winner.library = {library, winner.seconds / 2, 0};
  store_winner(database, winner);
}

// The built-in winners, and each built-in member as if it had won its family's typical problem.
inline std::vector<db::WinnerRow> built_in_choices() {
  std::vector<db::WinnerRow> choices = db::built_in_winners();
  for (const auto& [row, members] : db::built_in_portfolios()) {
    for (const db::MemberRow& member : db::read_members(members))
      choices.push_back({row.device, row.family, member.choice, row.origin, 1});
  }
  return choices;
}

}  // namespace tilefit::test
