#include "dispatch/offload/leads.hpp"

#include "base/text.hpp"
#include "db/store.hpp"
#include "dispatch/select/stored.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/inverse/inverse.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

// As much as a library must win by in the tuner.
constexpr double least_lead = 1.03;
// Gathering and scattering move each matrix twice more, which a batch that is bound by memory pays for in full.
constexpr double least_lead_by_pointers = 2.4;

constexpr Size least_factor = 256;
constexpr Size least_solve = 512;
constexpr Size largest_order = 16384;

bool is_replaced(std::string_view library) { return library == "cublas" || library == "cusolver"; }

// The ranges around the rows that are well ahead on sm_90 with what is built in. Each has about the least lead that was
// measured in it.
double lead_on_hopper(const Problem& p) {
  const bool is_real = real_types.has(p.type);
  if (p.op == ops::gemm) {
    const Size least = std::min({p.m, p.n, p.k});
    if (p.batch > 1) return is_real && p.batch >= 1000 && std::max({p.m, p.n, p.k}) <= 8 ? 2.5 : 0;
    if (narrow_types.has(p.type)) return p.align <= 4 && least >= 1024 ? 1.5 : 0;
    return p.math == Math::tf32 && p.align < max_align && least >= 2048 ? 1.2 : 0;
  }
  if (p.op == ops::potrf && p.batch > 1) return is_real && p.batch >= 64 && p.n <= 512 ? 2.5 : 0;
  if (p.op == ops::potrf) return p.n >= least_factor && p.n <= (is_real ? largest_order : 2048) ? 1.1 : 0;
  if (!is_real) return 0;
  if (p.batch > 1) return p.op == ops::potrs && p.batch >= 1000 && p.n <= 128 ? 2.5 : 0;
  const Size order = order_of(p);
  const bool is_solve = p.op == ops::trsm || p.op == ops::potrs || p.op == ops::potri;
  return is_solve && order >= least_solve && order <= largest_order ? 1.1 : 0;
}

// Portfolios serve GEMM and real Cholesky. These have none, and their kernels change with their sizes.
std::vector<Problem> ladder_of_solves(Type type, Uplo uplo) {
  std::vector<Problem> ladder;
  for (Size n = least_solve; n <= largest_order; n *= 2) {
    ladder.push_back({.op = ops::potri, .type = type, .n = n, .uplo = uplo});
    for (const Size columns : {Size{1}, Size{16}, n}) {
      ladder.push_back({.op = ops::potrs, .type = type, .n = n, .k = columns, .uplo = uplo});
      for (const Trans trans : {Trans::none, Trans::transpose}) {
        Problem solve{.op = ops::trsm, .type = type, .m = n, .n = columns, .transa = trans, .uplo = uplo};
        ladder.push_back(solve);
        std::swap(solve.m, solve.n);
        solve.side = Side::right;
        ladder.push_back(solve);
      }
    }
  }
  ladder.push_back({.op = ops::potrf, .type = type, .n = 32, .batch = 1000, .uplo = uplo});
  return ladder;
}

// Portfolios leave large and complex matrices to the defaults. An odd order leaves the columns unaligned.
std::vector<Problem> ladder_of_factors(Type type, Uplo uplo) {
  std::vector<Problem> ladder;
  for (Size n = least_factor; n <= largest_order; n *= 2) {
    ladder.push_back({.op = ops::potrf, .type = type, .n = n, .uplo = uplo});
    ladder.push_back({.op = ops::potrf, .type = type, .n = n - 1, .uplo = uplo, .align = bytes_of(type)});
  }
  return ladder;
}

}  // namespace

Leads::Leads(DeviceInfo device, const std::vector<Path>& databases, bool with_builtin)
    : device_(std::move(device)), has_ranges_(with_builtin && device_.hardware.architecture == "sm_90") {
  const auto if_known = [](const db::ProblemRow& row, const auto& take) {
    try {
      take(problem_of(row));
    } catch (const Error&) {
      // A later release's problem is never called through this one.
    }
  };
  for (const Path& path : databases) {
    try {
      db::Store store = db::Store::open_for_reading(path);
      for (const db::BenchmarkRow& side : store.benchmarks(row_of(device_))) {
        if (side.role == "peer" && is_replaced(side.name) && side.ratio)
          if_known(side.problem, [&](const Problem& problem) { benchmarked_.emplace(problem, *side.ratio); });
      }
      for (const db::WinnerRow& winner : store.winners()) {
        if (has_identity_of(winner.device, device_))
          if_known(winner.problem, [&](const Problem& problem) {
            tuned_.emplace(problem, Tuned{path, winner.seconds});
          });
      }
    } catch (const db::Error&) {
      // The handle says why.
    }
  }
}

bool Leads::is_ahead(const Problem& problem, Batching batching) const {
  return lead_of(problem) >= (batching == Batching::pointers ? least_lead_by_pointers : least_lead);
}

// Tuning changes our kernel, so a benchmark speaks only where the tuner has not compared.
double Leads::lead_of(const Problem& problem) const {
  if (const auto tuned = tuned_.find(problem); tuned != tuned_.end()) {
    if (const double lead = lead_in_trials(problem, tuned->second); lead > 0) return lead;
  }
  if (const auto known = benchmarked_.find(problem); known != benchmarked_.end()) return known->second;
  return has_ranges_ ? lead_on_hopper(problem) : 0;
}

// Trials are many, so they are read for the problems that come.
double Leads::lead_in_trials(const Problem& problem, const Tuned& tuned) const {
  double lead = 0;
  try {
    for (const db::TrialRow& trial :
         db::Store::open_for_reading(tuned.database).trials(row_of(device_), row_of(problem))) {
      if (is_replaced(trial.choice.kernel) && trial.seconds) lead = *trial.seconds / tuned.seconds;
    }
  } catch (const db::Error&) {
    // It was readable a moment ago. The other sources decide.
  }
  return lead;
}

std::vector<Problem> Leads::typical_problems() const {
  std::vector<Problem> problems;
  for (const auto& [problem, tuned] : tuned_) problems.push_back(problem);
  for (const auto& [problem, lead] : benchmarked_) problems.push_back(problem);
  for (const Type type : {Type::f32, Type::f64, Type::c32, Type::c64}) {
    for (const Uplo uplo : {Uplo::lower, Uplo::upper}) {
      std::ranges::copy(ladder_of_factors(type, uplo), std::back_inserter(problems));
      std::ranges::copy(ladder_of_solves(type, uplo), std::back_inserter(problems));
    }
  }
  std::erase_if(problems, [&](const Problem& problem) { return !is_ahead(problem, Batching::strided); });
  return problems;
}

Path unprepared_list(const Path& cache, const DeviceInfo& device) {
  if (cache.empty()) return {};
  return cache / "unprepared" / (hash_of(identity_text(device.hardware, device.software)) + ".csv");
}

}  // namespace tilefit
