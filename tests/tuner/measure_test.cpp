// Clocks, comparisons, the lock and the full-size check.
#include <doctest/doctest.h>

#include <cmath>
#include <numbers>

#include "base/text.hpp"
#include "kernels/check/random.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "tests/support/idle_queue.hpp"
#include "tests/support/rig.hpp"
#include "tuner/measure/ceilings.hpp"
#include "tuner/measure/race.hpp"
#include "tuner/run/budget.hpp"
#include "tuner/run/timing_lock.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit::test {
namespace {

// How often in 100 seeds the second of two true times wins, under a clock rate that wanders by 30% and with 2% of
// noise.
int challenger_wins(double holder, double challenger) {
  int wins = 0;
  for (int seed = 0; seed < 100; ++seed) {
    Random random(seed);
    double phase = std::numbers::pi * random.real();
    const double speed = 0.15 + 0.1 * random.real();
    const auto runner = [&](double seconds) -> std::function<double()> {
      return [&, seconds] { return seconds * (1 + 0.3 * std::sin(phase += speed)) * (1 + 0.02 * random.real()); };
    };
    wins += static_cast<int>(winner_of(race({runner(holder), runner(challenger)}, {.seconds = 100}), 0));
  }
  return wins;
}

TEST_CASE("the faster candidate wins under a drifting clock and a tie keeps the holder") {
  CHECK(challenger_wins(1.1e-3, 1.0e-3) >= 95);
  CHECK(challenger_wins(1.0e-3, 1.1e-3) == 0);
  CHECK(challenger_wins(1.0e-3, 1.0e-3) <= 5);
}

TEST_CASE("time that a budget keeps back ends the work earlier and abandons none") {
  const std::atomic<double> interrupted_at = never;
  const double end = now() + 1e4;
  Budget budget(end, interrupted_at);
  budget.keep_back(2e4);
  CHECK(budget.left() < 0);
  CHECK_FALSE(budget.overrun());
  budget.keep_back(0);
  CHECK(budget.end() == end);
}

TEST_CASE("a busy or throttling device is noticed") {
  CHECK_FALSE(disturbance_in({{1, 1.01, 1, 0.99, 1, 1}, {2, 2, 2.02, 2, 2, 2}}));
  CHECK(contains(disturbance_in({{1, 1, 1.1, 1.2, 1.3, 1.3}, {2, 2, 2.2, 2.4, 2.6, 2.6}}).value_or(""), "throttling"));
  CHECK(contains(disturbance_in({{1, 2, 1.4, 1, 2, 1}, {2, 4, 3, 2, 4, 2}}).value_or(""), "busy"));
}

double& simulated_seconds() {
  static double seconds = 0;
  return seconds;
}

// Its work happens on the host, and its clock reads `scale` times the truth.
class SkewedQueue final : public IdleQueue {
 public:
  explicit SkewedQueue(double scale) : scale_(scale) {}
  std::optional<double> time_on_device(const std::function<void()>& work) override {
    const double start = simulated_seconds();
    work();
    return (simulated_seconds() - start) * scale_;
  }

 private:
  double scale_;
};

TEST_CASE("a device clock that reads zero or a fraction of the truth gives way to the host's") {
  const auto millisecond = [] { simulated_seconds() += 1e-3; };
  for (const double scale : {1.0, 0.0, 1.0 / 42, 42.0}) {
    SkewedQueue queue(scale);
    const Stopwatch stopwatch = Stopwatch::by_best_clock(queue, millisecond, [] { return simulated_seconds(); });
    CHECK(stopwatch.uses_device_clock() == (scale == 1));
    CHECK(stopwatch.time(millisecond) == doctest::Approx(1e-3));
  }
}

TEST_CASE("the roofline names the ceiling that binds") {
  const Ceilings ceilings{{"f32_gflops", 1000}, {"memory_gbps", 100}, {"launch_seconds", 1e-5}};
  CHECK(roofline_of({.m = 1000, .n = 1000, .k = 1000}, ceilings)->seconds == doctest::Approx(2e-3));
  CHECK(roofline_of({.m = 1000, .n = 1000, .k = 1000}, ceilings)->bound == "arithmetic");
  CHECK(roofline_of({.m = 4000, .n = 1, .k = 4000}, ceilings)->bound == "memory");
  CHECK(roofline_of({.m = 8, .n = 8, .k = 8}, ceilings)->bound == "launch");
  CHECK_FALSE(roofline_of({.type = Type::f64, .m = 8, .n = 8, .k = 8}, ceilings));
}

TEST_SUITE("alone") {
  TEST_CASE("compilers share the CPU with each other and not with a measurement") {
    const auto give_up = [] { throw Abandoned{}; };
    {
      const TimingLock first = TimingLock::for_compiling([] {});
      CHECK_NOTHROW(TimingLock::for_compiling(give_up));
      CHECK_THROWS_AS(TimingLock::for_measuring("cpu", give_up), Abandoned);
    }
    const TimingLock measuring = TimingLock::for_measuring("cpu", [] {});
    CHECK_THROWS_AS(TimingLock::for_compiling(give_up), Abandoned);
    CHECK_THROWS_AS(TimingLock::for_measuring("cpu", give_up), Abandoned);
  }
}

TEST_CASE("the full-size check passes a right result and sees one changed element anywhere") {
  const Rig rig;
  Compiler compiler(rig.device(), BinaryCache());
  const Buffer workspace = rig.device().allocate(default_workspace_limit(rig.device().info()));
  for (const Problem& problem :
       {Problem{.m = 200, .n = 150, .k = 100, .batch = 2, .transa = Trans::transpose, .align = 4},
        Problem{.m = 8, .n = 8, .k = 300000}, Problem{.m = 100, .n = 100, .k = 8, .uplo = Uplo::lower},
        Problem{.op = ops::potrf, .n = 300, .batch = 2, .uplo = Uplo::upper}}) {
    INFO(describe(problem));
    Fixture fixture(problem, Check::full_size, compiler, rig.queue());
    const std::unique_ptr<Plan> plan =
        build_plan(default_choices(built_in_variants(), {problem, rig.device().info()}).front(), problem, {compiler});
    const auto spoiling = [&](Size index, const std::function<float(float)>& spoil) {
      return fixture.verify([&](Operands operands) {
        operands.workspace = workspace.get();
        plan->enqueue(rig.queue(), operands);
        float value = 0;
        rig.queue().read(&value, operands.c.memory, index * 4, 4);
        value = spoil(value);
        rig.queue().write(operands.c.memory, index * 4, &value, 4);
      });
    };
    CHECK(spoiling(0, [](float value) { return value; }).value_or("") == "");
    const Layout c = layouts_for(problem)[slot::c];
    for (const Size index : {Size{0}, Size{1}, c.ld - 1, c.ld, c.extent() - 1}) {
      CHECK(spoiling(index, [](float value) { return std::isnan(value) ? 0 : value + 1; }));
    }
    CHECK(spoiling(0, [](float) { return NAN; }));
    CHECK_FALSE(fixture.error_of_result_alone() <= error_limit);
    if (problem.uplo == Uplo::upper) {
      CHECK(spoiling(1, [](float) { return 0.0F; }));
      CHECK(fixture.error_of_result_alone() <= error_limit);
    }

    Fixture reals(problem, Check::timing, compiler, rig.queue());
    reals.reset_output();
    rig.queue().fill(reals.operands().c.memory, 0, reals.bytes_in(slot::c));
    CHECK(reals.error() > 100 * error_limit);
  }
}

}  // namespace
}  // namespace tilefit::test
