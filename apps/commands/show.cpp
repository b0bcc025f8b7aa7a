#include "apps/commands/commands.hpp"
#include "apps/input/problem_selection.hpp"
#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "base/error.hpp"
#include "device/backends.hpp"
#include "dispatch/select/catalog.hpp"
#include "dispatch/select/stored.hpp"

namespace tilefit {
namespace {

// The device here that has the winner's hardware, with its software too if there is one; else null.
const DeviceInfo* device_of(const Winner& winner, const std::vector<DeviceInfo>& devices) {
  const DeviceInfo* found = nullptr;
  for (const DeviceInfo& device : devices) {
    if (device.hardware != hardware_of(winner.row.device)) continue;
    if (device.software == software_of(winner.row.device)) return &device;
    if (found == nullptr) found = &device;
  }
  return found;
}

// Why the winner is worth tuning again; empty if it is not.
std::string staleness_of(const Winner& winner, const DeviceInfo* device) {
  try {
    if (source_hash_of(choice_of(built_in_variants(), winner.row.choice), winner.row.device.backend) !=
        winner.row.choice.source_hash) {
      return "its kernel has changed";
    }
  } catch (const Error& error) {
    return error.what();
  }
  return device != nullptr && device->software != software_of(winner.row.device) ? "the driver has changed" : "";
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
  if (winners.empty() && arguments.has("device")) selected_devices(arguments);  // Refuses a name that nothing has.
  if (!winners.empty()) is_selected.warn_of_idle_selectors();
  std::erase_if(winners, [&](const Winner* winner) { return !problems.includes(winner->problem); });

  Json rows = Json::array();
  Table table({"device", "problem", ">time", ">GFLOP/s", "origin", "kernel", "config"});
  for (const Winner* winner : winners) {
    const db::WinnerRow& stored = winner->row;
    const DeviceInfo* device = device_of(*winner, inventory.devices);
    const bool has_failed = device != nullptr && catalog.quarantine_of(*winner, *device) != nullptr;
    const std::string stale = has_failed ? "it is in quarantine" : staleness_of(*winner, device);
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
  if (arguments.has("json")) {
    print_json({{"results", rows}});
  } else if (!rows.empty()) {
    table.print();
  }
  if (catalog.damaged || rows.empty()) warn((rows.empty() ? "no winners to show; " : "") + catalog.status);
  return catalog.damaged ? exit_failed : exit_done;
}

}  // namespace

Command show_command() {
  return {"show", "Lists stored winners", "tilefit show --op gemm --type f32",
          problem_options({{"builtin", "", "The built-in winners too"}}), run};
}

}  // namespace tilefit
