// What a known-answer check found, kept in the cache so that each check runs once.
#pragma once

#include <string>

#include "device/binary_cache.hpp"

namespace tilefit {

// Holds a lock while it lives. So a mark of `started` that can be read was left by a process that died in the check.
class VerdictFile {
 public:
  enum class State : char { unknown = '?', started = 's', passed = 'p', failed = 'f' };

  // Without a cache that can be written, it remembers nothing.
  VerdictFile(const BinaryCache& cache, const std::string& key);

  State state() const { return state_; }
  void mark(State state);

 private:
  File file_;
  State state_ = State::unknown;
};

}  // namespace tilefit
