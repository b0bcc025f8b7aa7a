// The library's plans, over any number of batch axes.
#pragma once

#include <bit>
#include <map>
#include <tilefit/tilefit.hpp>
#include <variant>

#include "view.hpp"

namespace tilefit::python {

// A plan of the library, run once for each index of the batch axes that its own batch does not cover.
class Plan {
 public:
  static constexpr size_t most_operands = 10;
  using Firsts = std::array<const std::byte*, most_operands>;  // The first element of each operand, in their order.
  using Settings = std::map<std::string, std::variant<Size, std::string>>;
  // Its name, ld, stride and alignment, and the bytes from one index to the next on each of those axes.
  using Operand = std::tuple<std::string, Size, Size, Size, std::vector<Size>>;

  Plan(const tilefit::Handle& handle, const std::string& op, const Settings& settings, std::vector<Operand> operands,
       std::vector<Size> loops)
      : operands_(std::move(operands)), loops_(std::move(loops)), plan_(handle, describe(op, settings)) {}

  void run(std::uintptr_t stream, const Firsts& firsts) const {
    const nb::gil_scoped_release released;
    run_from(0, firsts, tilefit::on_stream(std::bit_cast<CUstream_st*>(stream)));
  }

  std::string text(const char* name) const {
    const char* value = nullptr;
    tilefit::detail::check(tilefit_plan_get_text(plan_.get(), name, &value));
    return value;
  }

 private:
  tilefit::Descriptor describe(const std::string& op, const Settings& settings) const {
    tilefit::Descriptor descriptor(op);
    for (const auto& setting : settings)
      std::visit([&](const auto& value) { descriptor.set(setting.first, value); }, setting.second);
    for (const auto& [name, ld, stride, align, steps] : operands_) descriptor.operand(name, ld, stride, align);
    return descriptor;
  }

  void run_from(size_t axis, Firsts firsts, const tilefit_launch& launch) const {
    if (axis == loops_.size()) {
      std::array<tilefit_binding, most_operands> bindings{};
      for (size_t i = 0; i < operands_.size(); ++i) bindings[i] = {std::get<0>(operands_[i]).c_str(), firsts[i], 0};
      return tilefit::detail::check(
          tilefit_execute(plan_.get(), bindings.data(), static_cast<int>(operands_.size()), &launch));
    }
    for (Size index = 0; index < loops_[axis]; ++index) {
      run_from(axis + 1, firsts, launch);
      for (size_t i = 0; i < operands_.size(); ++i) firsts[i] += std::get<4>(operands_[i]).at(axis);
    }
  }

  std::vector<Operand> operands_;
  std::vector<Size> loops_;
  tilefit::ExecutionPlan plan_;
};

}  // namespace tilefit::python
