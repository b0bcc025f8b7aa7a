#include "apps/commands/commands.hpp"
#include "apps/input/shared_options.hpp"
#include "apps/output/json_output.hpp"
#include "apps/report/page.hpp"
#include "base/text.hpp"
#include "db/connection.hpp"

namespace tilefit {
namespace {

ExitStatus run(const Arguments& arguments) {
  const Path file = arguments.text("FILE").value();
  const Path database = database_path(arguments);
  const std::string name = printable(file.string());
  const std::string source = printable(database.string());
  const std::string ending = lower_case(file.extension().string());
  require(ending == ".html" || ending == ".svg", "{} ends in neither .html nor .svg", name);
  require(!is_same_file(file, database), "{} is the database that is being read; name another file", name);

  std::vector<report::DeviceFindings> devices;
  try {
    const StoredDeviceFilter filter(arguments.all("device"));
    devices = report::read_findings(database, std::cref(filter));
    if (!devices.empty()) filter.warn_of_idle_selectors();
  } catch (const db::Error& error) {
    fail(Fault::device, "cannot read the database {}: {}; `tilefit tune` makes one", source, printable(error.what()));
  }
  if (devices.empty())
    fail(Fault::device, "{} has no results{}; run `tilefit tune` and `tilefit bench` first", source,
         arguments.has("device") ? " for that --device" : "");
  if (ending == ".html")
    report::add_portfolios(devices,
                           load_catalog(database_paths(arguments), wants_builtin(environment("TILEFIT_BUILTIN"))));
  const report::Markup content = ending == ".html" ? report::page_of(devices) : report::headline_chart(devices, true);
  if (content.empty())
    fail(Fault::device, "{} has no comparison with another library; run `tilefit bench` first", source);
  if (!save_file(file, content.source())) fail(Fault::device, "cannot write {}: {}", name, system_error_text());

  if (arguments.has("json")) {
    print_json({{"file", file.string()}, {"devices", devices.size()}});
  } else {
    fmt::print("Wrote {}, about {} {}.\n", name, devices.size(), devices.size() == 1 ? "device" : "devices");
  }
  return exit_done;
}

}  // namespace

Command report_command() {
  return {"report",
          "Writes one page of charts about the database's devices\n"
          "FILE ends in .html, or in .svg for the comparison with other libraries alone. It needs no network.",
          "tilefit report tuning.html",
          shared_options(),
          run,
          "FILE"};
}

}  // namespace tilefit
