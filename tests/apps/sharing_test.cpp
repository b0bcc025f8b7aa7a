// export, import, verify, prepare and shards, as a user runs them.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "tests/support/installed.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/skip.hpp"
#include "tests/support/winners.hpp"
#include "tuner/run/shard.hpp"

namespace tilefit::test {
namespace {

using Json = nlohmann::json;

Json results(const User& user, Words arguments, Words variables = {}) {
  return user.json(std::move(arguments), std::move(variables))["results"];
}

TEST_CASE("an export in either format gives another user the same kernel") {
  const User user;
  store_winner(user.database(), plain_cpu_winner());
  store_winner(user.database(), plain_cpu_winner(Type::f64));
  for (const char* name : {"winners.json", "winners.db"}) {
    const User other;
    CHECK(results(user, {"export", other.path(name), "--device", "cpu", "--type", "F32"})[0]["count"] == 1);
    CHECK(user.tilefit({"export", user.path(name)}).out == "2 winners exported\n");
    CHECK(other.tilefit({"import", other.path(name)}).out == "1 winner added\n");
    const Json row = results(other, {"bench", "--device", "cpu", "--shape", "16", "--peers", "none"}).at(0);
    CHECK(row["origin"] == "imported");
    CHECK(row["match"] == "exact");
    CHECK(row["config"] == Json{{"group_size", 32}});
  }
}

TEST_CASE("an export replaces neither its database nor an earlier export with nothing") {
  const User user;
  store_winner(user.database(), plain_cpu_winner());
  const std::optional<std::string> before = read_file(user.database());
  std::filesystem::create_symlink(user.database(), user.path("link.db"));
  for (const Path& file : {user.database(), user.path("link.db"), user.path("winners.csv")}) {
    CHECK(user.tilefit({"export", file}).status == 2);
  }
  CHECK(user.tilefit({"import", user.path("link.db")}).status == 2);
  CHECK((read_file(user.database()) == before));
  const Finished empty = user.tilefit({"export", user.write("old.json", "old"), "--device", "abacus"});
  CHECK(contains(empty.err, "no winners that the options leave in"));
  CHECK(read_file(user.path("old.json")).value() == "old");
}

TEST_CASE("verify quarantines a winner that fails here and releases it when it passes") {
  const User user;
  store_winner(user.database(), plain_cpu_winner());
  const Finished broken = user.tilefit({"verify", "--device", "cpu"}, {"POCL_EXTRA_BUILD_FLAGS=-Da_along_k=1"});
  CHECK(broken.status == 1);
  CHECK_MESSAGE(contains(broken.out, "quarantined: build_failed"), broken.out, broken.err);
  const Words explain{"explain", "--device", "cpu", "--shape", "16"};
  CHECK(contains(results(user, explain)[0]["reason"].get<std::string>(), "it is in quarantine"));
  CHECK(results(user, {"show"})[0]["stale"] == "it is in quarantine");
  CHECK(user.tilefit({"export", user.path("winners.json")}).status == 1);

  CHECK(results(user, {"verify", "--device", "cpu"}).at(0)["finding"] == "passed");
  CHECK(results(user, explain)[0]["origin"] == "tuned");
}

TEST_CASE("after prepare an application with the site's database builds nothing from source") {
  const User site;
  store_winner(site.database(), plain_cpu_winner());
  results(site, {"export", site.path("site.db")});
  const Words variables{"TILEFIT_SITE_DB=" + site.path("site.db").string(),
                        "TILEFIT_CACHE=" + site.path("cache").string()};
  const Words prepare{"prepare", "--device", "cpu", "--shape", "16"};
  CHECK(results(User(), prepare, variables).at(0)["origin"] == "imported");
  const Words broken{variables[0], variables[1], "POCL_EXTRA_BUILD_FLAGS=-Da_along_k=1"};
  CHECK(results(User(), {"explain", "--device", "cpu", "--shape", "16"}, broken).at(0)["kernel"] == "gemm_plain");
  CHECK(contains(site.tilefit(prepare, {"TILEFIT_CACHE=/dev/null/cache"}).err, "cannot write the cache"));
}

TEST_CASE("the built-in portfolios are listed on request and TILEFIT_BUILTIN is checked") {
  const User user;
  CHECK(results(user, {"show"}).empty());
  const nlohmann::json shown = user.json({"show", "--builtin", "--device", "h200"})["portfolios"].at(0);
  CHECK(shown["origin"] == "builtin");
  CHECK(shown["members"].size() > 8);
  CHECK(contains(user.tilefit({"explain", "--shape", "8"}, {"TILEFIT_BUILTIN=no"}).err, "give 0 or 1"));
}

TEST_CASE("the commands that speak for an application follow its TILEFIT_KERNELS") {
  SKIP_UNLESS(is_installed({"libclblast.so.1"}), "CLBlast is not installed");
  const User user;
  db::WinnerRow winner = plain_cpu_winner();
  winner.library = {"clblast", winner.seconds / 2};
  store_winner(user.database(), winner);
  const auto considers_library = [&](Words options, const std::string& value) {
    options.insert(options.begin(), {"explain", "--device", "cpu", "--shape", "16"});
    return contains(results(user, options, {"TILEFIT_KERNELS=" + value}).dump(), "clblast");
  };
  CHECK(considers_library({}, "any"));
  CHECK_FALSE(considers_library({}, "own"));
  CHECK(considers_library({"--kernels", "any"}, "own"));
  for (const char* command : {"tune", "prepare"}) {
    const Finished refused = user.tilefit({command, "--shape", "16"}, {"TILEFIT_KERNELS=ours"});
    CHECK(contains(refused.err, "TILEFIT_KERNELS is 'ours'"));
  }
}

TEST_CASE("show and export select the same stored devices") {
  const User user;
  db::WinnerRow winner = plain_cpu_winner();
  store_winner(user.database(), winner);
  winner.device.backend = "other";
  winner.device.name = "Its twin";  // PoCL's own name for it may have "cpu" in it.
  store_winner(user.database(), winner);
  winner.device.model = winner.device.name = "Abacus";
  store_winner(user.database(), winner);
  for (const auto& [selector, count] : {std::pair("cpu", 1), {"other", 2}, {"ABACUS", 1}}) {
    CHECK(std::ssize(results(user, {"show", "--device", selector})) == count);
    CHECK(results(user, {"export", user.path("winners.db"), "--device", selector})[0]["count"] == count);
  }
  CHECK(contains(user.tilefit({"show", "--device", "slide rule"}).err, "no device matches 'slide rule'"));
}

TEST_CASE("shards hold each problem once and each has large ones") {
  Workload workload;
  for (const Size n : {8, 1024, 16, 512, 32, 256, 64}) workload.push_back({{.m = n, .n = n, .k = n}});
  std::vector<Size> sizes;
  for (Size index = 0; index < 3; ++index) {
    for (const WeightedProblem& wanted : share_of(workload, {index, 3})) sizes.push_back(wanted.problem.n);
  }
  CHECK(sizes == std::vector<Size>{8, 1024, 64, 512, 32, 16, 256});

  const User user;
  CHECK(user.tilefit({"tune", "--shard", "4/3"}).status == 2);
  const Finished idle = user.tilefit({"tune", "--device", "cpu", "--shape", "8", "--shard", "1/2", "--budget", "10m"});
  CHECK(idle.status == 0);
  CHECK(contains(idle.err, "this shard has no problems"));
}

}  // namespace
}  // namespace tilefit::test
