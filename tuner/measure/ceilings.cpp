#include "tuner/measure/ceilings.hpp"

#include <algorithm>
#include <vector>

#include "embedded/tuner/measure/ceilings.cl.hpp"
#include "kernels/common/matrix_peak.hpp"
#include "kernels/core/operation.hpp"
#include "tuner/run/budget.hpp"

namespace tilefit {
namespace {

constexpr int reads = 4;
constexpr int chains = 12;
constexpr int steps = 16;

std::string rate_name(Type type) { return needs_f64(type) ? "f64_gflops" : "f32_gflops"; }

// Split arithmetic uses the units for halves, bf16 runs at their speed, and 8 bits at twice that at most.
std::string matrix_rate_name(Type type, Math math) {
  if (needs_f64(type)) return "f64_matrix_gflops";
  if (real_of(type) != Type::f32 || math == Math::split) return "f16_matrix_gflops";
  return math == Math::tf32 ? "tf32_matrix_gflops" : "";
}

std::optional<double> ceiling(const Ceilings& ceilings, const std::string& name) {
  const auto found = ceilings.find(name);
  return found != ceilings.end() && found->second > 0 ? std::optional(found->second) : std::nullopt;
}

class Prober {
 public:
  Prober(Compiler& compiler, Queue& queue, const Stopwatch& stopwatch)
      : compiler_(compiler),
        device_(compiler.device().info()),
        queue_(queue),
        stopwatch_(stopwatch),
        on_cpu_(device_.kind == DeviceKind::cpu),
        copies_(on_cpu_ ? 4096 : 4),
        groups_(Size{64} * device_.hardware.compute_units),
        // Two of these are well beyond the caches, and within what tuning may use.
        bytes_(std::min({Size{96} << 20, device_.max_allocation, device_.memory_bytes / 8}) >> 20 << 20),
        first_(compiler.device().allocate(bytes_)),
        second_(compiler.device().allocate(bytes_)) {
    queue.fill(first_.get(), 0, bytes_);
  }

  double memory_rate() const {
    const Launcher copy = launcher("copy_memory", Type::f32);
    return 8 * static_cast<double>(bytes_) / least_time([&] {
             for (int i = 0; i < 4; ++i)
               copy(queue_, bytes_ / (Size{16} * copy.group_size() * copies_), second_.get(), first_.get());
           });
  }

  double local_rate() const {
    const Launcher read = launcher("read_local_memory", Type::f32);
    return 16.0 * reads * read.group_size() *
           rounds_per_second([&](int rounds) { read(queue_, groups_, second_.get(), rounds, read.group_size()); });
  }

  double arithmetic_rate(Type type) const {
    const Launcher compute = launcher("multiply_add", type);
    return 2.0 * chains * steps * lanes(type) * compute.group_size() * rounds_per_second([&](int rounds) {
             compute(queue_, groups_, first_.get(), rounds, scalar_argument(type, 0.5));
           });
  }

  std::optional<double> matrix_rate(Type type, Math math) const {
    const std::optional<MatrixPeak> peak = matrix_peak(type, math, compiler_);
    if (!peak) return std::nullopt;
    return peak->flops_per_round * peak->launcher.group_size() *
           rounds_per_second([&](int rounds) { peak->launcher(queue_, groups_, second_.get(), rounds); });
  }

  double launch_seconds() const {
    constexpr int launches = 200;
    const Launcher nothing = launcher("do_nothing", Type::f32);
    return least_time([&] {
             for (int i = 0; i < launches; ++i) nothing(queue_, 1);
           }) /
           launches;
  }

  // From ordinary memory, as a handle on host memory sends it.
  double transfer_rate() const {
    const std::vector<char> host(std::min(bytes_, Size{32} << 20), 1);
    return static_cast<double>(host.size()) /
           least_time([&] { queue_.write(second_.get(), 0, host.data(), std::ssize(host)); });
  }

