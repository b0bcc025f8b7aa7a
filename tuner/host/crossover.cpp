#include "tuner/host/crossover.hpp"

#include "db/store.hpp"
#include "device/host/host_device.hpp"
#include "dispatch/blas/request.hpp"
#include "dispatch/host/host_handle.hpp"
#include "dispatch/offload/crossover.hpp"
#include "dispatch/select/stored.hpp"
#include "kernels/check/host_matrix.hpp"
#include "kernels/check/random.hpp"
#include "kernels/libraries/libraries.hpp"
#include "tuner/host/block_edge.hpp"
#include "tuner/measure/race.hpp"
#include "tuner/run/timing_lock.hpp"

namespace tilefit {
namespace {

constexpr Size first_order = 512;
constexpr Size largest_order = 4096;
// The next order would take eight times as long.
constexpr double longest_call_seconds = 0.1;
// Where the two are about level, the host's BLAS spares the application a driver.
constexpr double least_gain = 1.1;

// It is positive definite.
HostMatrix dominant_square(Type type, Size order) {
  HostMatrix matrix(type, {order, order, order, 0}, 0, 0);
  Random random(7);
  matrix.for_each(Uplo::full, [&](Size i, Size j, Size) {
    matrix.set(i, j, 0, i == j ? 2 * static_cast<double>(order) : Scalar{random.real(), random.real()});
  });
  return matrix;
}

class CrossoverSearch {
 public:
  CrossoverSearch(HostHandle& handle, const Budget& budget) : handle_(handle), budget_(budget) {}

  // Nothing if the budget ends first.
  std::optional<Size> crossover(const Problem& kind) {
    std::optional<Size> least_won;
    for (Size order = first_order; budget_.left() > 0;) {
      const auto [on_device, on_host] = times_of(square_like(kind, order));
      if (on_device * least_gain < on_host) {
        if (order > first_order || order == blas::least_crossover) return order;
        least_won = std::exchange(order, order / 2);
      } else {
        if (least_won) break;
        if (order == largest_order || on_device > longest_call_seconds) return 0;
        order *= 2;
      }
    }
    return least_won;
  }

 private:
  std::pair<double, double> times_of(const Problem& p) {
    HostMatrix a = dominant_square(p.type, p.n);
    HostMatrix c = a;
    std::int32_t info = 0;
    const tilefit_matrix input = tilefit_host_matrix(a.data(), p.n, 0);
    const tilefit_matrix output = tilefit_host_matrix(c.data(), p.n, 0);
    const Call call = call_of(p, false, {input, input, output, tilefit_host_matrix(&info, 1, 0)});
    const std::unique_ptr<Plan> hosts = std::move(blas_->plans(p).at(0));
    const auto time_of = [&](const std::function<void()>& work) {
      Samples samples;
      for (int i = 0; i < 4; ++i) {
        std::memcpy(c.data(), a.data(), a.bytes());
        const double start = now();
        work();
        if (i > 0) samples.push_back(now() - start);
      }
      return summarise(samples).median;
    };
    handle_.prepare(call);
    const TimingLock processor = TimingLock::for_measuring("cpu", budget_);
    const std::string& unit = handle_.device_info().unit;
    const auto device = unit != "cpu" ? std::optional(TimingLock::for_measuring(unit, budget_)) : std::nullopt;
    const double on_device = time_of([&] {
      Call one = call;
      set_factors(one, 1, 0);
      handle_.run(one, nullptr);
    });
    const Operands on_host{{a.data(), 0, p.n}, {a.data(), 0, p.n}, {c.data(), 0, p.n}, {&info}};
    return {on_device, time_of([&] { hosts->enqueue(*host_queue_, on_host); })};
  }

  HostHandle& handle_;
  const Budget& budget_;
  std::unique_ptr<Library> blas_ = load_system_lapack();
  std::unique_ptr<Queue> host_queue_ = host::make_queue();
};

void measure_on(const DeviceInfo& device, std::vector<Problem> kinds, const Path& database, const Budget& budget) {
  db::Store store = db::Store::open_for_writing(database);
  const Ceilings stored = store.ceilings(row_of(device));
  if (stored.empty()) return;  // The next run would take these for the device's ceilings.
  std::stable_partition(kinds.begin(), kinds.end(), [&](const Problem& kind) {
    return !stored.contains(TunedSettings::crossover_name(kind.op, kind.type));
  });
  const auto keep = [&](const std::string& name, std::optional<Size> value) {
    if (value) store.set_ceilings(row_of(device), {{name, static_cast<double>(*value)}});
  };
  tilefit_options_s options;
  options.database = database;
  options.compiling = Compiling::as_needed;
  const std::unique_ptr<HostHandle> handle = make_host_handle(device.id, options);
  for (const Problem& kind : kinds) {
    if (kind.op->cuts(kind).m_and_n)
      keep(TunedSettings::block_edge_name(kind.type), tune_block_edge(*handle, kind.type, budget));
    keep(TunedSettings::crossover_name(kind.op, kind.type), CrossoverSearch(*handle, budget).crossover(kind));
  }
}

}  // namespace

double seconds_for_crossovers(std::optional<double> budget_seconds) {
  constexpr double most = 40;
  if (!budget_seconds) return most;
  return *budget_seconds < 60 ? 0 : std::min(most, *budget_seconds / 10);
}

void measure_crossovers(const TuneReport& report, const TuneSettings& settings, const Budget& budget) {
  std::map<std::string, std::pair<const DeviceInfo*, std::vector<Problem>>> by_device;
  const auto add = [&](const DeviceInfo& tuned, const Problem& problem) {
    if (arithmetic_of(problem.type) != problem.type) return;
    auto& [device, kinds] = by_device[tuned.id];
    device = &tuned;
    const Problem kind = square_like(problem, 0);
    if (std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
  };
  for (const PortfolioResult& result : report.portfolios) {
    if (result.members > 0) add(result.device, result.family);
  }
  for (const TuneResult& result : report.results) {
    if (result.winner) add(result.device, result.problem);
  }
  auto devices_left = static_cast<double>(by_device.size());
  for (const auto& [id, entry] : by_device) {
    const Budget share(now() + budget.left() / devices_left--, *settings.interrupted_at);
    try {
      if (share.left() > 0) measure_on(*entry.first, entry.second, settings.database, share);
    } catch (const std::runtime_error& error) {
      settings.warn(fmt::format("{} was not compared with the host's BLAS: {}", id, error.what()));
    }
  }
}

}  // namespace tilefit
