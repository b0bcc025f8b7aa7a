#include "apps/commands/commands.hpp"
#include "apps/input/shared_options.hpp"
#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "apps/public_calls.hpp"
#include "device/backends.hpp"
#include "device/error.hpp"
#include "device/text.hpp"
#include "kernels/layout.hpp"

namespace tilefit {
namespace {

void print_row(const Problem& problem, const Json& row) {
  const auto text = [&](const char* key) { return printable(row[key].get<std::string>()); };
  fmt::print("{} {}\n  kernel    {} {}\n", text("device"), describe(problem), text("kernel"),
             config_words(row["config"]));
  for (const auto& [role, child] : row["children"].items()) {
    fmt::print("  {:<9} {} {}\n", printable(role), child["kernel"].get<std::string>(), config_words(child["config"]));
  }
  fmt::print("  origin    {}, match {}\n  why       {}\n  database  {}\n", text("origin"), text("match"),
             text("reason"), text("database"));
}

ExitStatus run(const Arguments& arguments) {
  const ProblemSelection problems(arguments);
  const Kernels kernels = selected_kernels(arguments);
  ExitStatus status = exit_done;
  Json rows = Json::array();
  for (const DeviceInfo& info : selected_devices(arguments)) {
    const std::unique_ptr<Device> device = open_device(info.id);
    const std::unique_ptr<Queue> queue = device->make_queue();
    PublicCalls calls(info, *queue, database_path(arguments), kernels);
    for (const auto& [problem, count] : problems.workload_for(info, stored_ceilings(arguments, info))) {
      Json row = problem_row(info.id, info.name, problem);
      try {
        require(operand_bytes(problem) <= static_cast<double>(info.memory_bytes),
                "its operands exceed the device's memory");
        calls.prepare(problem, row);
      } catch (const std::runtime_error& error) {
        warn(fmt::format("{} {}: {}", info.id, describe(problem), error.what()));
        status = exit_failed;
        continue;
      }
      row["database"] = calls.handle().query(TILEFIT_QUERY_DATABASE);
      if (!arguments.has("json")) print_row(problem, row);
      rows.push_back(std::move(row));
    }
  }
  if (arguments.has("json")) print_json({{"results", rows}});
  return status;
}

}  // namespace

Command explain_command() {
  return {"explain",
          "Says what the library would run for a problem, and why\n"
          "It asks the library itself, so it compiles and checks the kernel as a first call would.",
          "tilefit explain --shape 3000x200x1000 --trans TN", problem_options(), run};
}

}  // namespace tilefit
