// Runs a problem through the library's plans, as an application on its own queue would.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <tilefit/tilefit.hpp>

#include "base/files.hpp"
#include "kernels/registry.hpp"

namespace tilefit {

// These three are the application's view of a device's own memory and queue.
tilefit_location location_of(const DeviceInfo& device);
Handle handle_on(const DeviceInfo& device, void* native_queue, const Options& options);
inline tilefit_matrix public_matrix(tilefit_location location, const Matrix& matrix) {
  return {location, matrix.memory, matrix.offset, matrix.ld, matrix.stride};
}

// For operands that lie as layouts_for has them.
Descriptor descriptor_of(const Problem& p);
void execute(const ExecutionPlan& plan, const Problem& p, const Operands& x, const tilefit_launch* launch = nullptr);

// All throw tilefit::Exception.
class PublicCalls {
 public:
  // Warns if the database exists and cannot be read.
  PublicCalls(const DeviceInfo& device, Queue& queue, const Path& database, Kernels kernels);
  // With no winners at all, so that defaults run.
  PublicCalls(const DeviceInfo& device, Queue& queue);

  // Adds the choice, its match and its reason to a result row.
  void prepare(const Problem& problem, nlohmann::ordered_json& row);

  // The problem that was prepared last.
  void run(const Problem& p, const Operands& x) const;

  const Handle& handle() const { return handle_; }

 private:
  Handle handle_;
  std::optional<ExecutionPlan> plan_;
};

}  // namespace tilefit
