// Runs a problem through the library's public calls, as an application on its own queue would.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <tilefit/tilefit.hpp>

#include "device/files.hpp"
#include "kernels/plan.hpp"

namespace tilefit {

inline tilefit_matrix public_matrix(const Matrix& matrix) {
  return tilefit_opencl_matrix(static_cast<_cl_mem*>(matrix.memory), matrix.offset, matrix.ld, matrix.stride);
}

// All throw tilefit::Exception.
class PublicCalls {
 public:
  // Warns if the database exists and cannot be read.
  PublicCalls(Queue& queue, const Path& database);

  // Adds the choice, its match and its reason to a result row.
  void prepare(const Problem& problem, nlohmann::ordered_json& row);

  void run(const Problem& p, const Operands& x);

  const Handle& handle() const { return handle_; }

 private:
  Handle handle_;
};

}  // namespace tilefit
