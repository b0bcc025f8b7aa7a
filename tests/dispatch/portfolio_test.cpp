// What is done with stored portfolios: choosing from them, sharing them, and running them without a compiler.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "db/builtin.hpp"
#include "db/portfolios.hpp"
#include "dispatch/select/dispatcher.hpp"
#include "dispatch/select/stored_portfolios.hpp"
#include "kernels/check/known_answers.hpp"
#include "kernels/check/random.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "tests/support/forwarding_device.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/small_problems.hpp"
#include "tests/support/winners.hpp"
#include "tuner/run/run_log.hpp"

namespace tilefit::test {
namespace {

// Two of the family's defaults. The first is expected to win where k is long, and the second where it is short.
db::PortfolioRow two_members(const DeviceInfo& device, const Problem& problem) {
  const Problem family = family_of({problem, device}).value();
  const std::vector<Choice> defaults = default_choices(built_in_variants(), {family, device});
  const std::string steps = device.kind == DeviceKind::cpu ? "tile_steps" : "steps";
  const std::string calls = device.kind == DeviceKind::cpu ? "matrices" : "calls";
  return {row_of(device),
          row_of(family),
          "tuned",
          1.25,
          0.5,
          16,
          {{row_of(defaults.at(0), device), fmt::format(R"({{"{}":0.001}})", calls)},
           {row_of(defaults.at(1), device), fmt::format(R"({{"{}":1e-05}})", steps)}}};
}

void store(const Path& database, const db::PortfolioRow& portfolio) {
  db::Store::open_for_writing(database).set_portfolio(portfolio);
}

Proposals proposed(const db::PortfolioRow& row, const Problem& problem, const DeviceInfo& device,
                   StoredPortfolios::Which which = StoredPortfolios::Which::own) {
  Catalog catalog;
  catalog.add_portfolios({row}, 0);
  return StoredPortfolios(catalog, built_in_variants(), which).propose({problem, device});
}

TEST_CASE("an application's row that the model serves near the roofline gets no trial" * doctest::test_suite("alone")) {
  const User user;
  const DeviceInfo device = select_devices(list_devices(), "cpu").front();
  store(user.database(), two_members(device, {.m = 1024, .n = 1024, .k = 1024}));
  // By these the product takes two seconds, which is more than is predicted.
  db::Store::open_for_writing(user.database())
      .set_ceilings(row_of(device), {{"f32_gflops", 1}, {"memory_gbps", 1}, {"launch_seconds", 1e-6}});
  const nlohmann::json tuned = user.json({"tune", "--device", "cpu", "--budget", "50s", "--workload",
                                          user.write("calls.csv", "m,n,k,calls\n1024,1024,1024,100\n")});
  CHECK(tuned["results"].at(0)["exempt"] == "near_limit");
  CHECK(tuned["totals"].at(0)["calls"] == 100);
  CHECK(user.count("SELECT count(*) FROM trials") == 0);
}

TEST_CASE("a portfolio serves its family on its hardware and back end if it beat the defaults") {
  const DeviceInfo device = nvidia_device(90, "cuda");
  const Problem problem{.type = Type::f16, .m = 512, .n = 256, .k = 4096};
  db::PortfolioRow row = two_members(device, problem);
  const auto first_of = [&](const Problem& asked) { return proposed(row, asked, device).candidates.at(0); };
  const auto is_refused = [&](const Problem& asked, const DeviceInfo& on) {
    return proposed(row, asked, on).candidates.empty();
  };

  CHECK(first_of(problem).predicted_seconds == doctest::Approx(1e-3));
  CHECK(first_of({.type = Type::f16, .m = 512, .n = 256, .k = 64}).predicted_seconds < 0.9e-3);
  CHECK_FALSE(first_of(problem).needs_check);
  CHECK(first_of({.type = Type::bf16, .m = 512, .n = 256, .k = 4096}).needs_check);
  CHECK(is_refused({.type = Type::f16, .m = 511, .n = 256, .k = 4096}, device));
  CHECK(is_refused({.type = Type::f16, .m = 512, .n = 256, .k = 4096, .transa = Trans::transpose}, device));
  CHECK(is_refused({.type = Type::f16, .m = 512, .n = 256, .k = 0}, device));
  CHECK(is_refused(square(512), device));
  CHECK(is_refused(problem, nvidia_device(90, "opencl")));

  DeviceInfo smaller = device;
  smaller.hardware.compute_units = 114;
  CHECK(is_refused(problem, smaller));
  CHECK(proposed(row, problem, smaller, StoredPortfolios::Which::related).candidates.at(0).needs_check);
  row.gain = 0.99;
  CHECK(is_refused(problem, device));
  Catalog catalog;
  catalog.add_portfolios({row}, 0);
  CHECK(StoredPortfolios(catalog, built_in_variants(), StoredPortfolios::Which::own, Compiling::forbidden)
            .propose({problem, device})
            .candidates.size() == 2);
}

TEST_CASE("each built-in member is read whole and runs on its family") {
  const Catalog catalog = load_catalog({}, true);
  CHECK(catalog.portfolios.size() == db::built_in_portfolios().size());
  CHECK(!catalog.portfolios.empty());
  for (const db::WinnerRow& row : built_in_choices()) REQUIRE(db::has_built_in_for(row.device.architecture));
  CHECK_FALSE(db::has_built_in_for("sm_9"));
  for (const StoredPortfolio& stored : catalog.portfolios) {
    INFO(describe_family(stored.family));
    const DeviceInfo device = nvidia_device(90, stored.row->device.backend);
    const Portfolio portfolio = portfolio_of(stored, catalog, built_in_variants(), device);
    const std::vector<db::MemberRow> members = stored.members();
    CHECK((family_of({stored.family, device}) == stored.family));
    REQUIRE(portfolio.rank({stored.family, device}).size() == members.size());
    for (size_t i = 0; i < portfolio.members.size(); ++i)
      CHECK(row_of(portfolio.members[i], device).weights ==
            db::text_of_weights(db::weights_in(members[i].weights).value()));
  }
}

TEST_CASE("every Hopper card gets a built-in model for each family unless they are off") {
  const auto candidates = [](const Catalog& catalog, const Problem& problem, const DeviceInfo& device) {
    return StoredPortfolios(catalog, built_in_variants(), StoredPortfolios::Which::related)
        .propose({problem, device})
        .candidates;
  };
  const Catalog catalog = load_catalog({}, true);
  for (const char* backend : {"cuda", "opencl"}) {
    const DeviceInfo device = nvidia_device(90, backend);
    for (const auto& [op, type] : {std::pair<Op, Type>{ops::gemm, Type::f32},
                                   {ops::gemm, Type::f64},
                                   {ops::gemm, Type::f16},
                                   {ops::gemm, Type::bf16},
                                   {ops::potrf, Type::f32},
                                   {ops::potrf, Type::f64}}) {
      const std::vector<Problem> families = families_of(built_in_variants(), device, op, type, Math::native);
      CHECK(families.size() == (op == Op(ops::gemm) ? 8 : 4));
      for (const Problem& family : families)
        CHECK_MESSAGE(candidates(catalog, family, device).size() > 8, describe_family(family));
    }
  }
  const DeviceInfo hopper = nvidia_device(90, "cuda");
  const Candidate first = candidates(catalog, square(4096), hopper).at(0);
  CHECK(first.origin == Origin::builtin);
  CHECK(first.needs_check);
  CHECK(candidates(load_catalog({}, false), square(4096), hopper).empty());
  CHECK(candidates(catalog, square(4096), nvidia_device(80, "cuda")).empty());

  const auto kernel_for = [&](const Problem& problem) {
    const std::vector<Candidate> found = candidates(catalog, problem, hopper);
    return found.empty() ? "" : found.front().choice.variant->name();
  };
  const auto factoring = [](Size n, Size batch) {
    return Problem{.op = ops::potrf, .n = n, .batch = batch, .uplo = Uplo::lower};
  };
  CHECK(kernel_for({.m = 4, .n = 8, .k = 12, .batch = 300000}) == "gemm_direct");
  CHECK(kernel_for(factoring(12, 30000)) == "cholesky_team");
  CHECK(kernel_for(factoring(700, 1)) == "cholesky_tiles");
  CHECK(kernel_for(factoring(9000, 1)) == "");
}

TEST_CASE("a ranking's leader is nearly the best of all members' launches") {
  const Catalog catalog = load_catalog({}, true);
  const DeviceInfo device = nvidia_device(90, "cuda");
  const StoredPortfolios related(catalog, built_in_variants(), StoredPortfolios::Which::related);
  Random random(4);
  double log_loss = 0;
  constexpr int shapes = 300;
  for (int i = 0; i < shapes; ++i) {
    const Problem problem = ops::gemm.families->draw(i % 2 == 0 ? Type::f32 : Type::f16, Math::native, random);
    const Portfolio& portfolio = related.find(family_of({problem, device}).value(), device)->portfolio;
    double least = 1e9;
    for (const Member& member : portfolio.members) {
      for (const Launch& launch : launches_of(member.choice, {portfolio.planned(problem), device}))
        least = std::min(least, member.seconds_for(launch.counts));
    }
    const std::vector<Prediction> ranking = portfolio.rank({problem, device});
    REQUIRE(std::ranges::is_sorted(ranking, {}, &Prediction::seconds));
    const auto& [member, choice, seconds] = ranking.at(0);
    const Costs counts = choice.variant->costs(choice.config, {portfolio.planned(problem), device});
    CHECK(seconds == portfolio.members[member].seconds_for(counts));
    log_loss += std::log(seconds / least);
  }
  CHECK(log_loss / shapes < 0.005);
}

TEST_CASE("a member whose model or config is damaged is passed over") {
  const DeviceInfo device = nvidia_device(90, "cuda");
  const Problem problem = square(1024);
  const db::PortfolioRow sound = two_members(device, problem);
  CHECK(proposed(sound, problem, device).candidates.size() == 2);
  for (const char* weights : {"", "[1]", "{}", R"({"calls":-1})", R"({"calls":0})", R"({"calls":1e999})",
                              R"({"calls":"1"})", R"({"calls":1,"unheard_of":1})"}) {
    db::PortfolioRow row = sound;
    row.members[0].weights = weights;
    CHECK_MESSAGE(proposed(row, problem, device).candidates.size() == 1, weights);
  }
  for (const char* config : {R"({"tile_m":7})", R"({"tile_k":0})", R"({"unheard_of":1})", "#define"}) {
    db::PortfolioRow row = sound;
    row.members[0].choice.config = config;
    CHECK_MESSAGE(proposed(row, problem, device).candidates.size() == 1, config);
  }
}

TEST_ON_EACH_DEVICE("a model's choice comes after an exact winner and before the nearest and is right") {
  const User user;
  const DeviceInfo& device = rig.device().info();
  const Problem unaligned{.m = 70, .n = 33, .k = 50, .align = 8};
  store(user.database(), two_members(device, unaligned));
  store_winner(user.database(), winner_row(device, unaligned, {&gemm_plain(), {16}}));
  Dispatcher dispatcher(rig.device(), {.catalog = load_catalog({user.database()})});
  CHECK(dispatcher.select(unaligned).candidate.match == Match::exact);
  for (const Problem& problem : {Problem{.m = 70, .n = 34, .k = 50, .align = 8},
                                 {.m = 13, .n = 9, .k = 700},
                                 {.m = 65, .n = 65, .k = 9, .uplo = Uplo::lower, .align = 4}}) {
    const Selection& selection = dispatcher.select(problem);
    CHECK_MESSAGE(selection.candidate.match == Match::model, selection.reason);
    CHECK_FALSE(check_known_answers(*selection.plan, problem, rig.device(), rig.queue()));
  }
}

TEST_CASE("a related card's portfolio comes before this card's nearest winner") {
  const User user;
  const Rig rig("cpu");
  ForwardingDevice device(rig.device());
  device.claims().hardware.architecture = "one family";
  DeviceInfo related = device.info();
  related.hardware.model = "its sister";
  const Problem tuned{.m = 70, .n = 33, .k = 50, .align = 8};
  const Problem other{.m = 70, .n = 34, .k = 50, .align = 8};
  const auto match_of = [&](const Problem& problem) {
    return Dispatcher(device, {.catalog = load_catalog({user.database()})}).select(problem).candidate.match;
  };
  const Choice winner = default_choices(built_in_variants(), {tuned, device.info()}).at(0);
  store_winner(user.database(), winner_row(device.info(), tuned, winner));
  CHECK(match_of(other) == Match::nearest);
  store(user.database(), two_members(related, tuned));
  CHECK(match_of(other) == Match::model);
  CHECK(match_of(tuned) == Match::exact);
}

TEST_CASE("a portfolio comes before another back end's winner for the same problem") {
  const User user;
  const Rig rig("cpu");
  DeviceInfo through_cuda = rig.device().info();
  through_cuda.software.backend = "cuda";
  const Problem tuned{.m = 70, .n = 33, .k = 50, .align = 8};
  const auto match = [&] {
    return Dispatcher(rig.device(), {.catalog = load_catalog({user.database()})}).select(tuned).candidate.match;
  };
  const Choice winner = default_choices(built_in_variants(), {tuned, rig.device().info()}).at(0);
  store_winner(user.database(), winner_row(through_cuda, tuned, winner));
  CHECK(match() == Match::exact);
  store(user.database(), two_members(rig.device().info(), tuned));
  CHECK(match() == Match::model);
}

TEST_CASE("after prepare any shape runs without a compiler and before it the status says what to do") {
  const User user;
  const Rig rig("cpu");
  store(user.database(), two_members(rig.device().info(), square(64)));
  const auto plan = [&](const Problem& problem) {
    Handle handle =
        rig.handle(Options().database(user.database()).cache(user.path("kernels")).compile(TILEFIT_COMPILE_NEVER));
    tilefit_plan made = nullptr;
    const tilefit_status status = tilefit_plan_create(handle.get(), descriptor_of(problem).get(), &made);
    tilefit_plan_destroy(made);
    return status;
  };
  CHECK(plan(square(64)) == TILEFIT_NOT_PREPARED);
  CHECK(contains(tilefit_last_error(), "tilefit prepare"));

  const nlohmann::json prepared =
      user.json({"prepare", "--device", "cpu", "--op", "gemm", "--type", "f32"},
                {"TILEFIT_CACHE=" + user.path("kernels").string(), "TILEFIT_COMPILE=never"});
  CHECK(prepared["portfolios"].at(0)["members"] == 2);
  for (const Problem& problem : {square(64),
                                 square(2000),
                                 {.m = 3, .n = 2, .k = 9, .align = 4},
                                 {.m = 8, .n = 2, .k = 100000},
                                 {.m = 901, .n = 7, .k = 33, .batch = 3, .transa = Trans::transpose, .align = 4}})
    CHECK_MESSAGE(plan(problem) == TILEFIT_SUCCESS, tilefit_last_error());
  CHECK(plan({.type = Type::f64, .m = 64, .n = 64, .k = 64}) == TILEFIT_NOT_PREPARED);

  Problem layer{.m = 901, .n = 7, .k = 33, .transa = Trans::transpose};
  set_attributes(layer, "bias=row activation=gelu align=4");
  CHECK(plan(layer) == TILEFIT_NOT_PREPARED);
  const Finished with_epilogue =
      user.tilefit({"prepare", "--device", "cpu", "--type", "f32", "--bias", "row", "--activation", "gelu"},
                   {"TILEFIT_CACHE=" + user.path("kernels").string()});
  CHECK_MESSAGE(contains(with_epilogue.out, "gemm f32 any bias row activation gelu: a portfolio of 2"),
                with_epilogue.err);
  for (const Size n : {7, 3000}) {
    layer.n = n;
    CHECK_MESSAGE(plan(layer) == TILEFIT_SUCCESS, tilefit_last_error());
  }
}

TEST_CASE("portfolios are exported and imported and shown and explained and verified") {
  const User user;
  const DeviceInfo device = select_devices(list_devices(), "cpu").front();
  db::PortfolioRow row = two_members(device, square(64));
  store(user.database(), row);
  nlohmann::json shown = user.json({"show"})["portfolios"];
  CHECK(shown.at(0)["members"].at(1)["weights"]["tile_steps"] == 1e-5);
  shown[0]["origin"] = "imported";
  for (const char* name : {"shared.json", "shared.db"}) {
    const User other;
    user.json({"export", user.path(name)});
    CHECK(other.tilefit({"import", user.path(name)}).out == "1 portfolio added\n");
    CHECK(other.tilefit({"import", user.path(name)}).out == "1 portfolio kept: the database has them already\n");
    CHECK((other.json({"show"})["portfolios"] == shown));
  }

  row.gain = 2;
  store(user.path("better.db"), row);
  CHECK(user.tilefit({"import", user.path("better.db")}).out == "1 portfolio kept: they were measured here\n");
  for (const Words& files : {Words{"shared.db", "better.db"}, {"better.db", "shared.db"}}) {
    const User other;
    other.json({"import", user.path(files[0]), user.path(files[1])});
    CHECK(other.query("SELECT gain FROM portfolios") == Words{"2.0"});
  }
  row.members[0].weights = R"({"matrices":-1})";
  store(user.path("damaged.db"), row);
  CHECK(contains(User().tilefit({"import", user.path("damaged.db")}).out, "1 portfolio skipped: its weights"));

  const Words explain{"explain", "--device", "cpu", "--shape", "300x200x1000"};
  const nlohmann::json chosen = user.json(explain)["results"][0];
  CHECK(chosen["match"] == "model");
  CHECK(chosen["predicted_seconds"] == 1e-3);
  CHECK(chosen["runners_up"].at(0)["predicted_seconds"] > 1e-3);
  db::Store::open_for_writing(user.database()).quarantine({row.device, row.family, row.members[0].choice, "wrong"});
  CHECK((user.json(explain)["results"][0]["config"] == chosen["runners_up"][0]["config"]));
  CHECK(user.json({"verify", "--device", "cpu"})["results"].size() == 2);
  CHECK((user.json(explain)["results"][0]["config"] == chosen["config"]));
}

TEST_CASE("a winner has to beat the choice of this card's portfolio or of a related card's") {
  const DeviceInfo device = nvidia_device(90, "cuda");
  const Problem shallow{.m = 300, .n = 200, .k = 8};
  for (const int fewer_units : {0, 18}) {
    const User user;
    DeviceInfo owner = device;
    owner.hardware.compute_units -= fewer_units;
    const db::PortfolioRow row = two_members(owner, shallow);
    store(user.database(), row);
    TuneSettings settings{.builtin = false};
    settings.result_store = open_result_store(user.database());
    Task task({shallow}, device, settings);
    RunLog(device, settings).recall(task);
    REQUIRE(task.baselines().size() == 1);
    CHECK(task.baselines()[0] == proposed(row, shallow, owner).candidates.at(0).choice);
    CHECK_FALSE(task.has_baselines());
  }
}

TEST_CASE("bench draws the same random shapes for one seed and sums them up") {
  const User user;
  const auto bench = [&](const char* seed) {
    return user.json({"bench", "--device", "cpu", "--type", "f32", "--random", "1", "--seed", seed, "--peers", "none"});
  };
  const auto sizes = [](const nlohmann::json& output) {
    const nlohmann::json& row = output["results"].at(0);
    return fmt::format("{} {} {}", row["m"].dump(), row["n"].dump(), row["k"].dump());
  };
  const nlohmann::json first = bench("1");
  CHECK(sizes(first) == sizes(bench("1")));
  CHECK(sizes(first) != sizes(bench("2")));
  CHECK(first["summary"]["exact"] == 0);
  CHECK(first["summary"]["default"]["mean"] == 1);
  CHECK(first["summary"]["best_peer"].is_null());
  CHECK(first["summary"].at("best_cublas").is_null());
  CHECK(user.tilefit({"bench", "--random", "2", "--shape", "8"}).status == 2);
}

}  // namespace
}  // namespace tilefit::test
