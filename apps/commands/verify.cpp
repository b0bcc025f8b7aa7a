#include <deque>
#include "apps/commands/commands.hpp"
#include "apps/commands/verify_all.hpp"
#include "apps/input/problem_selection.hpp"
#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "db/connection.hpp"
#include "dispatch/select/stored.hpp"
#include "tuner/run/result_store.hpp"
#include "tuner/verify/audit.hpp"

namespace tilefit {
namespace {

ExitStatus run(const Arguments& arguments) {
  if (arguments.has("all")) return verify_all(arguments);
  require(!arguments.has("report"), "--report is for --all");
  const ProblemSelection problems(arguments);
  const AuditSettings settings{.database = writable_database_path(arguments),
                               .worker = own_workers(),
                               .cache = default_cache_path(),
                               .warn = warn};
  const Catalog catalog = load_catalog(database_paths(arguments), arguments.has("builtin"));
  if (catalog.damaged) warn(catalog.status);

  // A portfolio's member is checked as if it had won its family's typical problem.
  std::deque<db::WinnerRow> member_rows;
  std::vector<Winner> members;
  for (const StoredPortfolio& stored : catalog.portfolios) {
    const db::PortfolioRow& row = *stored.row;
    for (const db::MemberRow& member : stored.members())
      members.push_back(
          {stored.family, member_rows.emplace_back(db::WinnerRow{row.device, row.family, member.choice, row.origin})});
  }

  bool has_failed = catalog.damaged;
  Json rows = Json::array();
  Table table({"problem", "origin", "kernel", "finding"});
  for (const DeviceInfo& device : selected_devices(arguments)) {
    std::vector<const Winner*> winners;
    for (const Winner& winner : catalog.winners) {
      if (may_serve(hardware_of(winner.row.device), device.hardware) && problems.includes(winner.problem))
        winners.push_back(&winner);
    }
    for (const Winner& member : members) {
      if (may_serve(hardware_of(member.row.device), device.hardware) &&
          member.row.device.backend == device.software.backend && !problems.names_problems() &&
          problems.includes(member.problem))
        winners.push_back(&member);
    }
    const auto report = [&](const Audited& audited) {
      const auto& [winner, finding, reason] = audited;
      const std::string word = std::array{"passed", "quarantined", "skipped"}.at(static_cast<size_t>(finding));
      Json& row = rows.emplace_back(problem_row(device.id, device.name, winner.problem));
      add_choice(row, {winner.row.choice.kernel, winner.row.choice.config, winner.row.choice.children},
                 name_of(winner.origin()));
      row["finding"] = word;
      row["reason"] = reason.empty() ? Json() : Json(reason);
      table.add(title_of(device.id, device.name), {describe(winner.problem), row["origin"], row["kernel"],
                                                   reason.empty() ? word : fmt::format("{}: {}", word, reason)});
      tell(fmt::format("{} {}: {}", device.id, describe(winner.problem), word));
      has_failed = has_failed || finding == Finding::quarantined;
    };
    try {
      if (!winners.empty()) audit(device, winners, settings, report);
    } catch (const db::Error& error) {
      fail_to_write(settings.database, error.what());
    }
  }
  if (arguments.has("json")) {
    print_json({{"results", rows}});
  } else if (!rows.empty()) {
    table.print();
  }
  if (rows.empty()) warn("no winners to verify; " + catalog.status);
  return has_failed ? exit_failed : exit_done;
}

}  // namespace

Command verify_command() {
  return {"verify",
          "Checks the winners and portfolios that may run here, and quarantines kernels that fail\n"
          "The library then passes them over on that device. One that passes a later check is released.\n"
          "With --all, it checks every variant instead, and writes a report and an export that you can send us.",
          "tilefit verify --device gpu",
          problem_options({{"builtin", "", "The built-in winners too"},
                           {"all", "", "Every variant that runs on the device, in every type, on known answers"},
                           {"report", "FILE", "Where --all writes; tilefit-report.json by default"}}),
          run};
}

}  // namespace tilefit
