#include "tuner/host/block_edge.hpp"

#include "kernels/check/host_matrix.hpp"
#include "kernels/check/random.hpp"
#include "tuner/measure/race.hpp"
#include "tuner/run/timing_lock.hpp"

namespace tilefit {
namespace {

constexpr Size first_order = 2048;
constexpr Size largest_order = 8192;
// A call this long shows the overlap, and not the start of its threads.
constexpr double long_call_seconds = 0.02;

// A square product of random numbers in pinned memory.
class PinnedProduct {
 public:
  PinnedProduct(HostHandle& handle, Type type, Size order) : handle_(handle), type_(type), order_(order) {
    HostMatrix column(type, {order, 1, order, 0}, 0, 0);
    Random random(7);
    column.for_each(Uplo::full, [&](Size i, Size, Size) { column.set(i, 0, 0, {random.real(), random.real()}); });
    for (auto& operand : operands_) {
      operand = {static_cast<std::byte*>(handle.allocate_pinned(order * column.bytes())),
                 [&handle](std::byte* first) { handle.free_pinned(first); }};
      for (Size j = 0; j < order; ++j) std::memcpy(operand.get() + j * column.bytes(), column.data(), column.bytes());
    }
  }

  double seconds_with(Size edge, const Budget& budget) {
    const auto matrix = [&](size_t i) { return tilefit_host_matrix(operands_[i].get(), order_, 0); };
    Call call =
        call_of({.type = type_, .m = order_, .n = order_, .k = order_}, false, {matrix(0), matrix(1), matrix(2)});
    handle_.set_block_edge(type_, edge);
    handle_.prepare(call);
    set_factors(call, 1, 0);
    const TimingLock lock = TimingLock::for_measuring(handle_.device_info().unit, budget);
    const double start = now();
    handle_.run(call, nullptr);
    return now() - start;
  }

 private:
  HostHandle& handle_;
  Type type_;
  Size order_;
  std::array<std::shared_ptr<std::byte>, 3> operands_;
};

}  // namespace

std::optional<Size> tune_block_edge(HostHandle& handle, Type type, const Budget& budget) {
  if (handle.works_in_place()) return std::nullopt;
  for (Size order = first_order; budget.left() > 0; order *= 2) {
    PinnedProduct product(handle, type, order);
    const std::array edges{order / 4, order / 8, order / 2};
    product.seconds_with(edges[0], budget);
    if (order < largest_order && product.seconds_with(edges[0], budget) < long_call_seconds) continue;
    std::vector<std::function<double()>> runners;
    runners.reserve(edges.size());
    for (const Size edge : edges) runners.emplace_back([&, edge] { return product.seconds_with(edge, budget); });
    const Size best = edges[winner_of(race(runners, {3, 9, std::min(1.0, budget.left())}), 0)];
    handle.set_block_edge(type, best);
    return best;
  }
  return std::nullopt;
}

}  // namespace tilefit
