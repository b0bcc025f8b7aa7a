// The report, from databases whose content is known.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "apps/report/answer.hpp"
#include "apps/report/comparisons.hpp"
#include "apps/report/portfolio_map.hpp"
#include "base/text.hpp"
#include "dispatch/select/stored_portfolios.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/skip.hpp"
#include "tests/support/winners.hpp"

namespace tilefit::test {
namespace {

constexpr const char* hostile = "</text></title></svg><script>x()</script><img src=x id='planted'>\"&amp;{}";

// A card with two back ends. Our kernel takes 1 ms through CUDA and 2 ms through OpenCL; the peer takes 3 ms, the
// default 4 and the guest 5. In the search, `size` sets the time, and `other` does nothing.
void fill(const Path& database, const std::string& name) {
  db::Store store = db::Store::open_for_writing(database);
  for (const auto& [backend, seconds] : {std::pair("cuda", 1e-3), {"opencl", 2e-3}}) {
    const db::DeviceRow device{"v", "m", "", 4, backend, name, "c", name};
    store.set_ceilings(device, {{"memory_gbps", 100}, {"f32_gflops", 1000}, {name + "_gflops", 3000}});
    const db::Id run = store.begin_run(device, {});
    for (const Size n : {256, 512}) {
      const db::ProblemRow problem = row_of(Problem{.m = n, .n = n, .k = n});
      for (int i = 0; i < 16; ++i) {
        const db::ChoiceRow choice{"kernel", fmt::format(R"({{"size":{},"other":{}}})", i / 4, i % 4), "{}", "hash"};
        store.add_trial(run, problem, {choice, "screen", "measured", seconds * (4 - (i >> 2)), 0});
      }
      store.add_trial(run, problem, {{name}, "screen", "crashed", {}, {}, fmt::format("signal {} in {}", n, name)});
      store.promote(run, {device, problem, {"kernel", "{}", "{}", "hash"}, "tuned", seconds, 0, 4e-3}, {});
      store.add_benchmarks(device, {{problem, "ours", "tuned", seconds, 1, name},
                                    {problem, "default", "", 4e-3, 4e-3 / seconds},
                                    {problem, "peer", name, 3e-3, 3e-3 / seconds},
                                    {problem, "guest", name, 5e-3, 5e-3 / seconds},
                                    {problem, "guest", "unfit", {}, {}, name}});
    }
  }
}

std::string page_by(const User& user, const std::string& file = "report.html") {
  const Finished finished = user.tilefit({"report", user.path(file)});
  REQUIRE_MESSAGE(finished.status == 0, finished.err);
  return read_file(user.path(file)).value();
}

TEST_CASE("a report's ratios and gains and shares are those of the database") {
  const User user;
  fill(user.database(), "card");
  const auto devices = report::read_findings(user.database(), [](const db::DeviceRow& /*device*/) { return true; });
  const auto ratios = [](const std::vector<report::Strip>& strips) {
    Words texts;
    for (const report::Strip& strip : strips)
      texts.push_back(fmt::format("{} {:g}", strip.ratios.size(), strip.ratios[0].x));
    return texts;
  };
  CHECK(ratios(report::against_peers(devices)) == Words{"2 3", "2 1.5"});
  CHECK(ratios(report::against_defaults(devices)) == Words{"2 4", "2 2"});
  CHECK(ratios(report::guests_against_hosts(devices)) == Words{"2 0.2", "2 0.4"});
  CHECK(ratios(report::opencl_against_cuda(devices)) == Words{"2 0.5"});

  const report::SearchRecord& search = devices.at(0).search;
  CHECK(search.trials() == 34);
  CHECK(search.gains().begin()->second.back().speed == doctest::Approx(4));
  CHECK(search.influences().at("kernel").shares.at("size") == doctest::Approx(1));
  CHECK(search.influences().at("kernel").shares.at("other") == 0);
  CHECK(search.failures().at({"crashed", "card: signal # in card"}) == 2);
}

TEST_CASE("a report opens with tuned and untuned shapes apart and shows the cost model's choices") {
  const User user;
  fill(user.database(), "card");
  db::Store store = db::Store::open_for_writing(user.database());
  const db::ProblemRow other = row_of(Problem{.m = 8, .n = 8, .k = 8});
  store.add_benchmarks(store.winners().front().device, {{other, "ours", "builtin", 1e-3, 1, "kernel"},
                                                        {other, "match", "", 1.5e-3, 1.5, "model"},
                                                        {other, "peer", "slow", 9e-3, 9},
                                                        {other, "peer", "fast", 5e-4, 0.5}});
  auto devices = report::read_findings(user.database(), [](const db::DeviceRow& /*device*/) { return true; });
  const auto rows = report::answer_rows(devices);
  CHECK(rows.at(1) == Words{"Not tuned", "0.50x on 1 shape", "not measured", "card (cuda)"});
  CHECK(rows.at(2) ==
        Words{"Tuned", "3.00x on 2 shapes, at worst 3.00x", "4.00x on 2 shapes, at worst 4.00x", "card (cuda)"});
  const std::string page = page_by(user);
  CHECK(page.find("0.50x on 1 shape") < page.find("<svg"));
  CHECK(contains(page, "predicted 1.50 ms, measured 1.00 ms"));

  const DeviceInfo hopper = nvidia_device(90, "cuda");
  const Catalog catalog = load_catalog({}, true);
  const StoredPortfolio& stored = *std::ranges::find(
      catalog.portfolios, family_of({{.m = 64, .n = 64, .k = 64}, hopper}), &StoredPortfolio::family);
  const Portfolio portfolio = portfolio_of(stored, catalog, built_in_variants(), hopper);
  const std::string map = report::portfolio_maps({portfolio}, hopper).source();
  for (const Size n : {8, 8192}) {
    const size_t member = portfolio.rank({{.m = n, .n = n, .k = 4096}, hopper}).at(0).member;
    CHECK(contains(map, describe_config(portfolio.members[member].choice)));
  }
}

TEST_CASE("a report draws products in every type") {
  const User user;
  fill(user.database(), "card");
  db::Store store = db::Store::open_for_writing(user.database());
  const db::DeviceRow device = store.winners().front().device;
  const std::array types{Type::f64, Type::c32, Type::c64, Type::f16, Type::bf16, Type::e4m3, Type::i8};
  for (const Type type : types)
    store.add_benchmarks(
        device, {{row_of(Problem{.type = type, .m = 16, .n = 16, .k = 16}), "ours", "builtin", 1e-3, 1, "kernel"}});
  const std::string page = page_by(user);
  for (const Type type : types) CHECK(contains(page, fmt::format("gemm {} 16x16x16 NN: ", name_of(type))));
}

TEST_CASE("names stay text in a report and it refers to nothing outside") {
  const User user;
  fill(user.database(), std::string(hostile) + "\x1b\xff");
  user.query("UPDATE benchmarks SET seconds = 9e999, ratio = -1 WHERE role = 'peer' AND problem = 2");
  for (const char* file : {"report.html", "chart.svg"}) {
    const std::string page = page_by(user, file);
    CHECK(contains(page, "&#60;script&#62;"));
    for (const char* text : {"<script", "<img", "\x1b", "\xff", "url(", "href=\"http", "nan", "inf"})
      CHECK_MESSAGE(!contains(page, text), std::string(text));
  }
  const Finished parsed = Running({"/usr/bin/python3", "-c", "import sys, xml.dom.minidom as m; m.parse(sys.argv[1])",
                                   user.path("chart.svg")})
                              .wait();
  CHECK_MESSAGE(parsed.status == 0, parsed.err);
}

TEST_CASE("a report names what it lacks and replaces no file when it fails") {
  const User user;
  const Path file = user.write("report.html", "earlier");
  const auto refusal = [&](const Words& arguments) {
    const Finished finished = user.tilefit(arguments);
    CHECK(finished.status != 0);
    return finished.err;
  };
  CHECK(contains(refusal({"report", file}), "cannot read the database"));
  CHECK(contains(refusal({"report", user.path("report.pdf")}), "neither .html nor .svg"));
  user.write("tuning.db", read_file(TILEFIT_SOURCE_FOLDER "/tests/db/files/version-1.db").value());
  CHECK(contains(refusal({"report", file, "--device", "abacus"}), "no results for that --device"));
  CHECK(contains(refusal({"report", user.path("chart.svg")}), "run `tilefit bench` first"));
  CHECK(contains(refusal({"report", file / "below.html"}), "cannot write"));
  CHECK(read_file(file) == "earlier");
  CHECK(contains(page_by(user), "Run tilefit bench"));
  CHECK(user.query("PRAGMA user_version") == Words{"1"});
}

TEST_CASE("Chromium shows a report with an imported name as text and in light and dark") {
  ONLY_IN_THE_FULL_RUN();
  const User sender;
  const User user;
  db::WinnerRow winner = plain_cpu_winner();
  winner.device.name = hostile;
  store_winner(sender.database(), winner);
  REQUIRE(sender.tilefit({"export", user.path("theirs.json")}).status == 0);
  REQUIRE(user.tilefit({"import", user.path("theirs.json")}).status == 0);
  fill(user.database(), hostile);
  page_by(user);

  const auto browse = [&](Words options) {
    options.insert(options.begin(),
                   {"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                    "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + user.path("browser").string()});
    options.push_back("file://" + user.path("report.html").string());
    const Finished finished = Running(options).wait();
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    return finished.out;
  };
  const std::string document = browse({"--dump-dom"});
  CHECK(contains(document, "<h2 id=\"device-0\">&lt;/text&gt;&lt;/title&gt;&lt;/svg&gt;&lt;script&gt;x()"));
  CHECK(contains(document, "<polyline"));
  CHECK(!contains(document, "<script"));
  CHECK(!contains(document, "<img"));
  const auto brightness = [&](const char* scheme) {
    browse({"--screenshot=" + user.path("page.png").string(),
            fmt::format("--blink-settings=preferredColorScheme={}", scheme)});
    const char* mean =
        "import sys, PIL.Image as i, PIL.ImageStat as s; print(s.Stat(i.open(sys.argv[1]).convert('L')).mean[0])";
    return parse_real(trim(Running({"/usr/bin/python3", "-c", mean, user.path("page.png")}).wait().out)).value_or(128);
  };
  // Near the paper's, with some ink on it.
  const double dark = brightness("0");
  const double light = brightness("1");
  CHECK((dark > 24 && dark < 64));
  CHECK((light > 192 && light < 254));
}

TEST_SUITE("alone") {
  TEST_CASE("bench times another device's winners and stores what it finds") {
    const User user;
    const db::WinnerRow own = plain_cpu_winner();
    store_winner(user.database(), own);
    db::WinnerRow foreign = own;
    foreign.device.model = foreign.device.name = "Abacus";
    foreign.choice.config = R"({"group_size":16})";
    store_winner(user.database(), foreign);
    foreign.device.model = foreign.device.name = "Abacus Pro";
    foreign.choice.kernel = "gemm_mma";
    foreign.choice.config = "{}";
    store_winner(user.database(), foreign);

    Words command{"bench", "--device", "cpu", "--winners-of", "abacus", "--peers", "openblas", "--no-store"};
    nlohmann::json rows = user.json(command)["results"];
    REQUIRE(rows.size() == 1);
    CHECK(rows[0]["default_seconds"] > 0);
    CHECK(rows[0]["winners_of"]["Abacus (opencl)"]["config"]["group_size"] == 16);
    CHECK(rows[0]["winners_of"]["Abacus (opencl)"]["ratio"] > 0);
    CHECK(rows[0]["winners_of"]["Abacus Pro (opencl)"]["failure"].is_string());
    CHECK(user.count("SELECT count(*) FROM benchmarks") == 0);

    command.pop_back();
    CHECK(contains(user.tilefit(command).out, "Abacus Pro (opencl)"));
    CHECK(user.query("SELECT role || ' ' || count(seconds) FROM benchmarks GROUP BY role") ==
          Words{"default 1", "guest 1", "match 0", "ours 1", "peer 1"});
    CHECK(contains(page_by(user), "Winners of Abacus (opencl) on "));
    CHECK(contains(user.tilefit({"bench", "--winners-of", "slide rule"}).err, "no stored winner is of a device like"));

    const Path damaged = user.write("damaged.db", "not a database");
    const Finished unstored =
        user.tilefit({"bench", "--device", "cpu", "--shape", "8", "--peers", "none", "--db", damaged});
    CHECK(unstored.status == 0);
    CHECK(contains(unstored.err, "the results are not stored"));
    CHECK(read_file(damaged) == "not a database");
  }
}

}  // namespace
}  // namespace tilefit::test
