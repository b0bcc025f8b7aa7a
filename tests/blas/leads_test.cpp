// Where the drop-in for cuBLAS and cuSOLVER expects to be faster.
#include "dispatch/offload/leads.hpp"

#include <doctest/doctest.h>

#include "kernels/cholesky/cholesky.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/winners.hpp"

namespace tilefit::test {
namespace {

DeviceInfo card(const std::string& architecture) {
  return {.name = "a card",
          .hardware = {"nvidia", "a card", architecture, 100},
          .software = {"cuda", "13.0", "NVRTC 13.0"}};
}

constexpr Problem factorisation{.op = ops::potrf, .type = Type::f64, .n = 2048, .uplo = Uplo::lower};
constexpr Problem product{.m = 512, .n = 512, .k = 512};

TEST_CASE("a lead is assumed only on an architecture that was measured") {
  const Leads hopper(card("sm_90"), {}, true);
  CHECK(hopper.is_ahead(factorisation, Batching::strided));
  CHECK_FALSE(hopper.is_ahead(factorisation, Batching::pointers));
  CHECK_FALSE(hopper.is_ahead(product, Batching::strided));
  const std::vector<Problem> typical = hopper.typical_problems();
  // No portfolio has the kernels of these, so a first run would pass them on.
  for (const Problem& problem : {Problem{.op = ops::potrf, .type = Type::f64, .n = 4096, .uplo = Uplo::lower},
                                 Problem{.op = ops::potrf, .n = 8191, .uplo = Uplo::upper, .align = 4},
                                 Problem{.op = ops::potrf, .type = Type::c64, .n = 1024, .uplo = Uplo::lower}})
    CHECK_MESSAGE(std::ranges::count(typical, problem) == 1, describe(problem));
  for (const Problem& problem : typical) CHECK_NOTHROW(require_sensible_sizes(problem));

  for (const Leads& unknown : {Leads(card("sm_80"), {}, true), Leads(card("sm_90"), {}, false)}) {
    CHECK_FALSE(unknown.is_ahead(factorisation, Batching::strided));
    CHECK(unknown.typical_problems().empty());
  }
}

TEST_CASE("a stored comparison decides the lead for its own problem") {
  const User user;
  const DeviceInfo device = card("sm_90");
  db::Store store = db::Store::open_for_writing(user.database());
  const auto is_ahead = [&](const Problem& problem) {
    return Leads(device, {user.path("missing.db"), user.database()}, true).is_ahead(problem, Batching::strided);
  };
  const auto bench = [&](const Problem& problem, const std::string& peer, double ratio) {
    store.add_benchmarks(row_of(device),
                         {{row_of(problem), "ours", "default", 1, 1}, {row_of(problem), "peer", peer, ratio, ratio}});
  };
  bench(factorisation, "cusolver", 0.9);
  CHECK_FALSE(is_ahead(factorisation));
  bench(product, "clblast", 2);
  CHECK_FALSE(is_ahead(product));
  bench(product, "cublas", 2);
  CHECK(is_ahead(product));

  const db::WinnerRow winner = winner_row(device, product, {&gemm_plain(), {16}});
  for (const double ratio : {1.01, 1.2}) {
    store.promote(store.begin_run(winner.device, {}), winner,
                  {{{"cublas", "{}", "{}"}, "final", "measured", ratio * winner.seconds, 0}});
    CHECK(is_ahead(product) == (ratio > 1.03));
  }
}

}  // namespace
}  // namespace tilefit::test
