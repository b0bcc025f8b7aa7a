// How portfolios are made. A simulated card gives the times, so nothing here depends on the machine's speed.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "base/text.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/gemm/grid_costs.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/skip.hpp"
#include "tuner/measure/operand_pool.hpp"
#include "tuner/portfolio/checks.hpp"
#include "tuner/portfolio/incumbent.hpp"
#include "tuner/portfolio/validation.hpp"
#include "tuner/run/budget.hpp"
#include "tuner/run/shard.hpp"

namespace tilefit::test {
namespace {

TEST_CASE("a cost model's weights are found despite outliers") {
  constexpr auto terms = std::to_array<CostTerm>(
      {{"a", CostKind::arithmetic}, {"b", CostKind::memory}, {"c", CostKind::serial}, {"idle", CostKind::serial}});
  const Costs truth{3e-9, 5e-12, 4e-6};
  Random random(1);
  std::vector<Observation> observations;
  for (int i = 0; i < 200; ++i) {
    const Costs counts{std::exp(8 + 5 * random.real()), std::exp(14 + 5 * random.real()), 1, 0};
    observations.push_back({counts, CostSums(terms, counts, truth).seconds() * (i % 20 == 0 ? 10 : 1)});
  }
  const Costs weights = fit_weights(terms, observations);
  for (size_t i = 0; i < 3; ++i) CHECK(std::abs(weights[i] / truth[i] - 1) < 0.05);
  CHECK(weights[3] == 0);
}

TEST_CASE("a config compiles to one program for all problems of its family") {
  const DeviceInfo device = nvidia_device(90, "cuda");
  Random random(2);
  for (const auto& [op, type] : {std::pair<Op, Type>{ops::gemm, Type::f32},
                                 {ops::gemm, Type::f64},
                                 {ops::gemm, Type::f16},
                                 {ops::potrf, Type::f32},
                                 {ops::potrf, Type::f64}}) {
    const std::vector<Problem> families = families_of(built_in_variants(), device, op, type, Math::native);
    for (int i = 0; i < 60; ++i) {
      Problem problem = draw_shape(op, type, Math::native, device, {}, random).problem;
      if (i % 3 == 0) problem.align = max_align;  // As with padded columns.
      const Portfolio portfolio{family_of({problem, device}).value()};
      INFO(describe(problem));
      CHECK(std::ranges::count(families, portfolio.family) == 1);
      CHECK(portfolio.family.align <= problem.align);
      for (const Choice& choice : default_choices(built_in_variants(), {problem, device})) {
        CHECK(choice.variant->source(choice.config, {portfolio.planned(problem), device}).key() ==
              choice.variant->source(choice.config, {portfolio.family, device}).key());
      }
    }
  }
  CHECK(families_of(built_in_variants(), device, ops::gemm, Type::c32, Math::native).empty());
}

TEST_CASE("no training shape is round in all its sizes") {
  const DeviceInfo device = nvidia_device(90, "cuda");
  const Problem family = families_of(built_in_variants(), device, ops::potrf, Type::f32, Math::native).front();
  Random random(1);
  std::set<Size> single_orders;
  for (const Shape& shape : draw_shapes(family, device, {}, 3000, random)) {
    if (shape.problem.batch == 1) single_orders.insert(shape.problem.n);
  }
  for (const Size order : {96, 160, 224}) CHECK(single_orders.contains(order));
  for (const Size order : {100, 128, 256, 500, 512}) CHECK_FALSE(single_orders.contains(order));
}

TEST_CASE("a config is verified only on problems that its model covers") {
  const DeviceInfo device = nvidia_device(90, "cuda");
  const Problem family = families_of(built_in_variants(), device, ops::potrf, Type::f32, Math::native).front();
  Problem large = family;
  large.n = 1600;
  large.batch = 1;
  const Checks checks(family, device, {family, large});
  for (const Variant* variant : {&cholesky_team(), &cholesky_tiles()}) {
    const Choice choice{variant, variant->suggestions({family, device}).at(0)};
    const std::vector<Problem> problems = checks.problems_for(choice);
    CHECK(std::ranges::count(problems, large) == (variant == &cholesky_tiles() ? 1 : 0));
    for (const Problem& problem : problems) CHECK(launches_of(choice, {problem, device}).size() == 1);
  }
}

TEST_ON_EACH_DEVICE("each factorisation that is timed gets a positive definite matrix and an info of its own") {
  Compiler compiler(rig.device(), BinaryCache());
  const DeviceInfo& device = rig.device().info();
  const Problem problem{.op = ops::potrf, .type = Type::f64, .n = 21, .batch = 3, .uplo = Uplo::upper, .align = 8};
  CHECK(OperandPool::holds(problem, device, 2));
  CHECK_FALSE(OperandPool::serves(problem, device));
  OperandPool pool(compiler, rig.queue(), problem.type);
  const std::unique_ptr<Plan> plan =
      build_plan(default_choices(built_in_variants(), {problem, device}).at(0), problem, {compiler, 0});
  const std::array calls{pool.next(problem, layouts_for(problem)), pool.next(problem, layouts_for(problem))};
  const auto failures_in = [&](const Operands& x) {
    std::array<std::int32_t, 3> info{};
    rig.queue().read(info.data(), x.info.memory, 4 * x.info.offset, sizeof info);
    return 3 - std::ranges::count(info, 0);
  };
  plan->enqueue(rig.queue(), calls[0]);
  CHECK(failures_in(calls[0]) == 3);
  for (const Operands& x : calls) pool.refresh(problem, x);
  for (const Operands& x : calls) plan->enqueue(rig.queue(), x);
  for (const Operands& x : calls) CHECK(failures_in(x) == 0);
}

TEST_CASE("shards divide the families without a gap") {
  const std::vector<Problem> all =
      families_of(built_in_variants(), nvidia_device(90, "cuda"), ops::gemm, Type::f32, Math::native);
  for (const Size count : {1, 3, 8, 11}) {
    std::vector<Problem> joined;
    for (Size index = 0; index < count; ++index)
      std::ranges::copy(share_of_families(all, {index, count}), std::back_inserter(joined));
    CHECK((joined == all));
  }
}

// A card on which the defaults' favourite, a large tile, is slower than they believe.
class SimulatedCard {
 public:
  const DeviceInfo device = nvidia_device(90, "cuda");

