#include <fstream>

#include "apps/commands/commands.hpp"
#include "apps/input/shared_options.hpp"
#include "apps/sharing.hpp"
#include "db/write_json.hpp"
#include "device/error.hpp"
#include "device/text.hpp"
#include "dispatch/stored.hpp"

namespace tilefit {
namespace {

// Stored names are compared as text, so that what this release does not know can be passed on.
db::Filter filter_for(const Arguments& arguments) {
  const auto among = [](const std::vector<std::string>& names, const std::string& name) {
    return names.empty() ||
           std::ranges::any_of(names, [&](const std::string& given) { return lower_case(given) == name; });
  };
  return {stored_device_filter(arguments.all("device")),
          [among, ops = arguments.list("op"), types = arguments.list("type")](const db::ProblemRow& problem) {
            return among(ops, problem.op) && among(types, problem.type);
          },
          arguments.has("trials")};
}

// Both formats start as a database of their own, into which the records are merged as an import would.
db::Tally write_export(const Path& database, const db::Filter& filter, const Path& file, bool is_json) {
  const TemporaryFolder scratch(std::filesystem::absolute(file).parent_path());
  Path written = scratch.path() / "export.db";
  db::Connection ours(database, db::Connection::Access::read);
  db::Tally tally =
      db::merge(written, {[&](db::Receiver& receiver) { db::read_database(ours, filter, receiver); }}, appraise, false);
  if (std::ranges::all_of(tally, [](const auto& entry) { return entry.first.fate == db::Fate::skipped; })) {
    throw db::Error("it has no winners that the options leave in");
  }
  if (is_json) {
    db::Connection merged(written, db::Connection::Access::read);
    std::ofstream out(written.replace_extension(".json"), std::ios::binary);
    db::write_json(merged, out);
    if (!out.flush()) throw db::Error(system_error_text());
  }
  std::filesystem::rename(written, file);
  return tally;
}

ExitStatus run(const Arguments& arguments) {
  const Path file = arguments.text("FILE").value();
  const Path database = database_path(arguments);
  const std::string ending = lower_case(file.extension().string());
  require(ending == ".db" || ending == ".json", "{} ends in neither .db nor .json", printable(file.string()));
  require(!is_same_file(file, database), "{} is the database that is being read; name another file",
          printable(file.string()));
  const db::Filter filter = filter_for(arguments);
  try {
    print_tally(write_export(database, filter, file, ending == ".json"), arguments.has("json"));
  } catch (const std::runtime_error& error) {
    fail(Fault::device, "cannot export {} to {}: {}", printable(database.string()), printable(file.string()),
         printable(error.what()));
  }
  return exit_done;
}

}  // namespace

Command export_command() {
  return {"export",
          "Writes winners to a file for others to import\n"
          "FILE ends in .db or .json. It names no host, user or path.",
          "tilefit export h100.json --device gpu --op gemm",
          shared_options({{"op", "NAME", "Only these operations", true},
                          {"type", "f32,f64", "Only these types", true},
                          {"trials", "", "All trials too"}}),
          run,
          "FILE"};
}

}  // namespace tilefit
