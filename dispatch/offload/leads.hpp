// Where tilefit's kernels are expected to be faster than the routines of cuBLAS and cuSOLVER on one card.
#pragma once

#include <unordered_map>

#include "base/files.hpp"
#include "dispatch/api/call.hpp"

namespace tilefit {

// A comparison that `bench` or `tune` has stored for the very problem decides. Otherwise the ranges do that were
// measured on the card's architecture, if there are any.
class Leads {
 public:
  // A database that cannot be read has no comparisons.
  Leads(DeviceInfo device, const std::vector<Path>& databases, bool with_builtin);

  bool is_ahead(const Problem& problem, Batching batching) const;
  // Problems whose kernels serve most calls that are ahead: the compared ones, and a ladder through the ranges.
  std::vector<Problem> typical_problems() const;

 private:
  struct Tuned {
    Path database;
    double seconds;
  };

  // The library's time over ours; 0 if nothing is known.
  double lead_of(const Problem& problem) const;
  double lead_in_trials(const Problem& problem, const Tuned& tuned) const;

  DeviceInfo device_;
  bool has_ranges_;
  std::unordered_map<Problem, double, ProblemHash> benchmarked_;
  std::unordered_map<Problem, Tuned, ProblemHash> tuned_;
};

// The workload file in which the drop-in lists the problems that it passed on for want of a compiled kernel.
Path unprepared_list(const Path& cache, const DeviceInfo& device);

}  // namespace tilefit