  double seconds_of(const Choice& choice, const Problem& problem) const {
    const Costs counts = choice.variant->costs(choice.config, {problem, device});
    const auto count = [&](std::string_view name) {
      return counts[std::ranges::find(grid_cost_terms(), name, &CostTerm::name) - grid_cost_terms().begin()];
    };
    const double tile = choice.config[0] * choice.config[1] * (choice.variant == &gemm_direct() ? 1000 : 1);
    const double step = (tile + 1000) * (tile > 8192 ? 8e-12 : 4e-12);
    return std::max(step * count("round_steps"), count("serial_input") / 2e12) + 3e-6 * (1 + count("reductions"));
  }

  Timer timer() const {
    return [this](const Survey& survey) {
      std::vector<double> seconds;
      for (Survey::Run run : survey.runs) {
        run.problem.align = run.align;
        seconds.push_back(seconds_of(run.choice, run.problem));
      }
      return seconds;
    };
  }
};

TEST_CASE("a portfolio beats the defaults and nears the best of its configs on shapes that it has not seen") {
  const SimulatedCard card;
  const Registry& registry = built_in_variants();
  const Problem family = families_of(registry, card.device, ops::gemm, Type::f32, Math::native).back();
  Random random(3);
  const std::vector<Shape> shapes = draw_shapes(family, card.device, {}, 424, random);
  Training training(family, card.device, {shapes.begin(), shapes.begin() + 384});
  Proposer proposer(family, card.device, registry, training.problems(), 1);
  std::vector<Choice> tried;
  while (tried.size() < 30) {
    const Choice choice = proposer.next({}, training.leaders()).value();
    CHECK(std::ranges::count(tried, choice) == 0);
    CHECK(training.add(tried.emplace_back(choice), card.timer()));
  }
  const std::vector<Member> before = training.portfolio().members;
  Training failing = training;
  CHECK_FALSE(failing.refine([](const Survey& /*survey*/) { return std::vector<double>(); }));
  CHECK(std::ranges::equal(failing.portfolio().members, before, {}, &Member::weights, &Member::weights));
  CHECK(training.refine(card.timer()));
  CHECK(training.refine(card.timer()));
  CHECK_FALSE(training.refine(card.timer()));
  const Portfolio portfolio = training.portfolio();
  CHECK(portfolio.members.size() <= 32);

  std::vector<TestShape> tests;
  double log_kept = 0;
  for (const Shape& shape : std::span(shapes).subspan(384)) {
    tests.push_back({shape, default_choices(registry, {shape.problem, card.device}).front()});
    const Problem planned = portfolio.planned(shape.problem);
    double best = never;
    for (const Choice& choice : tried) {
      for (const Launch& launch : launches_of(choice, {planned, card.device}))
        best = std::min(best, card.seconds_of(launch.choice, planned));
    }
    log_kept += std::log(best / card.seconds_of(portfolio.rank({shape.problem, card.device}).at(0).choice, planned));
  }
  CHECK(std::exp(log_kept / 40) > 0.95);

  const Portfolio of_one{family, {portfolio.members.back()}};
  const std::vector<Gain> gains = gains_over_defaults({portfolio, of_one}, tests, card.device, card.timer());
  CHECK(gains[0].shapes == 40);
  CHECK(gains[0].mean > 1.1);
  CHECK(gains[1].mean < gains[0].mean);
  CHECK_FALSE(training.add(tried.front(), [](const Survey& /*failing*/) { return std::vector<double>(); }));
}

TEST_CASE("the first configs that a family tries are the defaults of most of its shapes") {
  const DeviceInfo device = nvidia_device(90, "cuda");
  const Registry& registry = built_in_variants();
  const Problem family = families_of(registry, device, ops::gemm, Type::f64, Math::native).front();
  Random random(8);
  const std::vector<Shape> shapes = draw_shapes(family, device, {}, 328, random);
  Proposer proposer(family, device, registry, Training(family, device, shapes).problems(), 1);
  std::set<std::string> programs;
  const auto program_of = [&](const Choice& choice) {
    return choice.variant->source(choice.config, {family, device}).key();
  };
  while (programs.size() < 25) programs.insert(program_of(proposer.next({}, {}).value()));
  const auto has_its_default = [&](const Shape& shape) {
    return programs.contains(program_of(default_choices(registry, {shape.problem, device}).front()));
  };
  CHECK(std::ranges::count_if(std::span(shapes).last(200), has_its_default) > 140);
}

TEST_CASE("screening a config costs about what its shapes take at the roofline") {
  const SimulatedCard card;
  const Problem family = families_of(built_in_variants(), card.device, ops::gemm, Type::f32, Math::native).front();
  Random random(6);
  const std::vector<Shape> shapes = draw_shapes(family, card.device, {}, Training::round_shapes, random);
  double at_roofline = 0;
  for (const Shape& shape : shapes) at_roofline += shape.least_seconds;
  double spent = 0;
  const Timer counting = [&](const Survey& survey) {
    std::vector<double> seconds = card.timer()(survey);
    for (const double each : seconds) spent += each;
    return seconds;
  };
  Training training(family, card.device, shapes);
  Proposer proposer(family, card.device, built_in_variants(), training.problems(), 1);
  for (int i = 0; i < 10; ++i) REQUIRE(training.add(proposer.next({}, {}).value(), counting));
  CHECK(spent / 10 < at_roofline);
}

TEST_CASE("a config joins a portfolio for shapes where it is only predicted and leaves if timings refute that") {
  const SimulatedCard card;
  const Problem family = families_of(built_in_variants(), card.device, ops::gemm, Type::f32, Math::native).front();
  const auto tiled = [](const char* config) { return parse_choice(built_in_variants(), {"gemm_tiled", config, "{}"}); };
  const Choice small = tiled(R"({"tile_m":64,"tile_n":64})");
  std::vector<Shape> shapes;
  // First whole waves, where the wider tile is faster, and then matrices that it does not divide.
  for (Size i = 0; i < 128; ++i)
    shapes.push_back({{.m = 2112 * (1 + i % 4), .n = 512 * (1 + i % 7), .k = 64 * (2 + i % 9)}, 1e-3, 1});
  for (Size i = 0; i < 128; ++i) shapes.push_back({{.m = 2112, .n = 192, .k = 512, .batch = 20 + i}, 1e-3, 1});
  const Timer slow_on_batches = [&](const Survey& survey) {
    std::vector<double> seconds = card.timer()(survey);
    for (size_t i = 0; i < seconds.size(); ++i) {
      if (survey.runs[i].problem.batch > 1 && survey.runs[i].choice.config[1] == 64) seconds[i] *= 2;
    }
    return seconds;
  };
  Training training(family, card.device, shapes);
  REQUIRE(training.add(tiled(R"({"tile_m":64,"tile_n":128})"), slow_on_batches));
  REQUIRE(training.add(small, slow_on_batches));
  CHECK(training.portfolio().members.size() == 2);
  REQUIRE(training.refine(slow_on_batches));
  REQUIRE(training.portfolio().members.size() == 1);
  CHECK((training.portfolio().members[0].choice != small));
}

TEST_CASE("a stored portfolio is replaced only after each member has been timed or has failed") {
  const DeviceInfo device = nvidia_device(90, "cuda");
  const Problem family = families_of(built_in_variants(), device, ops::gemm, Type::f32, Math::native).front();
  Proposer proposer(family, device, built_in_variants(), {family}, 1);
  Proposer earlier = proposer;
  const Portfolio stored{family, {{earlier.next({}, {}).value()}, {earlier.next({}, {}).value()}}};
  const Choice& first = stored.members[0].choice;
  const Choice& second = stored.members[1].choice;

  SUBCASE("another config's failure changes nothing") {
    Incumbent incumbent(stored, proposer);
    incumbent.note_timed(proposer.next({}, {}).value());
    incumbent.note_failed(earlier.next({}, {}).value());
    CHECK_FALSE(incumbent.may_be_replaced());
    incumbent.note_timed(proposer.next({}, {}).value());
    CHECK(incumbent.may_be_replaced());
    CHECK(incumbent.rival().has_value());
  }
  SUBCASE("a member fails now") {
    Incumbent incumbent(stored, proposer);
    incumbent.note_failed(first);
    CHECK_FALSE(incumbent.may_be_replaced());
    incumbent.note_timed(second);
    CHECK(incumbent.may_be_replaced());
    CHECK_FALSE(incumbent.rival().has_value());
  }
  SUBCASE("a member failed in an earlier run") {
    proposer.rule_out(first);
    Incumbent incumbent(stored, proposer);
    incumbent.note_timed(second);
    CHECK(incumbent.may_be_replaced());
    CHECK_FALSE(incumbent.rival().has_value());
  }
}

TEST_SUITE("alone") {
  TEST_CASE("tune without problems stores a portfolio and says what it gained") {
    const User user;
    const Finished finished = user.tune_until_reached({"--device", "cpu", "--op", "gemm", "--type", "f32"});
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    const nlohmann::json made = nlohmann::json::parse(finished.out)["portfolios"].at(0);
    CHECK(made["test_shapes"] >= 8);
    CHECK(made["used"] == (made["gain"] > 1));
    CHECK(user.count("SELECT count(*) FROM members") == made["members"]);
    CHECK(user.count("SELECT count(*) FROM winners") == 0);
    const nlohmann::json row = user.json({"explain", "--device", "cpu", "--shape", "100x37x200"})["results"][0];
    CHECK(row["match"] == (made["used"] == true ? "model" : "none"));
  }

  TEST_CASE("MPI ranks divide the portfolios and rank 0 stores them") {
    ONLY_IN_THE_FULL_RUN();
    const User user;
    Finished finished;
    for (int seconds = 40; seconds == 40 || contains(finished.err, "the budget ended before"); seconds *= 2) {
      REQUIRE_MESSAGE(seconds < 1000, finished.err);
      finished = Running({"/usr/bin/mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "2",
                          built("tilefit"), "tune", "--mpi", "--device", "cpu", "--op", "gemm", "--json", "--budget",
                          std::to_string(seconds)},
                         user.variables())
                     .wait();
    }
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    CHECK(nlohmann::json::parse(finished.out)["portfolios"].size() == 2);
    CHECK(user.query("SELECT type FROM portfolios JOIN problems ON id = problem ORDER BY 1") == Words{"f32", "f64"});
  }
}

}  // namespace
}  // namespace tilefit::test
