// Whole runs of the tuner on a fake variant, in real worker processes that really crash and hang.
#include "tuner/tune.hpp"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "apps/commands/commands.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "device/backends.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/solve/solve.hpp"
#include "tests/support/fake_variant.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

constexpr Problem problem{.m = 320, .n = 64, .k = 32};

// Without a budget, a run over so small a space ends when it has tried everything.
class FakeRun {
 public:
  explicit FakeRun(const std::string& behaviours, int revision = 1) : fake_(behaviours, revision) {
    settings.workload = [](const DeviceInfo&, const Ceilings&) { return Workload{{problem}}; };
    settings.worker = {{own_program(), std::string(fake_worker_flag), behaviours}, variables_at_start()};
    settings.registry = &registry_;
  }

  // The parent never builds its plans, so only the workers need the behaviours.
  FakeRun& with_library(const std::string& behaviours, int most_ways = 0) {
    registry_.push_back(&library_.emplace("", most_ways));
    settings.worker.command.push_back(behaviours);
    settings.worker.command.push_back(std::to_string(most_ways));
    return *this;
  }

  // A complex product takes the problem's place. Its only variant hands a real one on to the fake.
  FakeRun& as_child() {
    registry_.push_back(&gemm_by_reals());
    settings.workload = [](const DeviceInfo&, const Ceilings&) {
      return Workload{{{.type = Type::c32, .m = 160, .n = 64, .k = 16}}};
    };
    return *this;
  }

  TuneResult run(const User& user, const DeviceInfo& device = select_devices(list_devices(), "cpu").front()) {
    settings.database = user.database();
    const TuneReport report = tune({device}, settings);
    REQUIRE_MESSAGE(report.failures.empty(), report.failures[0]);
    return report.results.at(0);
  }

  TuneSettings settings;

 private:
  FakeGemm fake_;
  std::optional<FakeLibrary> library_;
  Registry registry_{&fake_};
};

class CountingArchive final : public ResultStore {
 public:
  explicit CountingArchive(const Path& database) : inner_(open_result_store(database)) {}

  RunStart begin_run(const db::DeviceRow& device, const db::RunRow& run) override {
    return inner_->begin_run(device, run);
  }
  StoredTrials recall(const db::DeviceRow& /*device*/, const db::ProblemRow& /*problem*/) override {
    ++recalls;
    return {};
  }
  void set_ceilings(const db::DeviceRow& /*device*/, const Ceilings& /*ceilings*/) override {}
  void add_trial(db::Id /*run*/, const db::ProblemRow& /*problem*/, const db::TrialRow& /*trial*/) override {}
  void promote(db::Id /*run*/, const db::WinnerRow& /*winner*/, const std::vector<db::TrialRow>& /*round*/) override {}
  void set_portfolio(const db::PortfolioRow& /*portfolio*/) override {}

  int recalls = 0;

 private:
  std::shared_ptr<ResultStore> inner_;
};

// The tuner treats it as a GPU, and its workers open the CPU.
DeviceInfo cpu_as_gpu() {
  DeviceInfo device = select_devices(list_devices(), "cpu").front();
  device.kind = DeviceKind::gpu;
  device.unit = "as a gpu";
  return device;
}

char winner_of(const TuneResult& result) {
  return result.winner ? static_cast<char>(result.winner->choice.config.at(0)) : '-';
}

// Each behaviour's latest outcome, as "letter outcome".
Words outcomes(const User& user) {
  return user.query(
      "SELECT char(config ->> 'behaviour') || ' ' || outcome, max(id) FROM trials GROUP BY config ORDER BY 1");
}

