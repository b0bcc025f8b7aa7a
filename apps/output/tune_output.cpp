#include "apps/output/tune_output.hpp"

#include <map>

#include "apps/output/text_output.hpp"

namespace tilefit {

Json json_of(const TuneResult& result) {
  Json row = problem_row(result.device.id, result.device.name, result.problem);
  for (const char* key : {"kernel", "config", "children", "origin", "seconds", "spread", "gflops", "gbps",
                          "default_seconds", "before_seconds", "library"}) {
    row[key] = nullptr;
  }
  if (const std::optional<Champion>& winner = result.winner) {
    add_choice(row, text_of(winner->choice), "tuned");
    add_time(row, result.problem, winner->seconds, winner->spread);
    add_library(row, winner->library);
    row["before_seconds"] = winner->before_seconds;
    if (winner->default_seconds) row["default_seconds"] = *winner->default_seconds;
  }
  row["calls"] = result.calls;
  row["exempt"] = result.exemption == Exemption::none
                      ? Json()
                      : Json(result.exemption == Exemption::minor ? "minor" : "near_limit");
  row["trials"] = result.trials;
  row["failure"] = result.failure.empty() ? Json() : Json(result.failure);
  return row;
}

void print_table(const std::vector<TuneResult>& results) {
  Table table({"problem", ">calls", ">trials", ">before", ">now", ">gain", "kernel"});
  std::map<std::pair<std::string, Exemption>, int> exempt;
  for (const TuneResult& result : results) {
    if (result.exemption != Exemption::none) {
      ++exempt[{result.device.id, result.exemption}];
      continue;
    }
    std::vector<std::string> cells{describe(result.problem), fmt::format("{:.0f}", result.calls),
                                   std::to_string(result.trials)};
    if (const std::optional<Champion>& winner = result.winner) {
      cells.insert(cells.end(), {format_seconds(winner->before_seconds), format_seconds(winner->served_seconds()),
                                 format_gain(winner->before_seconds, winner->served_seconds()),
                                 winner->library ? winner->library.name : std::string(winner->choice.variant->name())});
    } else {
      cells.insert(cells.end(), {"-", "-", "-", result.failure.empty() ? "(no time left)" : "(failed)"});
    }
    table.add(title_of(result.device.id, result.device.name), std::move(cells));
  }
  table.print();
  for (const auto& [key, rows] : exempt) {
    print_paragraph(fmt::format("{}: no trial for {}, which {}.", key.first, counted(rows, "row"),
                                key.second == Exemption::minor ? "took a negligible share of the time"
                                                               : "the portfolio serves near the device's limit"));
  }
}

std::vector<WorkloadTotal> totals_of(const std::vector<TuneResult>& results) {
  std::vector<WorkloadTotal> totals;
  for (const TuneResult& result : results) {
    WorkloadTotal& total = total_for(totals, result.device.id);
    if (result.winner) {
      total.add(result.calls, result.winner->before_seconds, result.winner->served_seconds());
    } else if (result.exemption == Exemption::near_limit) {
      total.add(result.calls, result.predicted_seconds, result.predicted_seconds);
    } else {
      ++total.untimed_rows;
    }
  }
  return totals;
}

}  // namespace tilefit
