// Tells later processes that this one crashed or hung in a piece of work, and not that it was merely stopped.
#pragma once

#include <atomic>
#include <chrono>
#include <string>
#include <thread>

#include "base/files.hpp"

namespace tilefit {

// Makes an empty file if the process crashes while this lives, or once `patience` has run out. If the process gets to
// its end after all, the file is removed. A crash then goes on to the application's own handler.
class CrashNote {
 public:
  CrashNote(const Path& file, std::chrono::seconds patience);
  CrashNote(const CrashNote&) = delete;
  CrashNote& operator=(const CrashNote&) = delete;
  ~CrashNote();

 private:
  std::string file_;
  std::atomic<const char*>* slot_ = nullptr;  // Where the handler finds the file; null if too many are watched.
  std::jthread timer_;
};

}  // namespace tilefit