 private:
  int lanes(Type type) const { return on_cpu_ ? std::clamp(device_.vector_bytes / bytes_of(type), 1, 16) : 1; }

  Launcher launcher(const std::string& kernel, Type type) const {
    Source source = source_for("ceilings", type, std::array{embedded::tuner_measure_ceilings});
    for (const auto& [macro, value] : {std::pair("copies", copies_),
                                       {"lanes", lanes(type)},
                                       {"reads", reads},
                                       {"chains", chains},
                                       {"steps", steps}}) {
      source.define(macro, value);
    }
    return launcher_within_limits(source, kernel, on_cpu_ ? 1 : 64, compiler_);
  }

  double least_time(const std::function<void()>& work) const {
    double least = never;
    for (int i = 0; i < 5; ++i) least = std::min(least, stopwatch_.time(work));
    return least;
  }

  // Over all work-groups, from launches that are long enough to hide their start.
  double rounds_per_second(const std::function<void(int)>& launch) const {
    launch(1);
    int rounds = 16;
    while (rounds < (1 << 24) && stopwatch_.time([&] { launch(rounds); }) < 8e-3) rounds *= 2;
    return static_cast<double>(groups_) * rounds / least_time([&] { launch(rounds); });
  }

  Compiler& compiler_;
  const DeviceInfo& device_;
  Queue& queue_;
  const Stopwatch& stopwatch_;
  bool on_cpu_;
  int copies_;
  Size groups_;
  Size bytes_;
  Buffer first_;
  Buffer second_;
};

}  // namespace

Ceilings measure_ceilings(Compiler& compiler, Queue& queue, const Stopwatch& stopwatch) {
  const Prober prober(compiler, queue, stopwatch);
  Ceilings ceilings;
  for (const Type type : {Type::f32, Type::f64}) {
    if (!needs_f64(type) || compiler.device().info().has_f64)
      ceilings[rate_name(type)] = prober.arithmetic_rate(type) / 1e9;
  }
  for (const auto& [type, math] :
       {std::pair(Type::f64, Math::native), {Type::f16, Math::native}, {Type::f32, Math::tf32}}) {
    if (const std::optional<double> rate = prober.matrix_rate(type, math))
      ceilings[matrix_rate_name(type, math)] = *rate / 1e9;
  }
  ceilings["memory_gbps"] = prober.memory_rate() / 1e9;
  ceilings["local_gbps"] = prober.local_rate() / 1e9;
  ceilings["transfer_gbps"] = prober.transfer_rate() / 1e9;
  ceilings["launch_seconds"] = prober.launch_seconds();
  return ceilings;
}

std::optional<double> flops_per_second(const Ceilings& ceilings, Type type) {
  const std::optional<double> gflops = ceiling(ceilings, rate_name(type));
  return gflops ? std::optional(*gflops * 1e9) : std::nullopt;
}

std::optional<Roofline> roofline_of(const Problem& problem, const Ceilings& ceilings) {
  const std::optional<double> arithmetic = flops_per_second(ceilings, problem.type);
  const std::optional<double> memory = ceiling(ceilings, "memory_gbps");
  const std::optional<double> launch = ceiling(ceilings, "launch_seconds");
  if (!arithmetic || !memory || !launch) return std::nullopt;
  const double on_matrix_units = 1e9 * ceiling(ceilings, matrix_rate_name(problem.type, problem.math)).value_or(0) /
                                 (problem.math == Math::split   ? 3
                                  : bytes_of(problem.type) == 1 ? 0.5
                                                                : 1);
  return std::max({Roofline{problem.op->flops(problem) / std::max(*arithmetic, on_matrix_units), "arithmetic"},
                   Roofline{problem.op->traffic(problem) / (*memory * 1e9), "memory"}, Roofline{*launch, "launch"}},
                  [](const Roofline& a, const Roofline& b) { return a.seconds < b.seconds; });
}

}  // namespace tilefit
