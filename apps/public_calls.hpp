// Runs a problem through the library's public calls, as an application on its own queue would.
#pragma once

#include <tilefit/tilefit.hpp>

#include "apps/output/json_output.hpp"
#include "device/files.hpp"

namespace tilefit {

// All throw tilefit::Exception.
class PublicCalls {
 public:
  // Warns if the database exists and cannot be read.
  PublicCalls(Queue& queue, const Path& database);

  // Adds the choice, its match and its reason to a result row.
  void prepare(const Problem& problem, Json& row);

  void run(const Problem& problem, const Operands& operands);

  const Handle& handle() const { return handle_; }

 private:
  Handle handle_;
};

}  // namespace tilefit
