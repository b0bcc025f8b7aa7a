// Asks whether the process can still have what a driver is about to take. Drivers abort where they cannot.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/files.hpp"

namespace tilefit {

struct Needs {
  std::int64_t memory_bytes = 0;
  int threads = 0;  // Or processes.
  int descriptors = 0;
  std::int64_t file_bytes = 0;
  Path folder;  // Where that file goes. It need not exist yet.
};

// Throws Fault::out_of_memory or Fault::device, with `purpose` and the limit that stands in its way.
void require_resources(const Needs& needs, std::string_view purpose);

bool is_on_path(std::string_view program);

}  // namespace tilefit
