// What an application may set before it makes a handle, and what the environment fills in.
#pragma once

#include <tilefit/tilefit.h>

#include <optional>

#include "device/portable.hpp"
#include "dispatch/select/dispatcher.hpp"

struct tilefit_options_s {
  std::optional<tilefit::Path> database;
  std::optional<tilefit::Path> site_database;
  std::optional<tilefit::Path> cache;
  tilefit_log_callback log = nullptr;
  void* log_data = nullptr;
  bool ignore_environment = false;
  std::optional<bool> builtin;
  std::optional<tilefit::Kernels> kernels;
  std::optional<tilefit::Compiling> compiling;
  std::optional<tilefit::Size> workspace_limit;
  std::optional<tilefit::Size> memory_limit;
  struct {
    tilefit_location location = TILEFIT_HOST_MEMORY;
    tilefit::Memory memory = nullptr;
    tilefit::Size bytes = 0;  // An OpenCL buffer knows its own.
  } workspace;
  bool uses_cuda_pool = false;
  // No public call sets these two.
  const tilefit::Registry* registry = &tilefit::built_in_variants();
  std::optional<tilefit::Treatment> treatment;

  // Empty if the environment is ignored.
  std::string variable(const char* name) const;

  tilefit::Treatment device_treatment() const;
  tilefit::Compiling allowed_compiling() const;
  // Libraries keep memory of their own, and may compile. So either limit rules them out, as does a ban on compiling.
  tilefit::Kernels allowed_kernels() const;
  // Throws if a workspace of another kind is set.
  void require_workspace_in(tilefit_location location) const;
  // With a workspace limit of at most this.
  tilefit_options_s within(tilefit::Size workspace_bytes) const;
  // With the workspace limit that the memory limit leaves.
  tilefit_options_s capped_for(const tilefit::DeviceInfo& device, tilefit_location location) const;
  // Reads the databases.
  tilefit::Dispatcher::Settings dispatcher_settings(const tilefit::DeviceInfo& device) const;
};
