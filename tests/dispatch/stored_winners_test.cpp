// Which winner answers, on devices that are only described.
#include "dispatch/select/stored_winners.hpp"

#include <doctest/doctest.h>

#include "kernels/cholesky/cholesky.hpp"
#include "kernels/gemm/gemm.hpp"
#include "tests/support/fake_variant.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/small_problems.hpp"
#include "tests/support/winners.hpp"

namespace tilefit::test {
namespace {

DeviceInfo card(const std::string& model, const std::string& architecture, int units) {
  return {.name = model,
          .hardware = {"vendor", model, architecture, units},
          .software = {"opencl", "1", "1"},
          .max_group_size = 256,
          .local_bytes = 48 << 10};
}

TEST_CASE("winners are ranked from exact to nearest to related hardware and from the user to the site") {
  const User user;
  const FakeGemm fake("abcdefgh");
  const DeviceInfo ours = card("big", "arch", 100);
  const auto add = [&](const char* file, const DeviceInfo& device, const Problem& problem, int letter) {
    store_winner(user.path(file), winner_row(device, problem, {&fake, {letter}}));
  };
  add("user", card("other", "alien", 100), square(512), 'h');
  add("user", card("small", "arch", 20), square(512), 'f');
  add("user", card("large", "arch", 90), square(64), 'e');
  add("user", ours, square(4096), 'd');
  add("site", ours, square(400), 'c');
  add("site", ours, square(512), 'b');
  add("user", ours, square(512), 'a');
  add("user", ours, {.type = Type::f64, .m = 512, .n = 512, .k = 512}, 'g');

  std::string order;
  std::string hints;
  const Proposals proposals =
      rank_winners(load_catalog({user.path("user"), user.path("site")}), {&fake}, {square(512), ours});
  for (const Candidate& candidate : proposals.candidates) {
    order += static_cast<char>(candidate.choice.config[0]);
    hints += candidate.needs_check ? 'y' : 'n';
  }
  CHECK(order == "abcdef");
  CHECK(hints == "nnnnyy");
  CHECK(proposals.candidates[1].match == Match::exact);
  CHECK(proposals.candidates[2].match == Match::nearest);
}

TEST_CASE("a winner whose tiles would be mostly empty gives way to the default") {
  const User user;
  const DeviceInfo ours = card("big", "arch", 100);
  store_winner(user.database(),
               winner_row(ours, square(4096), default_choices(built_in_variants(), {square(4096), ours}).front()));
  const Catalog catalog = load_catalog({user.database()});
  CHECK(rank_winners(catalog, built_in_variants(), {square(3000), ours}).candidates.size() == 1);
  const Proposals tiny = rank_winners(catalog, built_in_variants(), {{.m = 8, .n = 8, .k = 8, .batch = 100000}, ours});
  CHECK(tiny.candidates.empty());
  CHECK(tiny.skipped.size() == 1);
}

TEST_CASE("a kernel for small matrices that won a batch is not used for one large matrix") {
  const DeviceInfo ours = nvidia_device(90, "cuda");
  const Problem products{.m = 8, .n = 8, .k = 8, .batch = 4096};
  const Problem factors{.op = ops::potrf, .n = 32, .batch = 4096, .uplo = Uplo::lower};
  for (const auto& [name, batch] :
       {std::pair("gemm_plain", products), {"gemm_direct", products}, {"cholesky_team", factors}}) {
    const User user;
    const Variant* variant = find_variant(built_in_variants(), name);
    store_winner(user.database(), winner_row(ours, batch, {variant, variant->suggestions({batch, ours}).at(0)}));
    Problem other = batch;
    other.batch = 5000;
    const Catalog catalog = load_catalog({user.database()});
    CHECK(rank_winners(catalog, built_in_variants(), {other, ours}).candidates.size() == 1);
    other = other.op == ops::gemm ? square(4096) : Problem{.op = ops::potrf, .n = 4096, .uplo = Uplo::lower};
    CHECK(rank_winners(catalog, built_in_variants(), {other, ours}).candidates.empty());
  }
}

TEST_CASE("a native factorisation's winner does not keep the tensor cores from another math mode") {
  const User user;
  const DeviceInfo ours = nvidia_device(90, "cuda");
  Problem problem{.op = ops::potrf, .n = 8192, .uplo = Uplo::lower};
  store_winner(user.database(), winner_row(ours, problem, first_defaults(built_in_variants(), ours)(problem)));
  const Catalog catalog = load_catalog({user.database()});
  problem.n = 16384;
  CHECK(rank_winners(catalog, built_in_variants(), {problem, ours}).candidates.size() == 1);
  problem.math = Math::split;
  CHECK(rank_winners(catalog, built_in_variants(), {problem, ours}).candidates.empty());
}

TEST_CASE("a neighbour's winner keeps its program and is cut anew where its grid would leave units idle") {
  const User user;
  const DeviceInfo ours = card("big", "arch", 100);
  const auto tiled = [](int split) {
    return parse_choice(built_in_variants(),
                        {"gemm_tiled", R"({"group_m":16,"group_n":16,"split_k":)" + std::to_string(split) + "}", "{}"});
  };
  store_winner(user.database(), winner_row(ours, {.m = 64, .n = 3200, .k = 4096}, tiled(1)));
  const auto chosen_for = [&](Size n) {
    return rank_winners(load_catalog({user.database()}), built_in_variants(), {{.m = 64, .n = n, .k = 4096}, ours})
        .candidates.at(0)
        .choice;
  };
  CHECK((chosen_for(3196) == tiled(1)));
  CHECK((chosen_for(3840) == tiled(2)));
}

TEST_CASE("a winner that never met the tensor cores gives way to them and f16 winners serve bf16") {
  const User user;
  const DeviceInfo cuda = nvidia_device(90, "cuda");
  const auto store_default = [&](const DeviceInfo& device, const Problem& problem) {
    store_winner(user.database(),
                 winner_row(device, problem, default_choices(built_in_variants(), {problem, device}).front()));
  };
  const auto candidates = [&](Type type, Math math) {
    const Problem problem{.type = type, .math = math, .m = 4096, .n = 4096, .k = 4096};
    return rank_winners(load_catalog({user.database()}), built_in_variants(), {problem, cuda}).candidates;
  };
  const Problem halves{.type = Type::f16, .m = 4096, .n = 4096, .k = 4096};
  store_default(nvidia_device(90, "opencl"), square(4096));
  store_default(nvidia_device(90, "opencl"), halves);
  CHECK(candidates(Type::f32, Math::native).at(0).needs_check);
  CHECK(candidates(Type::f16, Math::native).empty());
  store_default(cuda, square(4096));
  CHECK(candidates(Type::f32, Math::tf32).empty());
  store_default(cuda, halves);
  CHECK(candidates(Type::bf16, Math::native).at(0).choice.variant == &gemm_wgmma());
}

}  // namespace
}  // namespace tilefit::test
