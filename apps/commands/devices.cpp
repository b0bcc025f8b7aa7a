#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/commands/commands.hpp"
#include "apps/input/shared_options.hpp"
#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "base/text.hpp"
#include "device/backends.hpp"
#include "dispatch/select/catalog.hpp"
#include "dispatch/select/stored.hpp"

namespace tilefit {
namespace {

Json describe_device(const DeviceInfo& device, const Catalog& catalog, const Ceilings& ceilings) {
  int winners = 0;
  int from_other_drivers = 0;
  for (const Winner& winner : catalog.winners) {
    if (hardware_of(winner.row.device) != device.hardware) continue;
    ++(software_of(winner.row.device) == device.software ? winners : from_other_drivers);
  }
  const auto portfolios = std::ranges::count_if(catalog.portfolios, [&](const StoredPortfolio& stored) {
    return has_identity_of(stored.row->device, device) && stored.beats_defaults();
  });
  Json row = device_row(device);
  row.update({{"tuned", winners > 0 || portfolios > 0},
              {"portfolios", portfolios},
              {"winners", winners},
              {"winners_from_other_drivers", from_other_drivers},
              {"ceilings", ceilings.empty() ? Json() : Json(ceilings)}});
  return row;
}

// A name ends with its unit.
std::string format_ceiling(const std::string& name, double value) {
  if (name.ends_with("_order")) return value > 0 ? fmt::format("from order {}", value) : "never";
  if (name.ends_with("_edge")) return fmt::format("of order {}", value);
  if (name.ends_with("_seconds")) return format_seconds(value);
  return format_rate(value) + (name.ends_with("_gbps") ? " GB/s" : " GFLOP/s");
}

void print_device(const DeviceInfo& device, const Json& row, const Ceilings& ceilings) {
  print_paragraph(fmt::format("{}  {} ({})", device.id, device.name, name_of(device.kind)));
  print_field("driver", device.platform + " " + device.software.driver);
  print_field("limits", fmt::format("{} compute units, work-groups of {}, {} KiB local memory, {} MiB memory, {}f64",
                                    device.hardware.compute_units, device.max_group_size, device.local_bytes >> 10,
                                    device.memory_bytes >> 20, device.has_f64 ? "" : "no "));
  if (const std::vector<std::string> instructions = row["matrix_instructions"]; !instructions.empty())
    print_field("matrices", fmt::to_string(fmt::join(instructions, ", ")));
  if (!ceilings.empty()) {
    std::string line;
    for (const auto& [name, value] : ceilings) {
      line += fmt::format("{}{} {}", line.empty() ? "" : ", ", printable(name.substr(0, name.rfind('_'))),
                          format_ceiling(name, value));
    }
    print_field("ceilings", line);
  }
  const int winners = row["winners"];
  const int portfolios = row["portfolios"];
  const int older = row["winners_from_other_drivers"];
  print_field("tuned", row["tuned"] == true ? fmt::format("yes, {} winners and {} portfolio{}", winners, portfolios,
                                                          portfolios == 1 ? "" : "s")
                       : older > 0          ? fmt::format("under another driver, {} winners; worth tuning again", older)
                                            : "no");
}

ExitStatus run(const Arguments& arguments) {
  Inventory inventory = list_devices();
  if (arguments.has("device")) inventory.devices = selected_devices(arguments);
  const Catalog catalog = load_catalog(database_paths(arguments));
  if (catalog.damaged) warn(catalog.status);

  Json json{{"devices", Json::array()}, {"unusable", Json::array()}};
  for (const DeviceInfo& device : inventory.devices) {
    const Ceilings ceilings = catalog.ceilings_of(device);
    json["devices"].push_back(describe_device(device, catalog, ceilings));
    if (!arguments.has("json")) print_device(device, json["devices"].back(), ceilings);
  }
  for (const auto& [what, reason] : inventory.unusable) {
    json["unusable"].push_back({{"name", what}, {"reason", reason}});
    if (!arguments.has("json")) fmt::print("{} is unusable: {}\n", printable(what), printable(reason));
  }
  if (arguments.has("json")) print_json(json);
  if (inventory.devices.empty()) warn("no usable device");
  return inventory.devices.empty() ? exit_failed : exit_done;
}

}  // namespace

Command devices_command() {
  return {"devices", "Lists devices, their limits and ceilings, and whether they are tuned", "tilefit devices --json",
          shared_options(), run};
}

}  // namespace tilefit
