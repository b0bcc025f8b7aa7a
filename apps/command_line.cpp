#include "apps/command_line.hpp"

#include <tilefit/tilefit.h>

#include <algorithm>

#include "apps/commands/commands.hpp"
#include "apps/output/text_output.hpp"
#include "apps/run/prepare_drop_ins.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "db/store.hpp"
#include "dispatch/api/recorder.hpp"
#include "dispatch/select/catalog.hpp"
#include "tuner/worker/process.hpp"
#include "tuner/worker/server.hpp"

namespace tilefit {
namespace {

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "Usage: tilefit COMMAND [options]\n\nTunes GEMM and Cholesky for each device, and keeps the winners for "
      "libtilefit.\n\n";
  for (const Command& command : commands) {
    text += fmt::format("  {:<9}{}\n", command.name, command.first_line());
  }
  return text + "\n'tilefit COMMAND --help' says more.\n\nExample:\n  tilefit tune --budget 2m\n";
}

// The library goes on without these in silence, so a command is where a user finds out.
void warn_of_unusable_variables() {
  if (const Path record = environment("TILEFIT_RECORD"); !record.empty()) {
    if (const std::string fault = Recorder::fault_of(record); !fault.empty()) warn("TILEFIT_RECORD: " + fault);
  }
  const Path site = environment("TILEFIT_SITE_DB");
  try {
    if (!site.empty()) db::Store::open_for_reading(site).all_ceilings();
  } catch (const db::Error& error) {
    warn(unusable_site_text(site, error.what()));
  }
}

ExitStatus run(std::vector<std::string> words, const std::vector<Command>& commands, std::string& help_hint) {
  if (words.empty()) {
    std::fputs(overview(commands).c_str(), stderr);
    return exit_usage;
  }
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  const std::string name = words.front();
  if (name == worker_command) {
    serve_tuner(built_in_variants());
  } else if (name == preparer_command) {
    prepare_drop_ins();
  } else if (name == "--version") {
    fmt::print("tilefit {}\n", tilefit_version());
  } else if (name == "--help" || name == "-h" || name == "help") {
    fmt::print("{}", overview(commands));
  } else {
    const auto command = std::ranges::find(commands, name, &Command::name);
    require(command != commands.end(), "unknown command '{}'", name);
    help_hint = fmt::format("tilefit {} --help", name);
    const Arguments arguments(*command, {words.begin() + 1, words.end()});
    if (!arguments.has("help")) {
      warn_of_unusable_variables();
      return command->run(arguments);
    }
    fmt::print("{}", help_for(*command));
  }
  return exit_done;
}

}  // namespace

ExitStatus run_command_line(std::vector<std::string> words, const std::vector<Command>& commands) {
  undo_inherited_state();
  std::string help_hint = "tilefit --help";
  try {
    const ExitStatus status = run(std::move(words), commands, help_hint);
    if (std::fflush(stdout) != 0) fail(Fault::device, "cannot write the results: {}", system_error_text());
    return status;
  } catch (const Error& error) {
    const bool is_usage = error.fault() == Fault::invalid_argument;
    warn(is_usage ? fmt::format("{} (see '{}')", error.what(), help_hint) : error.what());
    return is_usage ? exit_usage : exit_failed;
  } catch (const std::exception& error) {
    warn(error.what());
    return exit_failed;
  }
}

}  // namespace tilefit
