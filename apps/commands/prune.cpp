#include "db/prune.hpp"

#include <set>

#include "apps/commands/commands.hpp"
#include "apps/input/shared_options.hpp"
#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "apps/sharing.hpp"
#include "apps/staleness.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "device/backends.hpp"
#include "tuner/run/result_store.hpp"

namespace tilefit {
namespace {

// Beside the database, and never over an earlier copy.
Path save_copy(const Path& database, const std::string& bytes) {
  Path copy;
  for (int number = 1; copy.empty() || std::filesystem::exists(std::filesystem::symlink_status(copy)); ++number)
    copy = Path(database).replace_extension(fmt::format("before-prune-{}.db", number));
  if (!save_file(copy, bytes))
    throw db::Error(fmt::format("its copy {} cannot be written: {}", copy.string(), system_error_text()));
  std::filesystem::permissions(copy, std::filesystem::status(database).permissions());
  return copy;
}

std::vector<db::Pruned> prune(const Path& database, const Arguments& arguments, Path& copy) {
  const StoredDeviceFilter is_named(arguments.all("device"));
  const std::vector<std::string> drivers = arguments.all("driver");
  std::set<std::string> stored_drivers;
  db::Pruning pruning{[&](const db::DeviceRow& device) {
                        stored_drivers.insert(device.driver);
                        return is_named(device) && (drivers.empty() || std::ranges::count(drivers, device.driver) > 0);
                      },
                      arguments.has("trials")};
  const Catalog catalog = arguments.has("stale") ? load_catalog({database}) : Catalog();
  const Inventory inventory = arguments.has("stale") ? list_devices() : Inventory();
  if (arguments.has("stale")) {
    pruning.is_stale = [&](const db::DeviceRow& device, const db::ProblemRow& problem, const db::ChoiceRow& choice) {
      return appraise({.problem = problem, .choice = choice}).is_known &&
             !staleness_of(catalog, device, problem, choice, device_of(device, inventory.devices)).empty();
    };
  }
  const auto keep_copy = [&](const std::string& bytes) { copy = save_copy(database, bytes); };
  db::require_file(database);
  db::Connection connection(database, db::Connection::Access::write, wait_aloud(database, warn));
  std::vector<db::Pruned> pruned = db::prune(connection, pruning, arguments.has("dry-run"),
                                             arguments.has("no-copy") ? nullptr : std::function(keep_copy));
  is_named.warn_of_idle_selectors();
  for (const std::string& driver : drivers) {
    if (!stored_drivers.contains(driver))
      warn(fmt::format("--driver '{}' names no stored driver; `tilefit show` gives them", driver));
  }
  return pruned;
}

ExitStatus run(const Arguments& arguments) {
  require(arguments.has("device") || arguments.has("driver") || arguments.has("stale") || arguments.has("trials"),
          "say what to remove, with --device, --driver, --stale or --trials");
  // An unset shell variable must not name every device.
  require(std::ranges::count(arguments.all("device"), "") == 0, "--device is empty");
  const Path database = writable_database_path(arguments);
  const bool is_dry_run = arguments.has("dry-run");
  std::error_code ignored;
  const auto bytes_before = std::filesystem::file_size(database, ignored);
  Path copy;
  std::vector<db::Pruned> pruned;
  try {
    pruned = prune(database, arguments, copy);
  } catch (const db::Error& error) {
    fail(Fault::device, "cannot prune {}: {}", printable(database.string()), printable(error.what()));
  }
  const auto bytes = std::filesystem::file_size(database);

  Json rows = Json::array();
  Table table({"device", "driver", ">winners", ">portfolios", ">trials"});
  for (const auto& [device, winners, portfolios, trials] : pruned) {
    rows.push_back({{"device_name", device.name},
                    {"backend", device.backend},
                    {"driver", device.driver},
                    {"winners", winners},
                    {"portfolios", portfolios},
                    {"trials", trials}});
    table.add(is_dry_run ? "Would remove:" : "Removed:", {label_of(device), device.driver, std::to_string(winners),
                                                          std::to_string(portfolios), std::to_string(trials)});
  }
  if (arguments.has("json")) {
    print_json({{"results", rows},
                {"bytes_before", bytes_before},
                {"bytes", bytes},
                {"copy", copy.empty() ? Json() : Json(copy.string())}});
    return exit_done;
  }
  table.print();
  if (pruned.empty()) fmt::print("Nothing to remove.\n");
  if (bytes != bytes_before) fmt::print("The file was compacted from {} to {} KiB.\n", bytes_before >> 10, bytes >> 10);
  if (!copy.empty()) fmt::print("It was copied first, to {}\n", printable(copy.string()));
  return exit_done;
}

}  // namespace

Command prune_command() {
  return {"prune",
          "Removes rows from the database, and keeps a copy of it\n"
          "--device and --driver remove all that those have. With --stale or --trials, they say where to look.",
          "tilefit prune --driver 550.54.15 --dry-run",
          shared_options({{"driver", "VERSION", "A driver, as `tilefit show` gives it; repeatable", true},
                          {"stale", "", "What `tilefit show` calls worth tuning again, with its trials"},
                          {"trials", "", "The trials, except those that crashed, hung or were wrong"},
                          {"dry-run", "", "Say what would go, and change nothing"},
                          {"no-copy", "", "Keep no copy"}}),
          run};
}

}  // namespace tilefit
