#include "dispatch/api/options.hpp"

#include <cstdio>

#include "base/text.hpp"
#include "db/builtin.hpp"
#include "dispatch/api/call.hpp"

using tilefit::Path;

std::string tilefit_options_s::variable(const char* name) const {
  return ignore_environment ? std::string() : tilefit::environment(name);
}

tilefit::Treatment tilefit_options_s::device_treatment() const {
  return treatment ? *treatment : tilefit::treatment_named(variable("TILEFIT_PORTABLE"));
}

tilefit::Compiling tilefit_options_s::allowed_compiling() const {
  if (compiling) return *compiling;
  const std::string wanted = variable("TILEFIT_COMPILE");
  tilefit::require(wanted.empty() || wanted == "never" || wanted == "as_needed",
                   "TILEFIT_COMPILE is '{}'; give never or as_needed", tilefit::printable(wanted));
  return wanted == "never" ? tilefit::Compiling::forbidden : tilefit::Compiling::as_needed;
}

tilefit::Kernels tilefit_options_s::allowed_kernels() const {
  using tilefit::Kernels;
  if (workspace_limit || memory_limit || allowed_compiling() == tilefit::Compiling::forbidden) return Kernels::own;
  if (kernels) return *kernels;
  const std::string wanted = variable("TILEFIT_KERNELS");
  tilefit::require(wanted.empty() || wanted == "own" || wanted == "any", "TILEFIT_KERNELS is '{}'; give own or any",
                   tilefit::printable(wanted));
  return wanted == "own" ? Kernels::own : Kernels::any;
}

void tilefit_options_s::require_workspace_in(tilefit_location location) const {
  tilefit::require(workspace.memory == nullptr || workspace.location == location,
                   "create: the workspace is in {} memory, and this handle works on {} memory",
                   tilefit::name_of(workspace.location), tilefit::name_of(location));
}

tilefit_options_s tilefit_options_s::within(tilefit::Size workspace_bytes) const {
  tilefit_options_s limited = *this;
  limited.workspace_limit = std::min(workspace_bytes, workspace_limit.value_or(workspace_bytes));
  return limited;
}

tilefit_options_s tilefit_options_s::capped_for(const tilefit::DeviceInfo& device, tilefit_location location) const {
  if (!memory_limit) return *this;
  const tilefit::Size share = location == TILEFIT_HOST_MEMORY ? *memory_limit / 8 : *memory_limit;
  return within(std::min(share, workspace_limit.value_or(tilefit::default_workspace_limit(device))));
}

tilefit::Dispatcher::Settings tilefit_options_s::dispatcher_settings(const tilefit::DeviceInfo& device) const {
  const bool wants_builtin = builtin ? *builtin : tilefit::wants_builtin(variable("TILEFIT_BUILTIN"));
  const Path site = site_database.value_or(variable("TILEFIT_SITE_DB"));
  tilefit::Dispatcher::Settings settings{
      .catalog = tilefit::load_catalog(
          {database.value_or(ignore_environment ? Path() : tilefit::default_database_path()), site},
          wants_builtin && tilefit::db::has_built_in_for(device.hardware.architecture)),
      .cache = cache.value_or(ignore_environment ? Path() : tilefit::default_cache_path()),
      .workspace_limit = workspace_limit,
      .registry = registry,
      .compiling = allowed_compiling()};
  if (log != nullptr) {
    settings.warn = [callback = log, data = log_data](const std::string& line) { callback(data, line.c_str()); };
  } else {
    settings.warn = [](const std::string& line) { std::fputs((line + '\n').c_str(), stderr); };
  }
  if (log != nullptr || tilefit::wants_log(variable("TILEFIT_LOG"))) settings.log = settings.warn;
  if (const auto fault = settings.catalog.faults.find(site); settings.log && fault != settings.catalog.faults.end())
    settings.log("tilefit: " + tilefit::unusable_site_text(site, fault->second));
  return settings;
}
