#include "tuner/measure/delay.hpp"

#include "embedded/tuner/measure/delay.cl.hpp"
#include "kernels/core/plan.hpp"

namespace tilefit {

Stopwatch device_stopwatch(Compiler& compiler, Queue& queue) {
  constexpr Size bytes = Size{16} << 20;
  const Buffer buffer = compiler.device().allocate(bytes);
  Stopwatch stopwatch = Stopwatch::by_best_clock(queue, [&] { queue.fill(buffer.get(), 0, bytes); });
  if (!stopwatch.uses_device_clock() || compiler.device().info().kind == DeviceKind::cpu) return stopwatch;

  const Source source = source_for("delay", Type::f32, std::array{embedded::tuner_measure_delay});
  const auto spin = [&queue, launcher = Launcher(compiler.program(source), "delay", 1, compiler),
                     sink = compiler.device().allocate(sizeof(float))](double rounds) {
    launcher(queue, 1, sink.get(), static_cast<int>(std::min(rounds, 1e8)), 0.5F);
  };
  constexpr double rounds = 5e4;
  double least = never;
  for (int i = 0; i < 4; ++i) least = std::min(least, stopwatch.time([&] { spin(rounds); }));
  return stopwatch.behind([spin, least](double seconds) { spin(seconds / least * rounds); });
}

}  // namespace tilefit
