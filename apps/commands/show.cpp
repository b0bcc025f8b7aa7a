#include <fmt/ranges.h>

#include <set>

#include "apps/commands/commands.hpp"
#include "apps/input/problem_selection.hpp"
#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "apps/staleness.hpp"
#include "device/backends.hpp"
#include "kernels/core/portfolio.hpp"

namespace tilefit {
namespace {

// What one device, under one driver, has in the databases.
struct Coverage {
  const db::DeviceRow* stored;
  std::string device;
  std::map<std::string, std::set<std::string>> portfolio_types;  // By operation, of those that are used.
  std::map<std::string, int> winners;                            // By operation.
  int stale = 0;

  std::string title() const {
    return fmt::format("{} ({}), driver {}", title_of(device, stored->name), stored->backend, stored->driver);
  }

  std::string line() const {
    std::vector<std::string> any_shape;
    for (const auto& [op, types] : portfolio_types)
      any_shape.push_back(fmt::format("{} in {}", op, fmt::join(types, ", ")));
    std::vector<std::string> tuned;
    for (const auto& [op, count] : winners) tuned.push_back(fmt::format("{} of {}", count, op));
    return fmt::format("{}. Portfolios: {}. Tuned shapes: {}.{}", title(),
                       any_shape.empty() ? "none" : fmt::to_string(fmt::join(any_shape, "; ")),
                       tuned.empty() ? "none" : fmt::to_string(fmt::join(tuned, ", ")),
                       stale == 0 ? "" : fmt::format(" Worth tuning again: {}.", counted(stale, "kernel")));
  }

  Json json() const {
    return {{"device", device},
            {"device_name", stored->name},
            {"backend", stored->backend},
            {"driver", stored->driver},
            {"compiler", stored->compiler},
            {"portfolios", portfolio_types},
            {"winners", winners},
            {"stale", stale}};
  }
};

Coverage& coverage_of(std::vector<Coverage>& all, const db::DeviceRow& stored, const DeviceInfo* device) {
  const auto found =
      std::ranges::find_if(all, [&](const Coverage& known) { return known.stored->key() == stored.key(); });
  return found != all.end() ? *found
                            : all.emplace_back(Coverage{&stored, device != nullptr ? device->id : stored.name});
}

// With its parameters, and why it is stale.
std::string kernel_text(const db::ChoiceRow& choice, const std::string& stale) {
  return fmt::format("{} {}{}", choice.kernel, config_words(object_in(choice.config)),
                     stale.empty() ? "" : " (worth tuning again: " + stale + ")");
}

// Adds a line to the table for each member too.
Json show_portfolio(const StoredPortfolio& portfolio, const Catalog& catalog, const DeviceInfo* device,
                    Coverage& coverage, Table& table) {
  const db::PortfolioRow& stored = *portfolio.row;
  Json row = family_row(device != nullptr ? device->id : stored.device.name, stored.device.name, portfolio.family);
  row.update({{"driver", stored.device.driver},
              {"origin", name_of(portfolio.origin())},
              {"gain", stored.gain},
              {"lowest_gain", stored.lowest_gain},
              {"test_shapes", stored.test_shapes},
              {"used", portfolio.beats_defaults()},
              {"members", Json::array()}});
  if (portfolio.beats_defaults()) coverage.portfolio_types[stored.family.op].insert(stored.family.type);
  std::vector<std::string> cells{describe_family(portfolio.family),
                                 fmt::format("{:.2f}x{}", stored.gain, portfolio.beats_defaults() ? "" : ", not used"),
                                 row["origin"]};
  for (const auto& [choice, weights] : portfolio.members()) {
    const std::string stale = staleness_of(catalog, stored.device, stored.family, choice, device);
    row["members"].push_back({{"kernel", choice.kernel},
                              {"config", object_in(choice.config)},
                              {"weights", object_in(weights)},
                              {"stale", stale.empty() ? Json() : Json(stale)}});
    coverage.stale += stale.empty() ? 0 : 1;
    cells.push_back(kernel_text(choice, stale));
    table.add(coverage.title(), std::exchange(cells, std::vector<std::string>(3)));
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
  std::vector<Coverage> covered;
  Table table({"problem", ">time", "origin", "kernel"});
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
    row["driver"] = stored.device.driver;
    Coverage& coverage = coverage_of(covered, stored.device, device);
    ++coverage.winners[stored.problem.op];
    coverage.stale += stale.empty() ? 0 : 1;
    table.add(coverage.title(), {describe(winner->problem), format_seconds(stored.seconds), row["origin"],
                                 kernel_text(stored.choice, stale) + library_remark(library)});
    rows.push_back(std::move(row));
  }
  Json portfolio_rows = Json::array();
  Table members({"portfolio", "gain", "origin", "kernel"});
  for (const StoredPortfolio* portfolio : portfolios) {
    if (problems.names_problems() || !problems.includes(portfolio->family)) continue;
    const DeviceInfo* device = device_of(portfolio->row->device, inventory.devices);
    portfolio_rows.push_back(
        show_portfolio(*portfolio, catalog, device, coverage_of(covered, portfolio->row->device, device), members));
  }
  if (arguments.has("json")) {
    Json devices = Json::array();
    for (const Coverage& coverage : covered) devices.push_back(coverage.json());
    print_json({{"results", rows}, {"portfolios", portfolio_rows}, {"devices", devices}});
  } else {
    members.print();
    if (!portfolio_rows.empty() && !rows.empty()) fmt::print("\n");
    table.print();
    if (!covered.empty()) fmt::print("\n");
    for (const Coverage& coverage : covered) print_paragraph(coverage.line());
  }
  const bool is_empty = rows.empty() && portfolio_rows.empty();
  if (catalog.damaged || is_empty) warn((is_empty ? "no winners to show; " : "") + catalog.status);
  return catalog.damaged ? exit_failed : exit_done;
}

}  // namespace

Command show_command() {
  return {"show", "Lists stored portfolios and winners, and what each device has covered",
          "tilefit show --op gemm --type f32", problem_options({{"builtin", "", "The built-in winners too"}}), run};
}

}  // namespace tilefit
