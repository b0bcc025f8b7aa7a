// How a test steps aside. CTest reports it as skipped, unless it has also failed.
#pragma once

#include <doctest/doctest.h>

#include "base/files.hpp"

namespace tilefit::test {

// TILEFIT_TEST_FULL=1 asks for more configs and for exhaustive sweeps.
inline bool is_full_run() { return environment("TILEFIT_TEST_FULL") == "1"; }

// The exit status of a run that skipped, and did not fail.
constexpr int skipped_status = 77;

inline bool& has_skipped() {
  static bool flag = false;
  return flag;
}

inline void say_skipped(const std::string& reason) {
  has_skipped() = true;
  MESSAGE("skipped: ", reason);
}

#define SKIP_UNLESS(condition, reason) \
  if (!(condition)) return say_skipped(reason)

#define ONLY_IN_THE_FULL_RUN() SKIP_UNLESS(is_full_run(), "it belongs to the full run")

}  // namespace tilefit::test
