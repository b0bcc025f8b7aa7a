#include "apps/report/findings.hpp"

#include <algorithm>

#include "apps/output/text_output.hpp"
#include "db/store.hpp"
#include "device/backends.hpp"
#include "dispatch/select/stored.hpp"
#include "dispatch/select/stored_portfolios.hpp"

namespace tilefit::report {
namespace {

Timing timing_of(double seconds, double ratio, const std::string& detail) {
  return is_plausible(seconds) && is_plausible(ratio) ? Timing{seconds, ratio, detail} : Timing{.detail = detail};
}

// Replaces what was known of the problem. Null if it cannot be shown.
ProblemFindings* start(DeviceFindings& device, const db::ProblemRow& row, const std::string& kernel, double seconds) {
  try {
    if (is_plausible(seconds)) return &(device.problems[row] = {problem_of(row), kernel, seconds});
  } catch (const Error&) {
    // It is from a later release.
  }
  return nullptr;
}

void add_winner(DeviceFindings& device, const db::WinnerRow& winner) {
  ProblemFindings* found = start(device, winner.problem, winner.choice.kernel, winner.seconds);
  if (found != nullptr && winner.default_seconds)
    found->untuned = timing_of(*winner.default_seconds, *winner.default_seconds / winner.seconds, "");
}

void add_benchmarks(DeviceFindings& device, std::vector<db::BenchmarkRow> sides) {
  std::stable_partition(sides.begin(), sides.end(), [](const db::BenchmarkRow& side) { return side.role == "ours"; });
  for (const db::BenchmarkRow& side : sides) {
    const Timing timing = timing_of(side.seconds.value_or(0), side.ratio.value_or(0), side.detail);
    if (side.role == "ours") {
      const bool has_winner = device.problems.contains(side.problem);
      ProblemFindings* found =
          start(device, side.problem, side.detail.substr(0, side.detail.find(' ')), timing.seconds);
      if (found == nullptr) continue;
      found->is_default = side.name == "default";
      found->is_tuned = has_winner && !found->is_default;  // Older releases stored no match.
    } else if (const auto found = device.problems.find(side.problem); found != device.problems.end()) {
      if (side.role == "match") found->second.is_tuned = side.detail == "exact";
      if (side.role == "match") found->second.predicted_seconds = timing.seconds;
      if (side.role == "default") found->second.untuned = timing;
      if (side.role == "peer") found->second.peers[side.name] = timing;
      if (side.role == "guest") found->second.foreign_winners[side.name] = timing;
    }
  }
}

}  // namespace

std::vector<DeviceFindings> read_findings(const Path& database,
                                          const std::function<bool(const db::DeviceRow&)>& wanted) {
  db::Store store = db::Store::open_for_reading(database);
  const std::vector<db::WinnerRow> winners = store.winners();
  const std::vector<db::PortfolioRow> portfolios = store.portfolios();
  std::vector<DeviceFindings> devices;
  for (auto& [row, ceilings] : store.all_ceilings()) {
    if (!wanted(row)) continue;
    std::erase_if(ceilings, [](const auto& ceiling) { return !is_plausible(ceiling.second); });
    DeviceFindings device{row, label_of(row), ceilings};
    for (const db::WinnerRow& winner : winners) {
      if (winner.device.key() == row.key()) add_winner(device, winner);
    }
    add_benchmarks(device, store.benchmarks(row));
    store.visit_trials(row, std::bind_front(&SearchRecord::add, &device.search));
    for (const db::PortfolioRow& portfolio : portfolios) {
      if (portfolio.device.key() != row.key() || !is_plausible(portfolio.gain) || portfolio.test_shapes < 1) continue;
      device.portfolio_gains.emplace_back(std::max(1.0, portfolio.gain), portfolio.test_shapes);
    }
    if (!device.problems.empty() || device.search.trials() > 0 || !device.portfolio_gains.empty())
      devices.push_back(std::move(device));
  }
  for (DeviceFindings& device : devices) {
    const auto is_namesake = [&](const DeviceFindings& other) { return label_of(other.row) == label_of(device.row); };
    if (std::ranges::count_if(devices, is_namesake) > 1) device.label += ", driver " + device.row.driver;
  }
  return devices;
}

void add_portfolios(std::vector<DeviceFindings>& devices, const Catalog& catalog) {
  const Inventory inventory = list_devices();
  for (DeviceFindings& device : devices) {
    const auto present = std::ranges::find_if(inventory.devices,
                                              [&](const DeviceInfo& info) { return has_backend_of(device.row, info); });
    if (present == inventory.devices.end()) continue;
    device.present = *present;
    for (const StoredPortfolio& stored : catalog.portfolios) {
      if (std::ranges::count(device.portfolios, stored.family, &Portfolio::family) > 0) continue;
      if (const auto found = serving_portfolio(catalog, built_in_variants(), {stored.family, *present}))
        device.portfolios.push_back(found->portfolio);
    }
  }
}

std::string family_of(const Problem& problem) {
  return fmt::format("{} {}{}", name_of(problem.op), name_of(problem.type),
                     problem.math == Math::native ? "" : fmt::format(" {}", name_of(problem.math)));
}

}  // namespace tilefit::report
