// `explain`, and `prepare`, which makes the same calls for the sake of what they leave in the cache.
#include "apps/commands/commands.hpp"
#include "apps/input/problem_selection.hpp"
#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "apps/public_calls.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "device/backends.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/core/portfolio.hpp"
#include "tuner/portfolio/prepare.hpp"

namespace tilefit {
namespace {

void print_row(const Problem& problem, const Json& row) {
  const auto text = [&](const char* key) { return row[key].get<std::string>(); };
  const auto kernel_of = [](const Json& choice) {
    return choice["kernel"].get<std::string>() + " " + config_words(choice["config"]);
  };
  print_paragraph(text("device") + " " + describe(problem));
  print_field("kernel", kernel_of(row));
  for (const auto& [role, child] : row["children"].items()) print_field(role, kernel_of(child));
  if (!row["predicted_seconds"].is_null()) print_field("predicted", format_seconds(row["predicted_seconds"]));
  for (const Json& other : row["runners_up"])
    print_field("or", format_seconds(other["predicted_seconds"]) + ": " + kernel_of(other));
  print_field("origin", text("origin") + ", match " + text("match"));
  print_field("why", text("reason"));
  print_field("database", text("database"));
}

void print_prepared(const Problem& problem, const Json& row) {
  fmt::print("{} {}: {}, {}\n", row["device"].get<std::string>(), describe(problem), row["kernel"].get<std::string>(),
             row["origin"].get<std::string>());
}

// False if a kernel is not ready.
bool prepare_families(const Arguments& arguments, const DeviceInfo& info, const std::vector<Problem>& families,
                      Json& rows) {
  if (families.empty()) return true;
  const Catalog catalog = load_catalog(database_paths(arguments), wants_builtin(environment("TILEFIT_BUILTIN")));
  bool is_ready = true;
  prepare_portfolios(info, catalog, families, {.cache = default_cache_path(), .worker = own_workers(), .warn = warn},
                     [&](const PreparedFamily& prepared) {
                       const std::string name = fmt::format("{} {}", info.id, describe_family(prepared.family));
                       is_ready = is_ready && prepared.failure.empty();
                       if (!prepared.failure.empty()) return warn(fmt::format("{}: {}", name, prepared.failure));
                       rows.emplace_back(family_row(info.id, info.name, prepared.family))
                           .update({{"origin", name_of(prepared.origin)}, {"members", prepared.members}});
                       if (!arguments.has("json"))
                         fmt::print("{}: a portfolio of {}, {}\n", name, prepared.members, name_of(prepared.origin));
                     });
  return is_ready;
}

ExitStatus prepare_each(const Arguments& arguments, void (*print)(const Problem&, const Json&), bool needs_cache) {
  const ProblemSelection problems(arguments, needs_cache ? ProblemSelection::Attributes::also_of_families
                                                         : ProblemSelection::Attributes::of_shapes);
  const Kernels kernels = kernels_of_application(arguments);
  ExitStatus status = exit_done;
  Json rows = Json::array();
  Json portfolios = Json::array();
  for (const DeviceInfo& info : selected_devices(arguments)) {
    if (needs_cache && !prepare_families(arguments, info, problems.families_for(info), portfolios))
      status = exit_failed;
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
      if (!arguments.has("json")) print(problem, row);
      rows.push_back(std::move(row));
    }
    if (const std::string failure = calls.handle().query(TILEFIT_QUERY_CACHE); needs_cache && !failure.empty()) {
      warn(fmt::format("{} is not prepared: {}", info.id, failure));
      status = exit_failed;
    }
  }
  Json output{{"results", rows}};
  if (needs_cache) output["portfolios"] = portfolios;
  if (arguments.has("json")) print_json(output);
  return status;
}

ExitStatus explain(const Arguments& arguments) { return prepare_each(arguments, print_row, false); }

ExitStatus prepare(const Arguments& arguments) {
  const Path cache = default_cache_path();
  if (!BinaryCache(cache).writable())
    fail(Fault::device, "cannot write the cache '{}'; name another with TILEFIT_CACHE", printable(cache.string()));
  return prepare_each(arguments, print_prepared, true);
}

}  // namespace

Command explain_command() {
  return {"explain",
          "Says what the library would run for a problem, and why\n"
          "It asks the library itself, so it compiles and checks the kernel as a first call would.",
          "tilefit explain --shape 3000x200x1000 --trans TN", problem_options(), explain};
}

Command prepare_command() {
  return {"prepare",
          "Compiles and checks kernels into the cache, ahead of use\n"
          "Without --shape or --workload, it takes the portfolios, and the problems that `bench` runs by default.\n"
          "With --bias, --activation, --scales or --out_type, it then takes the portfolios with those alone.\n"
          "An application that has this cache, even read-only, compiles nothing for those problems.",
          "tilefit prepare --workload calls.csv", problem_options(), prepare};
}

}  // namespace tilefit
