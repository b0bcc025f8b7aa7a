// What an application may set before it makes a handle, and what the environment fills in.
#pragma once

#include <tilefit/tilefit.h>

#include <optional>

#include "dispatch/dispatcher.hpp"

struct tilefit_options_s {
  std::optional<tilefit::Path> database;
  std::optional<tilefit::Path> site_database;
  std::optional<tilefit::Path> cache;
  tilefit_log_callback log = nullptr;
  void* log_data = nullptr;
  bool ignore_environment = false;
  std::optional<tilefit::Size> workspace_limit;
  tilefit::Memory workspace = nullptr;
  const tilefit::Registry* registry = &tilefit::built_in_variants();  // No public call sets it.

  // Empty if the environment is ignored.
  std::string variable(const char* name) const;

  // Reads the databases.
  tilefit::Dispatcher::Settings dispatcher_settings() const;
};
