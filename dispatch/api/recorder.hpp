// Adds an application's problems, with their counts, to a workload file that other processes may be adding to as well.
#pragma once

#include <memory>
#include <string>

#include "base/files.hpp"
#include "kernels/core/problem.hpp"

namespace tilefit {

// A problem's row is appended at its first call. Its count is rewritten in place each time that it has grown by an
// eighth, when the recorder is destroyed, and when the process exits; so a killed process loses little.
class Recorder {
 public:
  // An empty path records nothing. A file that cannot be used never fails a call: `status` says why.
  explicit Recorder(const Path& path);

  // Why a recorder could not use the file; empty if it could. It makes no file.
  static std::string fault_of(const Path& path);

  explicit operator bool() const { return log_ != nullptr; }

  void count(const Problem& problem) {
    if (log_) add(problem);
  }

  const std::string& status();

  class Log;

 private:
  void add(const Problem& problem);

  std::shared_ptr<Log> log_;
  std::string status_;
  std::string failed_status_;
};

}  // namespace tilefit
