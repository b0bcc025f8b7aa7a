#include "apps/commands/verify_all.hpp"

#include "apps/commands/commands.hpp"
#include "apps/commands/export.hpp"
#include "apps/input/problem_selection.hpp"
#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "base/text.hpp"
#include "tuner/verify/audit.hpp"
#include "tuner/verify/variant_checks.hpp"

namespace tilefit {
namespace {

// It is saved before each check, so that one which takes the machine down has left its name.
class Report {
 public:
  Report(Path file, const std::vector<DeviceInfo>& devices) : file_(std::move(file)) {
    for (const DeviceInfo& device : devices) json_["devices"].push_back(device_row(device));
    save();
  }

  // Gives its finding.
  std::string check(Auditor& auditor, const DeviceInfo& device, const VariantCheck& check) {
    Json& row = json_["results"].emplace_back(problem_row(device.id, device.name, check.problem));
    add_choice(row, text_of(check.choice), "default");
    row.update({{"finding", "unfinished"}, {"reason", nullptr}, {"seconds", nullptr}});
    save();
    const Outcome outcome = auditor.examine(check.problem, check.choice);
    std::string finding = outcome.is_measured()                     ? "passed"
                          : outcome.kind == Outcome::Kind::rejected ? "skipped"
                                                                    : "failed";
    row["finding"] = finding;
    row[outcome.is_measured() ? "seconds" : "reason"] =
        outcome.is_measured() ? Json(outcome.seconds) : Json(describe(outcome));
    tell(fmt::format("{} {} {}: {}{}", device.id, check.choice.variant->name(), describe(check.problem), finding,
                     outcome.is_measured() ? "" : ", " + printable(describe(outcome))));
    return finding;
  }

  void finish() {
    json_["finished"] = true;
    save();
  }

  const Json& json() const { return json_; }

 private:
  void save() const {
    if (!save_file(file_, json_.dump(1, ' ', false, Json::error_handler_t::replace) + '\n'))
      fail(Fault::device, "cannot write the report {}: {}", printable(file_.string()), system_error_text());
  }

  Path file_;
  Json json_{{"tilefit", TILEFIT_VERSION}, {"finished", false}, {"devices", Json::array()}, {"results", Json::array()}};
};

// Says what there is to send.
std::string add_export(const Arguments& arguments, const Path& report, const Path& file) {
  try {
    write_export(database_path(arguments), arguments, file, true, true);
    return fmt::format("The report is {}, and the export of your results {}.", printable(report.string()),
                       printable(file.string()));
  } catch (const db::Error& error) {
    return fmt::format("The report is {}. There is no export of {} ({}); `tilefit tune` makes results for one.",
                       printable(report.string()), printable(database_path(arguments).string()),
                       printable(error.what()));
  }
}

}  // namespace

ExitStatus verify_all(const Arguments& arguments) {
  const ProblemSelection problems(arguments);
  require(!problems.names_problems() && !arguments.has("builtin") && !arguments.has("math"),
          "--all takes its own problems; narrow them with --op and --type");
  const Path file = arguments.text("report").value_or("tilefit-report.json");
  const Path export_file = Path(file).replace_extension("export.json");
  for (const Path& written : {file, export_file}) {
    require(!is_same_file(written, database_path(arguments)), "{} is the database; name another report",
            printable(written.string()));
  }
  const std::vector<DeviceInfo> devices = selected_devices(arguments);
  Report report(file, devices);
  Table table({"kernel", ">passed", ">failed", ">skipped"});
  bool has_failed = false;
  for (const DeviceInfo& device : devices) {
    WorkerSettings workers = own_workers();
    workers.compile_seconds = 600;  // A search can do without a slow build, but here it would count as a failure.
    Auditor auditor(device, workers, built_in_variants(), warn);
    for (const Variant* variant : built_in_variants()) {
      if (variant->is_library()) continue;
      std::map<std::string, int> counts;
      for (const VariantCheck& check : checks_of(*variant, built_in_variants(), device)) {
        if (problems.includes(check.problem)) ++counts[report.check(auditor, device, check)];
      }
      if (counts.empty()) continue;
      has_failed = has_failed || counts["failed"] > 0;
      table.add(title_of(device.id, device.name),
                {std::string(variant->name()), std::to_string(counts["passed"]), std::to_string(counts["failed"]),
                 std::to_string(counts["skipped"])});
    }
  }
  report.finish();
  arguments.has("json") ? print_json(report.json()) : table.print();
  tell(add_export(arguments, file, export_file));
  if (report.json()["results"].empty()) warn("no variant runs that --op and --type here");
  return has_failed || report.json()["results"].empty() ? exit_failed : exit_done;
}

}  // namespace tilefit
