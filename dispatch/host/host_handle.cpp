#include "dispatch/host/host_handle.hpp"

#include <bit>
#include <numeric>

#include "base/error.hpp"
#include "device/backends.hpp"
#include "device/forks.hpp"
#include "dispatch/api/overlap.hpp"
#include "dispatch/host/in_place.hpp"
#include "dispatch/host/transfer_pipeline.hpp"

namespace tilefit {
namespace {

// The driver and the display need some too.
Size usable_memory(const DeviceInfo& device) { return device.memory_bytes / 10 * 9; }

// A device that cannot give this much has no room for useful blocks.
constexpr Size least_retried_room = Size{1} << 20;

}  // namespace

HostHandle::HostHandle(std::unique_ptr<ProgrammableDevice> opened, const tilefit_options_s& options)
    : tilefit_handle_s(std::move(opened), options, TILEFIT_HOST_MEMORY),
      queue_(device().make_queue()),
      shares_memory_(device().shares_host_memory()),
      has_limit_(options.memory_limit.has_value()),
      room_(std::min(usable_memory(device_info()), options.memory_limit.value_or(device_info().memory_bytes))),
      tuned_(dispatcher().catalog().ceilings_of(device_info())),
      uploads_(device(), BlockCopier::Direction::to_device),
      downloads_(device(), BlockCopier::Direction::to_host) {
  room_ -= std::min(dispatcher().workspace_limit(), room_ / 2);
}

void HostHandle::arrange(Call& call) {
  blocking_.reset();
  plans_.clear();
  if (shares_memory_ && !overwrites_an_input(call)) {
    if (const std::optional<Call> in_place = from_page_starts(call, device_info().max_allocation)) {
      call = *in_place;
      call.problem.align = call.align();
      select(call.problem, call.counts_in_32_bits());
      return;
    }
  }
  call.problem.align = packed_align(call.problem);
  // Other programs may hold a part of the device's memory, and only an allocation tells.
  for (Size room = room_;;) {
    blocking_ = blocking_for(call, {tuned_.block_edge(call.problem.type), room, device_info().max_allocation});
    try {
      return arrange_blocks(call, room);
    } catch (const Error& error) {
      room =
          std::inner_product(blocking_->slots.begin(), blocking_->slots.end(), blocking_->slot_bytes.begin(), Size{0}) /
          2;
      slots_ = {};
      if (error.fault() != Fault::out_of_memory || room < least_retried_room) throw;
    }
  }
}

// A kernel's first check has operands of its own, which must not come on top of the slots.
void HostHandle::before_setup() {
  if (has_limit_) slots_ = {};
}

// A block is whole or a rest along each side. The whole one is selected last, as queries describe the latest.
void HostHandle::arrange_blocks(const Call& call, Size room) {
  const Blocking& b = *blocking_;
  const BlockIndex last{b.m.count() - 1, b.n.count() - 1, b.k.count() - 1, b.batch.count() - 1};
  for (int rests = b.is_whole() ? 0 : 15; rests >= 0; --rests) {
    BlockIndex index{};
    for (size_t side = 0; side < index.size(); ++side) index[side] = (rests >> side & 1) * last[side];
    const Problem problem = b.problem_at(call, index);
    plans_[problem] = select(problem, std::ranges::max(b.slot_bytes) / bytes_of(problem.type) < Size{1} << 30);
  }
  allocate_slots(room);
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (call.operands[i].is_read) uploads_.reserve(b.slot_bytes[i]);
    if (call.operands[i].is_written) downloads_.reserve(b.slot_bytes[i]);
  }
}

// Slots stay for later calls, while they fit beside this one's.
void HostHandle::allocate_slots(Size room) {
  const Blocking& b = *blocking_;
  Size bytes = operand_bytes_held();
  for (size_t i = 0; i < slots_.size(); ++i) {
    for (Size slot = 0; slot < b.slots[i]; ++slot)
      bytes += std::max<Size>(0, b.slot_bytes[i] - (slot < std::ssize(slots_[i]) ? slots_[i][slot].bytes() : 0));
  }
  if (bytes > room) slots_ = {};
  for (size_t i = 0; i < slots_.size(); ++i) {
    slots_[i].resize(std::max(std::ssize(slots_[i]), b.slots[i]));
    for (GrowingBuffer& slot : std::span(slots_[i]).first(b.slots[i])) {
      if (slot.bytes() >= b.slot_bytes[i]) continue;
      queue_->fill(slot.at_least(b.slot_bytes[i], device()), 0, 1);  // OpenCL allocates at the first use.
      queue_->finish();
    }
  }
}

