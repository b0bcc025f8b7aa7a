// How ranks divide devices and problems, and real runs under Open MPI.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "apps/cluster/division.hpp"
#include "base/text.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/skip.hpp"

namespace tilefit::test {
namespace {

// For each rank, "device:shard/shards".
Words division(const std::vector<Sight>& ranks) {
  Words duties(ranks.size());
  for (size_t rank = 0; rank < ranks.size(); ++rank) {
    for (const Duty& duty : duties_of(rank, ranks))
      duties[rank] += fmt::format("{}:{}/{} ", duty.device, duty.shard.index, duty.shard.count);
  }
  return duties;
}

TEST_CASE("ranks deal out a node's devices and divide the problems of each kind") {
  const Sight pair{"a", {{"1", "cuda"}, {"2", "cuda"}, {"1", "opencl"}, {"2", "opencl"}}};
  CHECK(division({pair}) == Words{"0:0/2 1:1/2 2:0/2 3:1/2 "});
  CHECK(division({pair, pair, pair}) == Words{"0:0/3 2:0/3 ", "1:1/3 3:1/3 ", "0:2/3 2:2/3 "});
  CHECK(division({{"head"}, {"a", {{"1", "x"}}}, {"a", {{"2", "x"}}}, {"b", {{"1", "y"}}}}) ==
        Words{"", "0:0/2 ", "0:1/2 ", "0:0/1 "});
}

TEST_SUITE("alone") {
  TEST_CASE("three ranks tune each problem once and a second run finishes after one is killed") {
    ONLY_IN_THE_FULL_RUN();
    SKIP_UNLESS(std::filesystem::exists(built("tilefit-mpi")), "this build has no MPI");
    const User user;
    const Path workload = user.write("w.csv", "m,n,k\n32,32,32\n36,32,32\n40,32,32\n44,32,32\n48,32,32\n52,32,32\n");
    const auto command = [&](const std::string& budget) {
      return Words{"/usr/bin/mpirun",
                   "--allow-run-as-root",
                   "--oversubscribe",
                   "--bind-to",
                   "none",
                   "-n",
                   "3",
                   built("tilefit"),
                   "tune",
                   "--mpi",
                   "--device",
                   "cpu",
                   "--workload",
                   workload,
                   "--json",
                   "--budget",
                   budget};
    };
    Running first(command("10m"), user.variables());
    REQUIRE(eventually([&] { return user.count("SELECT count(*) FROM trials") >= 3; }));
    const std::int64_t finished = user.count("SELECT count(*) FROM trials");
    const std::vector<pid_t> victims = user.processes("OMPI_COMM_WORLD_RANK=1");
    REQUIRE(!victims.empty());
    for (const pid_t id : victims) ::kill(id, SIGKILL);
    CHECK(first.wait().status != 0);
    CHECK(user.count("SELECT count(*) FROM trials") >= finished);
    CHECK(user.count("SELECT count(*) FROM winners") < 6);

    Finished second;
    for (int seconds = 60; seconds == 60 || contains(second.err, "the budget ended before"); seconds *= 2)
      second = Running(command(std::to_string(seconds)), user.variables()).wait();
    REQUIRE_MESSAGE(second.status == 0, second.err);
    CHECK(nlohmann::json::parse(second.out)["results"].size() == 6);
    CHECK(user.count("SELECT count(*) FROM winners") == 6);
    CHECK(user.query(
              "SELECT count(DISTINCT run) FROM trials WHERE run > (SELECT max(id) - 3 FROM runs) GROUP BY problem") ==
          Words(6, "1"));
    CHECK(
        user.query(
                "SELECT config FROM trials WHERE stage = 'screen' GROUP BY problem, kernel, config HAVING count(*) > 1")
            .empty());
    CHECK(user.query("PRAGMA integrity_check") == Words{"ok"});
  }
}

}  // namespace
}  // namespace tilefit::test
