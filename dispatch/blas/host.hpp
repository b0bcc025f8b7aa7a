// The BLAS and LAPACK that the program would have used without us.
#pragma once

#include <string>
#include <string_view>

namespace tilefit::blas {

// Null if the host has no such routine.
void* find_on_host(const std::string& symbol) noexcept;

// Calls the program's xerbla_, else the host's. `position` counts from 1.
void report_argument(std::string_view routine, int position) noexcept;

// The host's routines call ours in turn. While one of these lives, the thread's calls go straight back.
class WithinHost {
 public:
  WithinHost() { ++depth(); }
  WithinHost(const WithinHost&) = delete;
  WithinHost& operator=(const WithinHost&) = delete;
  ~WithinHost() { --depth(); }

  static bool is_active() { return depth() > 0; }

 private:
  static int& depth() {
    thread_local constinit int count = 0;
    return count;
  }
};

}  // namespace tilefit::blas
