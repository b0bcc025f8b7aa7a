#include "dispatch/host/in_place.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "dispatch/api/handle.hpp"

namespace tilefit {

std::optional<Call> from_page_starts(Call call, Size largest_buffer) {
  std::vector<CallOperand*> by_address;
  for (CallOperand& operand : call.operands) {
    if (operand.is_used()) by_address.push_back(&operand);
  }
  std::ranges::sort(by_address, {}, [](const CallOperand* operand) { return operand->address(); });
  Size start = 0;
  Size end = 0;
  for (CallOperand* operand : by_address) {
    const Size address = operand->address();
    if (address >= end) start = address / page_bytes * page_bytes;
    end = std::max(end, round_up(address + operand->layout.extent() * operand->element_bytes, page_bytes));
    if (address % operand->element_bytes != 0 || end - start > largest_buffer) return std::nullopt;
    operand->given.memory = std::bit_cast<Memory>(start);
    operand->given.offset = (address - start) / operand->element_bytes;
  }
  return call;
}

void run_in_place(Call call, const Plan& plan, Memory workspace, ProgrammableDevice& device, Queue& queue) {
  struct Range {
    Size bytes = 0;
    bool is_written = false;
    Buffer buffer;
  };
  std::map<Memory, Range> ranges;
  for (const CallOperand& operand : call.operands) {
    if (!operand.is_used()) continue;
    Range& range = ranges[operand.given.memory];
    range.bytes = std::max(range.bytes, round_up(operand.bytes_needed(), page_bytes));
    range.is_written = range.is_written || operand.is_written;
  }
  for (auto& [first, range] : ranges)
    range.buffer = device.share(static_cast<std::byte*>(first), range.bytes, range.is_written);
  for (CallOperand& operand : call.operands) {
    if (operand.is_used()) operand.given.memory = ranges[operand.given.memory].buffer.get();
  }
  try {
    plan.enqueue(queue, call.in_place(workspace));
    for (const auto& [first, range] : ranges) {
      if (range.is_written) queue.hand_back(range.buffer.get(), range.bytes);
    }
    queue.finish();
  } catch (const std::exception& error) {
    try {
      queue.finish();  // What is enqueued must not write after the call has returned.
    } catch (const Error&) {
      // The first failure is the one to report.
    }
    throw ResultLost(error);
  }
}

}  // namespace tilefit
