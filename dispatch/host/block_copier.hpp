// Moves parts of matrices one way between the host's layout and a packed copy on the device.
#pragma once

#include <mutex>
#include <vector>

#include "kernels/core/layout.hpp"

namespace tilefit {

struct HostPart {
  std::byte* first;
  Layout layout;
  Size element_bytes;
  Uplo part;  // Nothing else is touched on the host: it may belong to another thread.
  bool is_pinned;
};

class BlockCopier {
 public:
  enum class Direction { to_device, to_host };

  BlockCopier(ProgrammableDevice& device, Direction direction) : device_(device), direction_(direction) {}

  // Allocates what a part of that size needs. It must come first.
  void reserve(Size bytes);
  // Returns when the part is there.
  void move(const HostPart& host, Memory memory);

 private:
  void move_packed(std::byte* host, Memory memory, Size offset, Size bytes);
  void move_staged(const HostPart& host, Memory memory, Size offset, Size bytes, std::byte* staging);

  ProgrammableDevice& device_;
  Direction direction_;
  std::unique_ptr<Queue> queue_;
  std::mutex bus_;
  std::vector<std::shared_ptr<std::byte>> staging_;  // One for each thread: a core copies far slower than the bus.
};

}  // namespace tilefit
