#include "apps/commands/commands.hpp"
#include "apps/input/shared_options.hpp"
#include "apps/output/text_output.hpp"
#include "apps/sharing.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "tuner/run/result_store.hpp"

namespace tilefit {
namespace {

ExitStatus run(const Arguments& arguments) {
  const Path database = writable_database_path(arguments);
  std::vector<db::Source> sources;
  for (const std::string& file : arguments.all("FILE...")) {
    require(!is_same_file(file, database), "{} is the database itself", printable(file));
    sources.emplace_back([file](db::Receiver& receiver) {
      try {
        db::read_shared_file(file, receiver);
      } catch (const db::Error& error) {
        fail(Fault::device, "cannot import {}: {}; nothing was changed", printable(file), printable(error.what()));
      }
    });
  }
  try {
    const db::Tally tally =
        db::merge(database, sources, appraise, arguments.has("dry-run"), wait_aloud(database, warn));
    print_tally(tally, arguments.has("json"));
    if (tally.empty()) warn("there were no winners or trials to import");
  } catch (const db::Error& error) {
    fail(Fault::device, "cannot import into {}: {}; nothing was changed", printable(database.string()),
         printable(error.what()));
  }
  if (arguments.has("dry-run")) warn("this was a dry run; nothing was changed");
  return exit_done;
}

}  // namespace

Command import_command() {
  return {"import",
          "Merges exports, or whole databases, into the database\n"
          "A winner that was tuned here stays, and the next tune tries the imported one against it.",
          "tilefit import h100.json shard-*.db",
          database_options({{"dry-run", "", "Say what would happen, and change nothing"}}),
          run,
          "FILE..."};
}

}  // namespace tilefit
