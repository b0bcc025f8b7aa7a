// Stored winners that were wrong, crashed or hung in a check. The cache remembers them, so that each does so once.
#pragma once

#include "base/process/crash_note.hpp"
#include "kernels/core/choice.hpp"

namespace tilefit {

// Of one choice, on one device under one driver, for the problems that share a check.
class Ban {
 public:
  // Without a cache that can be written, it remembers nothing.
  Ban(const Path& cache, const Choice& choice, Setting setting);

  // Empty if there is none.
  std::string reason() const;
  void impose(const std::string& reason) const;
  // While the result lives, a crash or a hang imposes it. A process that is interrupted or killed does not.
  std::unique_ptr<CrashNote> impose_on_crash() const;

 private:
  Path file_;
};

// For all problems. The choice is then checked again before its next use.
void lift_bans(const Path& cache, const Choice& choice, const DeviceInfo& device);

}  // namespace tilefit
