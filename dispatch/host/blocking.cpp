#include "dispatch/host/blocking.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "dispatch/api/overlap.hpp"

namespace tilefit {
namespace {

// With more blocks along a side, the first one's wait is no longer what counts.
constexpr Size most_cuts = 8;
// Less than this is moved before a thread has started.
constexpr double least_step_bytes = 8 << 20;
// C's slots let the uploads run ahead of the work.
constexpr Size most_output_slots = 16;

// Into blocks of at most about this size, which are whole tiles where they can be.
Cut cut_into(Size whole, Size block) {
  if (block >= whole) return {whole, whole};
  const Size even = ceil_div(whole, ceil_div(whole, block));
  return {whole, std::min(whole, round_up(even, even > 512 ? 128 : even > 32 ? 8 : 1))};
}

double bytes_of_part(const Call& call, const Blocking& blocking, size_t operand) {
  const Layout packed = on_device(blocking.part_at(call, operand, {}).second);
  return static_cast<double>(packed.rows * packed.columns) * static_cast<double>(packed.batch) *
         call.operands[operand].element_bytes;
}

Size blocks_of(const Call& call, const Blocking& b, size_t operand) {
  if (!call.operands[operand].is_used()) return 0;
  const OperandShape shape = call.problem.op->shapes(call.problem)[operand];
  const Size in_matrix = b.along(shape.rows).first.count() * b.along(shape.columns).first.count();
  return in_matrix * (call.operands[operand].layout.stride == 0 ? 1 : b.batch.count());
}

double bytes_with(const Call& call, const Blocking& blocking, Size slots) {
  double sum = 0;
  for (size_t i = 0; i < call.operands.size(); ++i)
    sum += bytes_of_part(call, blocking, i) * static_cast<double>(std::min(slots, blocks_of(call, blocking, i)));
  return sum;
}

double largest_part(const Call& call, const Blocking& blocking) {
  double largest = 0;
  for (size_t i = 0; i < call.operands.size(); ++i) largest = std::max(largest, bytes_of_part(call, blocking, i));
  return largest;
}

void cut_for_overlap(const Call& call, Size edge, Blocking& b) {
  const Problem& p = call.problem;
  if (p.batch > 1) {
    const auto steps = static_cast<Size>(std::clamp<double>(bytes_with(call, b, 1) / least_step_bytes, 1, most_cuts));
    b.batch = cut_into(p.batch, ceil_div(p.batch, steps));
  } else if (p.op->cuts(p).m_and_n) {
    const auto cut = [](Size whole, Size least) {
      return cut_into(whole, std::max(least, ceil_div(whole, most_cuts)));
    };
    Blocking finer = b;
    finer.m = cut(p.m, edge);
    finer.n = cut(p.n, edge);
    if (finer.is_whole() && p.op->cuts(p).k) finer.k = cut(p.k, most_cuts * edge);
    if (bytes_with(call, finer, 1) >= least_step_bytes) b = finer;
  }
}

bool halve_a_side(const Problem& p, Blocking& b) {
  Cut* longest = &b.batch;
  if (b.batch.block == 1 && p.op->cuts(p).m_and_n) {
    longest = b.m.block >= b.n.block ? &b.m : &b.n;
    if (p.op->cuts(p).k && b.k.block > longest->block) longest = &b.k;
  }
  if (longest->block <= 1) return false;
  *longest = cut_into(longest->whole, ceil_div(longest->block, 2));
  return true;
}

// What is left keeps the blocks that later steps need again: rows of A's blocks first, then all of B.
void hand_out_slots(const Call& call, Size least, Size room, Blocking& b) {
  for (size_t i = 0; i < b.slots.size(); ++i) {
    b.slot_bytes[i] = static_cast<Size>(bytes_of_part(call, b, i));
    b.slots[i] = std::min(least, blocks_of(call, b, i));
    room -= b.slots[i] * b.slot_bytes[i];
  }
  const auto grow = [&](size_t i, Size wanted, Size multiple) {
    if (b.slots[i] == 0) return;
    const Size slots = std::min(wanted, b.slots[i] + room / b.slot_bytes[i]) / multiple * multiple;
    room -= std::max<Size>(0, slots - b.slots[i]) * b.slot_bytes[i];
    b.slots[i] = std::max(b.slots[i], slots);
  };
  if (b.n.count() > 1) grow(slot::a, b.m.count() * b.k.count(), b.k.count());
  if (b.m.count() > 1) grow(slot::b, b.k.count() * b.n.count(), b.k.count() * b.n.count());
  grow(slot::c, std::min(most_output_slots, blocks_of(call, b, slot::c)), 1);
}

}  // namespace

std::pair<Cut, Size> Blocking::along(Dimension dimension, const BlockIndex& index) const {
  if (dimension == Dimension::m) return {m, index[0]};
  if (dimension == Dimension::n) return {n, index[1]};
  return dimension == Dimension::k ? std::pair(k, index[2]) : std::pair(Cut{1, 1}, Size{0});
}

Problem Blocking::problem_at(const Call& call, const BlockIndex& index) const {
  Problem p = call.problem;
  p.m = m.size_of(index[0]);
  p.n = n.size_of(index[1]);
  p.k = k.size_of(index[2]);
  p.batch = batch.size_of(index[3]);
  p.align = packed_align(p);
  return index[2] == k.count() - 1 ? p : without_epilogue(p);
}

std::pair<Size, Layout> Blocking::part_at(const Call& call, size_t operand, const BlockIndex& index) const {
  Layout layout = call.operands[operand].layout;
  if (!call.operands[operand].is_used()) return {};
  layout.batch = std::min(layout.batch, batch.size_of(index[3]));
  const OperandShape shape = call.problem.op->shapes(call.problem)[operand];
  const auto [down, row] = along(shape.rows, index);
  const auto [across, column] = along(shape.columns, index);
  layout.rows = down.size_of(row);
  layout.columns = across.size_of(column);
  return {layout.index(row * down.block, column * across.block, index[3] * batch.block), layout};
}

Blocking blocking_for(const Call& call, const BlockLimits& limits) {
  const Problem& p = call.problem;
  Blocking b{{p.m, p.m}, {p.n, p.n}, {p.k, p.k}, {p.batch, p.batch}};
  const bool may_cut = !overwrites_an_input(call) && p.grouped == Dimension::none;
  if (may_cut) cut_for_overlap(call, limits.edge, b);
  const auto fits = [&](Size slots) {
    return bytes_with(call, b, slots) <= static_cast<double>(limits.room) &&
           largest_part(call, b) <= static_cast<double>(limits.largest_slot);
  };
  while (!fits(2) && may_cut && halve_a_side(p, b)) continue;
  if (!fits(1)) {
    fail(Fault::out_of_memory,
         "{} needs {:.0f} bytes on the device at once, {:.0f} of them in one buffer; there is room for {}, and for {} "
         "in one",
         describe(p), bytes_with(call, b, 1), largest_part(call, b), limits.room, limits.largest_slot);
  }
  hand_out_slots(call, fits(2) ? 2 : 1, limits.room, b);
  return b;
}

}  // namespace tilefit
