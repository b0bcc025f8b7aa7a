#include "apps/commands/export.hpp"

#include <set>
#include <sstream>

#include "apps/commands/commands.hpp"
#include "apps/input/shared_options.hpp"
#include "apps/sharing.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "db/write_json.hpp"
#include "dispatch/select/stored.hpp"

namespace tilefit {
namespace {

// The words of one option. Stored names are compared as text, so that what this release does not know can be passed on.
template <class Enum>
class NameFilter {
 public:
  explicit NameFilter(const std::vector<std::string>& words) {
    for (const std::string& word : words) names_.insert(lower_case(word));
  }

  bool admits(const std::string& stored) {
    if (names_.contains(stored)) met_.insert(stored);
    return names_.empty() || names_.contains(stored);
  }

  // Throws for a word that neither this release nor the database knows.
  void require_known_words() const {
    for (const std::string& name : names_) {
      if (!met_.contains(name)) parse_name<Enum>(name);
    }
  }

 private:
  std::set<std::string> names_;
  std::set<std::string> met_;
};

}  // namespace

// Both formats start as a database of their own, into which the records are merged as an import would. That has no
// name, so nothing of it stays if the command is interrupted.
db::Tally write_export(const Path& database, const Arguments& arguments, const Path& file, bool is_json,
                       bool with_trials) {
  const StoredDeviceFilter devices(arguments.all("device"));
  NameFilter<Op> ops(arguments.list("op"));
  NameFilter<Type> types(arguments.list("type"));
  const auto admits = [&](const db::ProblemRow& problem) {
    const bool has_op = ops.admits(problem.op);
    return types.admits(problem.type) && has_op;
  };
  const db::Filter filter{std::cref(devices), admits, with_trials};
  db::Connection ours(database, db::Connection::Access::read);
  db::Connection merged({}, db::Connection::Access::scratch);
  db::Tally tally =
      db::merge(merged, {[&](db::Receiver& receiver) { db::read_database(ours, filter, receiver); }}, appraise, false);
  ops.require_known_words();
  types.require_known_words();
  devices.warn_of_idle_selectors();
  if (std::ranges::all_of(tally, [](const auto& entry) { return entry.first.fate == db::Fate::skipped; })) {
    throw db::Error("it has no winners that the options leave in");
  }
  std::ostringstream json;
  if (is_json) db::write_json(merged, json);
  if (!save_file(file, is_json ? std::move(json).str() : merged.serialised())) throw db::Error(system_error_text());
  return tally;
}

namespace {

ExitStatus run(const Arguments& arguments) {
  const Path file = arguments.text("FILE").value();
  const Path database = database_path(arguments);
  const std::string ending = lower_case(file.extension().string());
  require(ending == ".db" || ending == ".json", "{} ends in neither .db nor .json", printable(file.string()));
  require(!is_same_file(file, database), "{} is the database that is being read; name another file",
          printable(file.string()));
  try {
    print_tally(write_export(database, arguments, file, ending == ".json", arguments.has("trials")),
                arguments.has("json"), "exported");
  } catch (const db::Error& error) {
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
