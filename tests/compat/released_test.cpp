// What was built against release 0.1.0, or written by it, goes on working.
#include <doctest/doctest.h>

#include <set>

#include "apps/output/json_output.hpp"
#include "db/store.hpp"
#include "dispatch/select/stored.hpp"
#include "dispatch/select/stored_winners.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

// One run of `tune` on a CPU, and two on a Hopper card; and both exports of that, with its trials.
constexpr size_t released_winners = 48;
constexpr std::int64_t released_trials = 605;

std::string released_file(const char* name) {
  return read_file(Path(TILEFIT_SOURCE_FOLDER) / "tests/compat/files" / name).value();
}

DeviceInfo device_of(const db::DeviceRow& row) {
  const DeviceInfo cpu{.kind = DeviceKind::cpu,
                       .max_group_size = 4096,
                       .vector_bytes = 64,
                       .local_bytes = 1 << 20,
                       .pool_bytes = 1 << 20};
  DeviceInfo device = row.vendor == "nvidia" ? nvidia_device(90, row.backend) : cpu;
  device.hardware = hardware_of(row);
  device.software = software_of(row);
  return device;
}

void check_winners(const User& user, Origin origin) {
  const Catalog catalog = load_catalog({user.database()});
  REQUIRE(catalog.winners.size() == released_winners);
  std::set<std::string_view> kernels;
  for (const Winner& winner : catalog.winners) {
    INFO(describe(winner.problem), " through ", winner.row.device.backend);
    const DeviceInfo device = device_of(winner.row.device);
    const Candidate first = rank_winners(catalog, built_in_variants(), {winner.problem, device}).candidates.at(0);
    CHECK((row_of(winner.problem) == winner.row.problem));
    CHECK(first.match == Match::exact);
    CHECK(first.origin == origin);
    CHECK(first.needs_check == (origin == Origin::imported));
    CHECK((first.choice == choice_of(built_in_variants(), winner.row.choice)));
    CHECK(row_of(first.choice, device).source_hash == winner.row.choice.source_hash);
    // Trials, quarantines and bans match on this text. An import has its own order of keys.
    if (origin == Origin::tuned) CHECK((row_of(first.choice, device) == winner.row.choice));
    kernels.insert(first.choice.variant->name());
  }
  CHECK(kernels.size() == 18);  // All of that release's own.
  const Json rows = user.json({"show"})["results"];
  CHECK(rows.size() == released_winners);
  for (const Json& row : rows) CHECK((row["stale"].is_null() || row["stale"] == "the driver has changed"));
  CHECK(user.count("SELECT count(*) FROM trials") == released_trials);
}

TEST_CASE("a released database opens whole and its winners are used and fresh") {
  const User user;
  user.write("tuning.db", released_file("version-4.db"));
  check_winners(user, Origin::tuned);
  CHECK(db::Store::open_for_writing(user.database()).portfolios().empty());
  CHECK(user.query("PRAGMA user_version") == Words{"5"});
  check_winners(user, Origin::tuned);
}

TEST_CASE("both released exports are imported whole and their winners are used and fresh") {
  for (const char* name : {"export-4.db", "export-1.json"}) {
    const User user;
    CHECK(user.tilefit({"import", user.write(name, released_file(name))}).status == 0);
    check_winners(user, Origin::imported);
  }
}

TEST_CASE("programs that were built against the released headers run") {
  const User user;
  CHECK(Running({built("tilefit-test-old-c")}, user.variables()).wait().out ==
        "gemm 4 5\ntrsm 2 1\npotrs 0.5 0\nsyrk 4 2\nposv 1 1\ndet 36\nherk 5 0\ninfo 2 default\n");
  for (const char* program : {"tilefit-test-old-cpp", "tilefit-test-old-cpp-rebuilt"})
    CHECK(Running({built(program)}, user.variables()).wait().out ==
          "0 1 1 potrs_by_trsm\n1 gemm: C has ld 1, and needs at least 2\n");
}

}  // namespace
}  // namespace tilefit::test
