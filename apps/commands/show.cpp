#include "apps/commands/commands.hpp"
#include "apps/input/problem_selection.hpp"
#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "base/error.hpp"
#include "device/backends.hpp"
#include "dispatch/select/catalog.hpp"
#include "dispatch/select/stored.hpp"
#include "kernels/core/portfolio.hpp"

namespace tilefit {
namespace {

// The device here that has the stored hardware, with its software too if there is one; else null.
const DeviceInfo* device_of(const db::DeviceRow& stored, const std::vector<DeviceInfo>& devices) {
  const DeviceInfo* found = nullptr;
  for (const DeviceInfo& device : devices) {
    if (device.hardware != hardware_of(stored)) continue;
    if (device.software == software_of(stored)) return &device;
    if (found == nullptr) found = &device;
  }
  return found;
}

// Why a winner or a member is worth tuning again; empty if it is not.
std::string staleness_of(const Catalog& catalog, const db::DeviceRow& stored, const db::ProblemRow& problem,
                         const db::ChoiceRow& choice, const DeviceInfo* device) {
  if (device != nullptr && catalog.quarantine_of(problem, choice, *device) != nullptr) return "it is in quarantine";
  try {
    if (source_hash_of(choice_of(built_in_variants(), choice), stored.backend) != choice.source_hash) {
      return "its kernel has changed";
    }
  } catch (const Error& error) {
    return error.what();
  }
  return device != nullptr && device->software != software_of(stored) ? "the driver has changed" : "";
}

// Adds a line to the table for each member too.
Json show_portfolio(const StoredPortfolio& portfolio, const Catalog& catalog, const DeviceInfo* device, Table& table) {
  const db::PortfolioRow& stored = *portfolio.row;
  Json row = family_row(device != nullptr ? device->id : stored.device.name, stored.device.name, portfolio.family);
  row.update({{"origin", name_of(portfolio.origin())},
              {"gain", stored.gain},
              {"lowest_gain", stored.lowest_gain},
              {"test_shapes", stored.test_shapes},
              {"used", portfolio.beats_defaults()},
              {"members", Json::array()}});
  std::vector<std::string> cells{row["device"], describe_family(portfolio.family),
                                 fmt::format("{:.2f}x{}", stored.gain, portfolio.beats_defaults() ? "" : ", not used"),
                                 row["origin"]};
  for (const auto& [choice, weights] : portfolio.members()) {
    const std::string stale = staleness_of(catalog, stored.device, stored.family, choice, device);
    row["members"].push_back({{"kernel", choice.kernel},
                              {"config", object_in(choice.config)},
                              {"weights", object_in(weights)},
                              {"stale", stale.empty() ? Json() : Json(stale)}});
    cells.insert(cells.end(), {choice.kernel, config_words(object_in(choice.config)) +
                                                  (stale.empty() ? "" : " (worth tuning again: " + stale + ")")});
    table.add(std::exchange(cells, std::vector<std::string>(4)));
  }
  return row;
}

ExitStatus run(const Arguments& arguments) {
  const ProblemSelection problems(arguments);
  const Kernels kernels = selected_kernels(arguments);
  const Catalog catalog = load_catalog(database_paths(arguments), arguments.has("builtin"));
  const Inventory inventory = list_devices();
  const StoredDeviceFilter is_selected(arguments.all("device"));
  std::vector<const Winner*> winners;
  for (const Winner& winner : catalog.winners) {
    if (is_selected(winner.row.device)) winners.push_back(&winner);
  }
  std::vector<const StoredPortfolio*> portfolios;
  for (const StoredPortfolio& portfolio : catalog.portfolios) {
    if (is_selected(portfolio.row->device)) portfolios.push_back(&portfolio);
  }
  const bool has_any = !winners.empty() || !portfolios.empty();
  if (!has_any && arguments.has("device")) selected_devices(arguments);  // Refuses a name that nothing has.
  if (has_any) is_selected.warn_of_idle_selectors();
  std::erase_if(winners, [&](const Winner* winner) { return !problems.includes(winner->problem); });

  Json rows = Json::array();
  Table table({"device", "problem", ">time", ">GFLOP/s", "origin", "kernel", "config"});
  for (const Winner* winner : winners) {
    const db::WinnerRow& stored = winner->row;
    const DeviceInfo* device = device_of(stored.device, inventory.devices);
    const std::string stale = staleness_of(catalog, stored.device, stored.problem, stored.choice, device);
    Json row = problem_row(device != nullptr ? device->id : stored.device.name, stored.device.name, winner->problem);
    add_choice(row, {stored.choice.kernel, stored.choice.config, stored.choice.children}, name_of(winner->origin()));
    add_time(row, winner->problem, stored.seconds, stored.spread);
    const db::LibraryRow library = kernels == Kernels::any ? stored.library : db::LibraryRow{};
    add_library(row, library);
    row["stale"] = stale.empty() ? Json() : Json(stale);
    table.add({row["device"], describe(winner->problem), format_seconds(stored.seconds), format_rate(row["gflops"]),
               row["origin"], stored.choice.kernel + library_remark(library),
               config_words(row["config"]) + (stale.empty() ? "" : " (worth tuning again: " + stale + ")")});
    rows.push_back(std::move(row));
  }
  Json portfolio_rows = Json::array();
  Table members({"device", "portfolio", "gain", "origin", "kernel", "config"});
  for (const StoredPortfolio* portfolio : portfolios) {
    if (!problems.names_problems() && problems.includes(portfolio->family))
      portfolio_rows.push_back(
          show_portfolio(*portfolio, catalog, device_of(portfolio->row->device, inventory.devices), members));
  }
  if (arguments.has("json")) {
    print_json({{"results", rows}, {"portfolios", portfolio_rows}});
  } else {
    if (!portfolio_rows.empty()) members.print();
    if (!portfolio_rows.empty() && !rows.empty()) fmt::print("\n");
    if (!rows.empty()) table.print();
  }
  const bool is_empty = rows.empty() && portfolio_rows.empty();
  if (catalog.damaged || is_empty) warn((is_empty ? "no winners to show; " : "") + catalog.status);
  return catalog.damaged ? exit_failed : exit_done;
}

}  // namespace

Command show_command() {
  return {"show", "Lists stored portfolios and winners", "tilefit show --op gemm --type f32",
          problem_options({{"builtin", "", "The built-in winners too"}}), run};
}

}  // namespace tilefit
