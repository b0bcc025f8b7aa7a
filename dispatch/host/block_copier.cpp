#include "dispatch/host/block_copier.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "dispatch/host/blocking.hpp"

namespace tilefit {
namespace {

constexpr Size chunk_bytes = Size{4} << 20;
// The bus is slow on shorter runs, and drivers refuse longer steps.
constexpr Size shortest_run = 512;
constexpr Size longest_step = (Size{1} << 31) - 1;

Size threads_for(Size bytes) {
  static const Size most = std::clamp<Size>(std::thread::hardware_concurrency() / 2, 1, 8);
  return std::min(most, ceil_div(bytes, chunk_bytes));
}

// Calls `copy(on_host, offset, bytes)` for each run of the part within that range of its packed bytes.
template <class Copy>
void for_each_run(const HostPart& host, Size begin, Size end, Copy copy) {
  const Layout& layout = host.layout;
  const Size column_bytes = layout.rows * host.element_bytes;
  for (Size line = begin / column_bytes; line * column_bytes < end; ++line) {
    const Size column = line % layout.columns;
    const Size top = line * column_bytes;
    const Size from = std::max(begin, top + (host.part == Uplo::lower ? column * host.element_bytes : 0));
    const Size to = std::min(end, top + (host.part == Uplo::upper ? (column + 1) * host.element_bytes : column_bytes));
    if (from < to)
      copy(host.first + layout.index(0, column, line / layout.columns) * host.element_bytes + (from - top),
           from - begin, to - from);
  }
}

}  // namespace

void BlockCopier::reserve(Size bytes) {
  if (!queue_) queue_ = device_.make_queue();
  while (std::ssize(staging_) < threads_for(bytes)) staging_.push_back(device_.allocate_pinned(chunk_bytes));
}

void BlockCopier::move(const HostPart& host, Memory memory) {
  const Layout& layout = host.layout;
  const Layout packed = on_device(layout);
  const Size bytes = packed.extent() * host.element_bytes;
  const Columns columns{layout.rows * host.element_bytes, layout.columns * packed.batch,
                        layout.ld * host.element_bytes};
  const bool is_even = host.part == Uplo::full && (packed.batch == 1 || layout.stride == layout.ld * layout.columns);
  if (is_even && layout.ld == layout.rows && (host.is_pinned || bytes <= chunk_bytes))
    return move_packed(host.first, memory, 0, bytes);
  if (is_even && host.is_pinned && columns.bytes >= shortest_run && columns.host_step <= longest_step) {
    if (direction_ == Direction::to_device) return queue_->write_columns(memory, host.first, columns);
    return queue_->read_columns(host.first, memory, columns);
  }

  std::atomic<Size> next = 0;
  const auto work = [&](std::byte* staging) {
    for (Size offset = 0; (offset = next.fetch_add(chunk_bytes)) < bytes;)
      move_staged(host, memory, offset, std::min(chunk_bytes, bytes - offset), staging);
  };
  // A helper that gets no thread finds nothing left to do.
  std::vector<std::future<void>> helpers;
  for (Size i = 1; i < threads_for(bytes); ++i)
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, work, staging_.at(i).get()));
  work(staging_.at(0).get());
  for (std::future<void>& helper : helpers) helper.get();
}

void BlockCopier::move_packed(std::byte* host, Memory memory, Size offset, Size bytes) {
  const std::scoped_lock lock(bus_);
  direction_ == Direction::to_device ? queue_->write(memory, offset, host, bytes)
                                     : queue_->read(host, memory, offset, bytes);
}

void BlockCopier::move_staged(const HostPart& host, Memory memory, Size offset, Size bytes, std::byte* staging) {
  if (direction_ == Direction::to_host) move_packed(staging, memory, offset, bytes);
  for_each_run(host, offset, offset + bytes, [&](std::byte* on_host, Size at, Size count) {
    direction_ == Direction::to_host ? std::memcpy(on_host, staging + at, count)
                                     : std::memcpy(staging + at, on_host, count);
  });
  if (direction_ == Direction::to_device) move_packed(staging, memory, offset, bytes);
}

}  // namespace tilefit
