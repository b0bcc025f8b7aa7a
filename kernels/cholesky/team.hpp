// The host's side of team.cl, for the variants that factor with it.
#pragma once

#include "kernels/core/variant_of.hpp"

namespace tilefit {

struct Team {
  int block = 16;  // Columns of a panel.
  int team = 16;   // Work-items for each matrix.
  int rows = 1;    // Of the panel, in each of them.
  int depth = 8;   // Finished columns that are staged at a time.
  int group_size = 64;
  int kept = 0;  // The order of the leading part of the factor that stays in local memory.

  int teams() const { return group_size / team; }
  // The rest puts a warp's teams in different banks.
  int team_numbers() const { return (block + depth) * block + kept * (kept - block) / 2 + 4; }
  Size pool_bytes(Type type) const { return Size{teams()} * team_numbers() * bytes_of(type); }
  int data_registers(Type type) const { return rows * (block + depth) * bytes_of(type) / 4; }
};

// For a Team, or for what extends one.
template <class Params>
std::vector<Parameter<Params>> team_parameters() {
  return {
      axis<Params>("block", &Team::block, {8, 16, 32, 64}),
      axis<Params>("team", &Team::team, {2, 4, 8, 16, 32, 64, 128, 256}),
      axis<Params>("rows", &Team::rows, {1, 2, 4}),
      axis<Params>("depth", &Team::depth, {4, 8, 16}),
      axis<Params>("group_size", &Team::group_size, {32, 64, 128, 256}),
      axis<Params>("kept", &Team::kept, {0, 16, 32, 64, 96, 128}),
  };
}

std::vector<std::string_view> team_files();
Verdict check_team(const Team& team, Setting setting);
std::vector<Team> suggested_teams(Setting setting);
void define_team(Source& source, Setting setting);

}  // namespace tilefit
