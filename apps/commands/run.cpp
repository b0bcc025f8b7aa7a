// `run`: an unchanged program, with the drop-ins preloaded.
#include <dlfcn.h>
#include <tilefit/tilefit.h>

#include <csignal>

#include "apps/commands/commands.hpp"
#include "apps/output/text_output.hpp"
#include "apps/run/foreground.hpp"
#include "base/text.hpp"
#include "dispatch/api/recorder.hpp"
#include "dispatch/offload/tally.hpp"
#include "dispatch/preload/offer.hpp"
#include "tuner/worker/process.hpp"

namespace tilefit {
namespace {

void set_variable(const char* name, const std::string& value) { ::setenv(name, value.c_str(), 1); }

std::string joined_paths(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ':' + second;
}

// The drop-ins lie beside libtilefit. LD_PRELOAD ends a path at a space, and LD_LIBRARY_PATH does not.
void preload_drop_ins() {
  Dl_info library{};
  ::dladdr(tilefit_version(), &library);
  const Path folder = std::filesystem::canonical(library.dli_fname).parent_path();
  if (folder.string().find_first_of(":;") != std::string::npos)
    fail(Fault::unsupported, "the dynamic loader cannot preload from {}; install tilefit in a folder without : or ;",
         folder.string());
  const bool has_space = contains(folder.string(), " ");
  if (has_space) set_variable("LD_LIBRARY_PATH", joined_paths(environment("LD_LIBRARY_PATH"), folder));
  std::string libraries;
  for (const std::string_view name : split(TILEFIT_DROP_INS, ':')) {
    if (!std::filesystem::exists(folder / name)) fail(Fault::unsupported, "{} is missing", (folder / name).string());
    libraries = joined_paths(libraries, has_space ? Path(name) : folder / name);
  }
  set_variable("LD_PRELOAD", joined_paths(libraries, environment("LD_PRELOAD")));
}

// The program may change its folder.
void record_into(const Path& file) {
  if (file.empty()) return;
  Recorder recorder(file);
  require(static_cast<bool>(recorder), "{}", recorder.status());
  set_variable("TILEFIT_RECORD", std::filesystem::absolute(file));
}

void tell_summary(const Path& tally) {
  const std::map<Tally::Key, Size> counts = Tally::read(tally);
  std::array<Size, 2> sums{};
  for (const auto& [key, calls] : counts) sums[key[2].empty() ? 0 : 1] += calls;
  warn(fmt::format("calls taken: {}; passed on: {}", sums[0], sums[1]));
  for (const auto& [key, calls] : counts) {
    const auto& [library, routine, reason] = key;
    tell(fmt::format("{:>9}  {:<9}{:<11}{}", calls, library, routine,
                     reason.empty() ? "taken" : "passed on: " + reason));
  }
}

ExitStatus run(const Arguments& arguments) {
  const std::vector<std::string> command = arguments.all("COMMAND...");
  const std::string mode = environment("TILEFIT_OFFLOAD");
  require(mode.empty() || mode == "auto" || mode == "always" || mode == "never",
          "TILEFIT_OFFLOAD is '{}'; give auto, always or never", printable(mode));
  record_into(arguments.text("record").value_or(environment("TILEFIT_RECORD")));
  // In a process of its own, so that this one holds no device while the program runs.
  if (mode != "never") {
    const int status = run_in_foreground({own_program(), preparer_command});
    if (status == exit_interrupted || status == 128 + SIGTERM) return static_cast<ExitStatus>(status);
  }
  preload_drop_ins();
  try {
    if (!arguments.has("summary")) become(command);
    const TemporaryFolder folder;
    set_variable(preload::tally_variable, folder.path() / "tally");
    const int status = run_in_foreground(command);
    tell_summary(folder.path() / "tally");
    return static_cast<ExitStatus>(status);
  } catch (const CannotStart& error) {
    warn(error.what());
    return static_cast<ExitStatus>(error.code() == std::errc::no_such_file_or_directory ? 127 : 126);  // As in a shell.
  }
}

}  // namespace

Command run_command() {
  return {"run",
          "Runs an unchanged program on tilefit's kernels, where they are faster\n"
          "It stands in for BLAS, LAPACK, cuBLAS and cuSOLVER, and ends with the program's exit status.\n"
          "With a cold cache it first compiles the kernels. Put -- before the command.",
          "tilefit run --record calls.csv -- python train.py",
          {{"record", "FILE", "Add the program's calls to this workload file, also those that are passed on"},
           {"summary", "", "At the end, say which calls were taken, which were passed on, and why"}},
          run,
          "COMMAND..."};
}

}  // namespace tilefit