Size HostHandle::operand_bytes_held() const {
  Size bytes = 0;
  for (const std::vector<GrowingBuffer>& slots : slots_) {
    for (const GrowingBuffer& slot : slots) bytes += slot.bytes();
  }
  return bytes;
}

void HostHandle::execute(const Call& call, const Plan* plan, const Destination& to) {
  refuse_events(to.events);
  if (plan == nullptr) return;
  blocking_ ? run_blocks(call, to.workspace) : run_in_place(call, *plan, to.workspace, device(), *queue_);
}

void HostHandle::run_blocks(const Call& call, Memory workspace) {
  BySlot<bool> pinned{};
  for (size_t i = 0; i < pinned.size(); ++i) pinned[i] = call.operands[i].is_used() && is_pinned(call.operands[i]);
  const auto on_host = [&](const Step& step, size_t i, Uplo part) {
    const CallOperand& operand = call.operands[i];
    const auto [first, layout] = blocking_->part_at(call, i, step.index);
    return HostPart{std::bit_cast<std::byte*>(operand.address()) + first * operand.element_bytes, layout,
                    operand.element_bytes, part, pinned[i]};
  };
  const auto in_slot = [&](const Step& step, size_t i) {
    if (!call.operands[i].is_used()) return Matrix{};
    const Layout packed = on_device(blocking_->part_at(call, i, step.index).second);
    return Matrix{slots_[i][step.uses[i].slot].buffer().get(), 0, packed.ld, packed.stride};
  };
  const auto work = [&](const Step& step) {
    Operands x{.alpha = call.alpha, .beta = step.index[2] == 0 ? call.beta : 1, .workspace = workspace};
    for (size_t i = 0; i < slot_count; ++i) x[i] = in_slot(step, i);
    plans_.at(blocking_->problem_at(call, step.index))->enqueue(*queue_, x);
    queue_->finish();
  };
  run_transfer_pipeline(
      call, *blocking_,
      {[&](const Step& step, size_t i) { uploads_.move(on_host(step, i, Uplo::full), in_slot(step, i).memory); }, work,
       [&](const Step& step, size_t i) {
         downloads_.move(on_host(step, i, call.operands[i].part), in_slot(step, i).memory);
       }});
}

void* HostHandle::allocate_pinned(Size bytes) {
  require_drivers();
  const std::shared_ptr<std::byte> memory = device().allocate_pinned(bytes);
  const std::scoped_lock lock(pinned_mutex_);
  pinned_[std::bit_cast<Size>(memory.get())] = {memory, bytes};
  return memory.get();
}

void HostHandle::free_pinned(void* memory) {
  require_drivers();
  const std::scoped_lock lock(pinned_mutex_);
  if (pinned_.erase(std::bit_cast<Size>(memory)) == 0) tilefit_handle_s::free_pinned(memory);
}

bool HostHandle::is_pinned(const CallOperand& operand) {
  const Size bytes = operand.layout.extent() * operand.element_bytes;
  const std::scoped_lock lock(pinned_mutex_);
  if (auto holder = pinned_.upper_bound(operand.address()); holder != pinned_.begin()) {
    --holder;
    if (operand.address() + bytes <= holder->first + holder->second.second) return true;
  }
  return device().is_pinned(std::bit_cast<const std::byte*>(operand.address()), bytes);
}

std::unique_ptr<HostHandle> make_host_handle(const std::string& selector, const tilefit_options_s& options) {
  options.require_workspace_in(TILEFIT_HOST_MEMORY);
  return std::make_unique<HostHandle>(
      open_device(selector.empty() ? options.variable("TILEFIT_DEVICE") : selector, options.device_treatment()),
      options);
}

}  // namespace tilefit
