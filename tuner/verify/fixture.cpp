#include "tuner/verify/fixture.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "embedded/tuner/verify/compare.cl.hpp"
#include "kernels/core/variant.hpp"

namespace tilefit {
namespace {

constexpr Size group_elements = 16384;

Launcher make_compare(Type type, Compiler& compiler) {
  Source source = source_for("compare", real_of(type), std::array{embedded::tuner_verify_compare});
  source.define("group_elements", group_elements);
  return launcher_within_limits(source, "compare", compiler.device().info().kind == DeviceKind::cpu ? 1 : 64, compiler);
}

std::vector<Scenario> scenarios_for(const Problem& problem, Fixture::Use use, Device& device, Queue& queue) {
  switch (problem.op) {
    case Op::gemm:
    case Op::syrk:
    case Op::herk: return gemm_scenarios(problem, use == Fixture::Use::time_only, device, queue);
    case Op::potrf: return {cholesky_scenario(problem, device, queue)};
    case Op::logdet: return {logdet_scenario(problem, device, queue)};
    case Op::trsm:
    case Op::potrs:
    case Op::posv: break;
  }
  return {solve_scenario(problem, device, queue)};
}

}  // namespace

void require_room_for(const Problem& problem, const DeviceInfo& device) {
  require_support(problem, device);
  const double needed = 3 * operand_bytes(problem) + static_cast<double>(default_workspace_limit(device));
  if (needed > static_cast<double>(device.memory_bytes)) {
    fail(Fault::out_of_memory, "checking it takes {:.0f} MiB, and {} has {} MiB", needed / (1 << 20), device.name,
         device.memory_bytes >> 20);
  }
  const auto [a, b, c] = layouts_for(problem);
  const Size largest = std::max({a.stride, b.stride, c.stride}) * problem.batch * bytes_of(problem.type);
  if (largest > device.max_allocation) {
    fail(Fault::out_of_memory, "an operand has {} MiB, and {} holds at most {} MiB in one buffer", largest >> 20,
         device.name, device.max_allocation >> 20);
  }
}

Fixture::Fixture(const Problem& problem, Use use, Compiler& compiler, Queue& queue)
    : problem_(problem), layouts_(layouts_for(problem)), queue_(queue), compare_(make_compare(problem.type, compiler)) {
  Device& device = compiler.device();
  require_room_for(problem, device.info());
  scenarios_ = scenarios_for(problem, use, device, queue);
  output_ = device.allocate(bytes_of_matrix(operands().c));
  if (scenarios_.front().has_info) info_ = device.allocate(problem.batch * Size{sizeof(std::int32_t)});
  worst_ = device.allocate(sizeof(float));
}

Operands Fixture::operands(size_t scenario) const {
  const Scenario& s = scenarios_.at(scenario);
  const auto matrix = [](const Buffer& buffer, const Layout& layout) {
    return Matrix{buffer.get(), 0, layout.ld, layout.stride};
  };
  return {
      matrix(s.a, layouts_.a), matrix(s.b, layouts_.b), matrix(output_, layouts_.c), {info_.get()}, s.alpha, s.beta};
}

void Fixture::reset_output(size_t scenario) {
  const Buffer& initial = scenarios_.at(scenario).initial;
  const Size bytes = bytes_of_matrix(operands().c);
  initial ? queue_.copy(output_.get(), initial.get(), bytes) : queue_.fill(output_.get(), poison_byte, bytes);
  if (const Buffer& a = scenarios_[scenario].initial_a)
    queue_.copy(operands(scenario).a.memory, a.get(), bytes_of_matrix(operands().a));
  if (info_) queue_.fill(info_.get(), poison_byte, info_bytes());
}

double Fixture::error_with_strays_as(float stray, size_t scenario) {
  constexpr double infinite = std::numeric_limits<double>::infinity();
  const Scenario& s = scenarios_.at(scenario);
  const Size count = layouts_.c.stride * problem_.batch * parts_of(problem_.type);
  const Type type = real_of(problem_.type);
  float worst = 0;
  queue_.fill(worst_.get(), 0, sizeof(worst));
  compare_(queue_, ceil_div(count, group_elements), count, output_.get(), s.expected.get(),
           scalar_argument(type, s.factor), scalar_argument(type, s.least_scale), std::bit_cast<unsigned>(stray),
           worst_.get());
  queue_.read(&worst, worst_.get(), 0, sizeof(worst));
  if (info_) {
    std::vector<std::int32_t> info(problem_.batch);
    queue_.read(info.data(), info_.get(), 0, info_bytes());
    if (std::ranges::count(info, 0) != problem_.batch) return infinite;
  }
  if (s.unit > 0) return worst / s.unit;
  return worst == 0 ? 0 : infinite;
}

Mistake Fixture::verify(const std::function<void(const Operands&)>& call) {
  for (size_t scenario = 0; scenario < scenarios_.size(); ++scenario) {
    reset_output(scenario);
    call(operands(scenario));
    if (const double found = error(scenario); !(found <= error_limit)) {
      if (scenarios_[scenario].unit == 0) return "it is not exact on small integers";
      return fmt::format("its scaled error is {:.3g}, and the limit is {}", found, error_limit);
    }
  }
  return std::nullopt;
}

}  // namespace tilefit