TEST_SUITE("alone") {
  TEST_CASE("candidates that crash or hang or fail cost one trial each and are not tried again unasked") {
    const User user;
    FakeRun tuner("mfclb");
    CHECK(winner_of(tuner.run(user)) == fast);
    CHECK(outcomes(user) == Words{"b build_failed", "c crashed", "f measured", "l crashed", "m measured"});
    CHECK(
        contains(user.query("SELECT detail FROM trials WHERE config ->> 'behaviour' = unicode('c')").at(0), "signal"));
    CHECK(tuner.run(user).trials == 0);

    FakeRun again("mfc");
    again.settings.retry_failures = true;
    CHECK(again.run(user).trials == 1);

    // Only the two that hang are new, so no sound candidate's screening has to meet the short deadlines.
    FakeRun hanging("mfchklb");
    hanging.settings.worker.compile_seconds = 3;
    hanging.settings.worker.run_seconds = 1;
    CHECK(hanging.run(user).trials == 2);
    CHECK(user.query("SELECT char(config ->> 'behaviour') FROM trials WHERE stage = 'screen' AND outcome = 'timed_out'"
                     " ORDER BY 1") == Words{"h", "k"});
    CHECK(hanging.run(user).trials == 0);
  }

  TEST_CASE("a library is stored beside our best kernel only while it is right and clearly faster") {
    const User user;
    const auto stored = [&] { return user.query("SELECT kernel || ' ' || ifnull(library, '-') FROM winners").at(0); };
    CHECK_FALSE(FakeRun("m").with_library("").run(user).winner.value().library);
    CHECK_FALSE(FakeRun("m").with_library("s").run(user).winner.value().library);

    const Champion beaten = FakeRun("m").with_library("f").run(user).winner.value();
    CHECK(beaten.seconds > 2 * beaten.library.seconds);
    CHECK(stored() == "fake fake_library");

    // A run of our own kernels leaves it there until they have caught up.
    for (const auto& [behaviours, expected] : {std::pair("m", "fake fake_library"), {"mi", "fake -"}}) {
      FakeRun own(behaviours);
      own.with_library("c").settings.kernels = Kernels::own;
      own.run(user);
      CHECK(stored() == expected);
    }

    const User other;
    CHECK_FALSE(FakeRun("m").with_library("t").run(other).winner.value().library);
    CHECK_FALSE(FakeRun("m").with_library("f").run(other).winner.value().library);
    CHECK(other.query("SELECT outcome FROM trials WHERE kernel = 'fake_library'") == Words{"wrong_answer"});
  }

  TEST_CASE("the fastest of a library's right ways is stored, and only those that failed are not tried again") {
    const User user;
    for (int run = 0; run < 2; ++run) {
      CHECK(FakeRun("m").with_library("stfm", 6).run(user).winner.value().library.name == "fake_library_2");
      CHECK(user.query("SELECT library FROM winners") == Words{"fake_library_2"});
    }
    CHECK(user.query("SELECT (config ->> 'way') || ' ' || outcome || ' ' || count(*) FROM trials "
                     "WHERE kernel = 'fake_library' AND stage = 'screen' GROUP BY config, outcome ORDER BY 1") ==
          Words{"0 measured 2", "1 wrong_answer 1", "2 measured 2", "3 measured 2"});
  }

  TEST_CASE("the fastest candidates are rejected when they are wrong") {
    const User user;
    const TuneResult result = FakeRun("mfntzrgp").run(user);
    CHECK(winner_of(result) == fast);
    CHECK(result.winner->default_seconds > result.winner->seconds);
    CHECK(outcomes(user) == Words{"f measured", "g wrong_answer", "m measured", "n wrong_answer", "p wrong_answer",
                                  "r wrong_answer", "t wrong_answer", "z wrong_answer"});
  }

  TEST_CASE("there is no winner when every candidate is wrong") {
    const User user;
    const TuneResult result = FakeRun("ntz").run(user);
    CHECK_FALSE(result.winner);
    CHECK(contains(result.failure, "every candidate failed"));
    CHECK(user.query("SELECT count(*) FROM winners") == Words{"0"});
  }

  TEST_CASE("a problem whose default fails is not given up where the budget ends before the other candidates") {
    FakeRun run("bh");
    run.settings.budget_seconds = 5;
    const TuneResult result = run.run(User());
    CHECK_FALSE(result.winner);
    CHECK(result.failure == "");
  }

  TEST_CASE("a problem is tuned where the default of its product fails") {
    // Six jobs take all of the problem's candidates at once, before the product is suspected.
    for (const auto& [behaviours, jobs] : {std::pair{"bm", 1}, {"tm", 1}, {"bm", 6}, {"tm", 6}}) {
      const User user;
      FakeRun fake(behaviours);
      fake.as_child().settings.jobs = jobs;
      for (int run = 0; run < 2; ++run) {
        const TuneResult result = fake.run(user);
        REQUIRE_MESSAGE(result.winner, result.failure);
        CHECK(result.winner->choice.children.at("product").config.at(0) == medium);
      }
    }
    CHECK(contains(FakeRun("bt").as_child().run(User()).failure, "every candidate failed"));
  }

  TEST_CASE("the default and then the incumbent stay when every candidate is slower") {
    const User user;
    CHECK(winner_of(FakeRun("ms").run(user)) == medium);
    CHECK(winner_of(FakeRun("sm").run(user)) == medium);
    CHECK(user.query("SELECT char(config ->> 'behaviour') FROM winners") == Words{"m"});
  }

  TEST_CASE("a changed kernel makes its trials stale and they are measured again") {
    const User user;
    CHECK(FakeRun("mf").run(user).trials == 2);
    CHECK(FakeRun("mf", 2).run(user).trials == 2);
    CHECK(user.query("SELECT count(DISTINCT source_hash) FROM trials") == Words{"2"});
  }

  TEST_CASE("a second run begins with the problems that have no winner yet") {
    const User user;
    FakeRun tuner("m");
    tuner.run(user);
    constexpr Problem lighter{.m = 64, .n = 64, .k = 8};
    std::vector<Problem> order;
    tuner.settings.workload = [&](const DeviceInfo&, const Ceilings&) { return Workload{{problem, 1000}, {lighter}}; };
    tuner.settings.progress = [&](const TuneProgress& progress) { order.push_back(progress.problem); };
    tuner.run(user);
    CHECK((order.at(0) == lighter));
    CHECK((order.back() == problem));
  }

  TEST_CASE("a long workload starts with its costliest row and only what the run reaches is looked at") {
    const User user;
    FakeRun tuner("m");
    Workload workload;
    for (Size row = 0; row < 10000; ++row)
      workload.push_back({{.m = 8 + row % 100, .n = 8 + row / 100, .k = 8}, row == 5000 ? 1e6 : 1});
    const auto result_store = std::make_shared<CountingArchive>(user.database());
    std::atomic<double> interrupted_at = never;
    std::vector<Problem> order;
    tuner.settings.result_store = result_store;
    tuner.settings.interrupted_at = &interrupted_at;
    tuner.settings.workload = [&](const DeviceInfo&, const Ceilings&) { return workload; };
    tuner.settings.progress = [&](const TuneProgress& progress) {
      order.push_back(progress.problem);
      interrupted_at = now();
    };
    CHECK(tune({select_devices(list_devices(), "cpu").front()}, tuner.settings).results.size() == workload.size());
    CHECK(std::ranges::count(order, workload[5000].problem) == std::max<Size>(1, std::ssize(order)));
    CHECK(result_store->recalls <= 128);
  }

  TEST_CASE("an application's budget goes to the row that takes its time and the gain is over what it got before") {
    const User user;
    FakeRun tuner("mfs");
    Workload workload;
    for (Size row = 0; row < 120; ++row) workload.push_back({{.m = 4 + row, .n = 4, .k = 4}});
    workload.push_back({problem, 1e6});
    tuner.settings.database = user.database();
    tuner.settings.follows_calls = true;
    tuner.settings.workload = [&](const DeviceInfo&, const Ceilings&) { return workload; };
    const auto run = [&] { return tune({select_devices(list_devices(), "cpu").front()}, tuner.settings).results; };
    const std::vector<TuneResult> results = run();
    CHECK(std::ranges::count(results, Exemption::minor, &TuneResult::exemption) == 120);
    CHECK(results.back().trials == 3);
    CHECK(user.query("SELECT count(DISTINCT problem) FROM trials") == Words{"1"});
    const Champion first = results.back().winner.value();
    CHECK(first.before_seconds == first.default_seconds);
    CHECK(first.before_seconds > 1.5 * first.seconds);

    const Champion second = run().back().winner.value();
    CHECK(second.before_seconds == second.seconds);

    workload.front().calls = 1e15;
    const std::vector<TuneResult> later = run();
    CHECK(later.front().winner.has_value());
    CHECK((later.back().exemption == Exemption::minor));
  }

  TEST_CASE("on a GPU an application's gain and winner are those under sustained load") {
    const auto tuned = [](FakeRun& tuner, const User& user, bool follows_calls = true) {
      tuner.settings.follows_calls = follows_calls;
      tuner.settings.jobs = 1;  // So the default is timed first, and the other must pass the small launch.
      return tuner.run(user, cpu_as_gpu()).winner.value();
    };
    const auto gain_of = [](const Champion& winner) { return winner.before_seconds / winner.served_seconds(); };
    FakeRun throttling("mw");
    CHECK(gain_of(tuned(throttling, User(), false)) == doctest::Approx(3));
    CHECK(gain_of(tuned(throttling, User())) == doctest::Approx(1.5));

    FakeRun barely_ahead("fx");
    CHECK(tuned(barely_ahead, User(), false).choice.config.at(0) == throttles_badly);
    CHECK(tuned(barely_ahead, User()).choice.config.at(0) == fast);

    const User user;
    FakeRun losing("mx");
    CHECK(gain_of(tuned(losing, user)) == 1);
    CHECK(user.query("SELECT char(config ->> 'behaviour') FROM winners") == Words{"m"});

    const Champion by_library = tuned(FakeRun("m").with_library("w"), user);
    CHECK(by_library.library.name == "fake_library");
    CHECK(gain_of(by_library) == doctest::Approx(1.5));
    CHECK(gain_of(tuned(FakeRun("mi").with_library("w"), user)) == doctest::Approx(20));
  }

  TEST_CASE("the products that a winner does not run are neither tuned nor stored") {
    const User user;
    const nlohmann::json rows = user.tune_all({"--device", "cpu", "--op", "potrf", "--shape", "4", "--batch", "65536"});
    REQUIRE(rows.at(0)["children"].empty());
    CHECK(user.query("SELECT DISTINCT op FROM problems") == Words{"potrf"});
  }

  TEST_CASE("a device that only one process may open is tuned") {
    const User user;
    FakeRun tuner("mf");
    tuner.settings.worker.variables.push_back("EXCLUSIVE_DEVICE=" + user.path("device").string());
    std::atomic<bool> has_warned = false;
    tuner.settings.warn = [&](const std::string& text) {
      has_warned = has_warned || contains(text, "in one process alone");
    };
    CHECK(winner_of(tuner.run(user)) == fast);
    CHECK(has_warned);
  }

  TEST_CASE("a problem whose children have children is tuned on a device that compiles ahead") {
    const User user;
    DeviceInfo device = cpu_as_gpu();
    device.max_group_size = 16;  // Leaves few configs.
    const Registry registry{&gemm_plain(), &trsm_blocked(), &potrs_by_trsm()};
    TuneSettings settings{.database = user.database(), .worker = own_workers()};
    settings.worker.command.front() = built("tilefit");
    settings.worker.variables = variables_at_start();
    settings.registry = &registry;
    settings.workload = [](const DeviceInfo&, const Ceilings&) {
      return Workload{{{.op = ops::potrs, .n = 8, .k = 4, .uplo = Uplo::lower}}};
    };
    const TuneReport report = tune({device}, settings);
    REQUIRE_MESSAGE(report.failures.empty(), report.failures[0]);
    CHECK(report.results.at(0).winner.has_value());
  }

  TEST_CASE("a time above the roofline is verified and timed again") {
    const User user;
    FakeRun("m").run(user);
    user.query("UPDATE ceilings SET value = 1e-4 WHERE name = 'f32_gflops'");
    CHECK(winner_of(FakeRun("mf").run(user)) == fast);
    CHECK(user.query("SELECT detail FROM trials WHERE stage = 'screen'") ==
          Words{"", "above the roofline, so verified and timed twice"});
  }

  TEST_CASE("a database that cannot be written is said before any tuning") {
    const User user;
    FakeRun tuner("m");
    tuner.settings.workload = [](const DeviceInfo&, const Ceilings&) -> Workload {
      throw std::logic_error("tuning began");
    };
    user.write("tuning.db", std::string(2000, 'x'));
    CHECK_THROWS_AS(tuner.run(user), Error);
    CHECK(read_file(user.database()) == std::string(2000, 'x'));
  }
}

}  // namespace
}  // namespace tilefit::test
