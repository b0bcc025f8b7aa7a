// Each matrix of a variable batch is that of a strided batch of its sizes, in the same place of the batch.
#include <cstring>
#include <map>

#include "kernels/check/patterns.hpp"

namespace tilefit {
namespace {

struct Placed {
  Sizes stated;
  Size start = 0;  // Of a group.
  bool is_bad = false;
  const std::vector<Case>* cases = nullptr;  // Null if it has no result.
};

// Two are empty, and two are bad. The last matrix is left to the operation's own failures, unless it is a group:
// all after one that exceeds the total would be bad too.
void add_corners(const Problem& p, std::vector<Sizes>& all) {
  std::vector<size_t> varying;
  for (const Dimension size : all_sizes) {
    if (varies(p, size)) varying.push_back(index_of(size));
  }
  const Size bound = size_of(all_sizes[varying.back()], p);
  all[1][varying.front()] = all[5][varying.back()] = 0;
  all[4][varying[varying.size() / 2]] = -1;
  (p.grouped != Dimension::none ? all.back() : all[2])[varying.back()] = bound + 1;
}

class Placement {
 public:
  Placement(const Problem& p, Check check) : p_(p), check_(check), shapes_(p.op->shapes(p)) {
    std::vector<Sizes> all = assumed_sizes(p);
    if (check == Check::small && p.batch >= checked_batch) {
      for (size_t i = 0; std::ssize(all) < p.batch; ++i) all.push_back(all[i]);
      add_corners(p, all);
    }
    Size start = 0;
    for (const Sizes& sizes : all) {
      Placed& placed = placed_.emplace_back(Placed{sizes, start});
      placed.is_bad = std::ranges::any_of(all_sizes, [&](Dimension size) {
        return sizes[index_of(size)] < 0 || sizes[index_of(size)] + (size == p.grouped ? start : 0) > size_of(size, p);
      });
      if (p.grouped != Dimension::none) start += std::max<Size>(0, sizes[index_of(p.grouped)]);
      if (placed.is_bad || !has(placed, slot::c)) continue;
      if (!cases_.contains(sizes)) cases_[sizes] = p.op->cases(with_sizes(p, sizes), check);
      placed.cases = &cases_[sizes];
    }
  }

  const Placed& at(Size matrix) const { return placed_[matrix % placed_.size()]; }

  // Those that all sizes have, with the widest of their tolerances. Their fills are those of one size.
  std::vector<Case> common_cases() const {
    std::vector<Case> common = cases_.empty() ? std::vector<Case>(1) : cases_.begin()->second;
    for (const auto& [sizes, cases] : cases_) {
      common.resize(std::min(common.size(), cases.size()));
      for (size_t i = 0; i < common.size() * slot_count; ++i) {
        OperandCase& widest = common[i / slot_count].operands[i % slot_count];
        const OperandCase& own = cases[i / slot_count].operands[i % slot_count];
        widest.unit = std::max(widest.unit, own.unit);
        widest.least_scale = std::max(widest.least_scale, own.least_scale);
      }
    }
    return common;
  }

  // A small check surrounds its results with numbers, as a stray NaN may have the bits of poison. For timing, the
  // bounds of a factor are filled up with the identity, so that a peer can take them as they are.
  bool is_padded(size_t slot) const {
    if (p_.op->operands[slot].kind != OperandSpec::Kind::matrix) return false;
    return check_ == Check::small ? p_.op->operands[slot].is_written()
                                  : check_ == Check::timing && p_.op->operands[slot::c].access == Access::update;
  }

  void fill(size_t index, size_t slot, Fill OperandCase::*which, void* column, Size j, Size matrix) const {
    if (is_padded(slot)) pad(slot, column, j);
    const OperandShape& shape = shapes_[slot];
    const Size bytes = element_bytes(p_, slot);
    for (auto [own, end] = matrices_in(shape, j, matrix); own < end; ++own) {
      const Placed& placed = at(own);
      const Size own_j = j - (shape.columns == p_.grouped ? placed.start : 0);
      if (placed.cases == nullptr || !has(placed, slot) || own_j >= extent(placed, shape.columns)) continue;
      std::byte* top = static_cast<std::byte*>(column) + (shape.rows == p_.grouped ? placed.start : 0) * bytes;
      const auto [first, last] = rows_of(shape.part, extent(placed, shape.rows), own_j);
      std::memset(top + first * bytes, poison_byte, (last - first) * bytes);
      if (const Fill& own_fill = (*placed.cases)[index].operands[slot].*which) own_fill(top, own_j, own);
    }
  }

 private:
  Size extent(const Placed& placed, Dimension size) const { return size_of(size, with_sizes(p_, placed.stated)); }
  bool has(const Placed& placed, size_t slot) const {
    return extent(placed, shapes_[slot].rows) > 0 && extent(placed, shapes_[slot].columns) > 0;
  }

  // Those that may have a part in a column, as first and end.
  std::pair<Size, Size> matrices_in(const OperandShape& shape, Size j, Size matrix) const {
    if (shape.rows == p_.grouped) return {0, p_.batch};
    if (shape.columns != p_.grouped) return {matrix, matrix + 1};
    const Size end = std::ranges::upper_bound(placed_, j, {}, &Placed::start) - placed_.begin();
    return {end - 1, end};
  }

  void pad(size_t slot, void* column, Size j) const {
    const OperandShape& shape = shapes_[slot];
    with_element(operand_type(p_, slot), [&]<class T>(T /*element*/) {
      for (auto [i, end] = rows_of(shape.part, size_of(shape.rows, p_), j); i < end; ++i) {
        const bool is_one = shape.part != Uplo::full && i == j;
        static_cast<T*>(column)[i] = element_from<T>(check_ == Check::small ? -3.0 : is_one ? 1.0 : 0.0);
      }
    });
  }

  Problem p_;
  Check check_;
  BySlot<OperandShape> shapes_;
  std::map<Sizes, std::vector<Case>> cases_;
  std::vector<Placed> placed_;
};

}  // namespace

std::vector<Case> variable_cases(const Problem& problem, Check check) {
  const auto placement = std::make_shared<const Placement>(problem, check);
  std::vector<Case> cases = placement->common_cases();
  for (size_t index = 0; index < cases.size(); ++index) {
    BySlot<OperandCase>& operands = cases[index].operands;
    for (size_t slot = 0; slot < slot::sizes; ++slot) {
      for (Fill OperandCase::*which : {&OperandCase::before, &OperandCase::after}) {
        if (operands[slot].*which || (which == &OperandCase::before && placement->is_padded(slot)))
          operands[slot].*which = std::bind_front(&Placement::fill, placement, index, slot, which);
      }
    }
    operands[slot::info] = {.after = [placement, index](void* info, Size j, Size matrix) {
      const Placed& placed = placement->at(matrix);
      *static_cast<std::int32_t*>(info) = placed.is_bad ? bad_size_info : 0;
      if (placed.cases == nullptr) return;
      if (const Fill& own = (*placed.cases)[index].operands[slot::info].after) own(info, j, matrix);
    }};
    for (const Dimension size : all_sizes) {
      operands[slot_of_sizes(size)] = {[placement, size](void* to, Size /*j*/, Size matrix) {
        *static_cast<std::int32_t*>(to) = static_cast<std::int32_t>(placement->at(matrix).stated[index_of(size)]);
      }};
    }
  }
  return cases;
}

}  // namespace tilefit
