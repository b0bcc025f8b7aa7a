// Merging what others share: the result, and what happens with files that are damaged or hostile.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "apps/sharing.hpp"
#include "base/text.hpp"
#include "db/write_json.hpp"
#include "kernels/check/random.hpp"
#include "kernels/core/choice.hpp"
#include "tests/fuzz/readers.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/winners.hpp"

namespace tilefit::test {
namespace {

constexpr Problem problem{.m = 64, .n = 64, .k = 64};

db::WinnerRow plain_winner(int group_size, double seconds) {
  db::WinnerRow winner = winner_row(nvidia_device(90, "cuda"), problem, {&gemm_plain(), {group_size}});
  winner.seconds = seconds;
  return winner;
}

// A database with the winner, and so many trials of it.
Path tuned(const User& user, const std::string& name, const db::WinnerRow& winner, int trials = 0) {
  db::Store store = db::Store::open_for_writing(user.path(name));
  const db::TrialRow trial{winner.choice, "screen", "measured", winner.seconds, 0, "in /home/someone"};
  store.promote(store.begin_run(winner.device, {"1", name}), winner, std::vector(trials, trial));
  return user.path(name);
}

// Such as "1 winner added, 2 trial kept, ".
std::string import(const Path& database, const std::vector<Path>& files, bool is_dry_run = false) {
  std::vector<db::Source> sources;
  sources.reserve(files.size());
  for (const Path& file : files) sources.emplace_back([file](db::Receiver& to) { db::read_shared_file(file, to); });
  std::string text;
  for (const auto& [heading, count] : db::merge(database, sources, appraise, is_dry_run)) {
    text += fmt::format("{} {} {}, ", count, heading.what,
                        std::array{"added", "replaced", "kept", "skipped"}.at(static_cast<size_t>(heading.fate)));
  }
  return text;
}

std::string json_of(const Path& database) {
  db::Connection connection(database, db::Connection::Access::read);
  std::ostringstream text;
  db::write_json(connection, text);
  return text.str();
}

void execute(const Path& file, const std::string& sql) {
  db::Connection(file, db::Connection::Access::write).execute(sql.c_str());
}

TEST_CASE("imports give the same database in any order and a second time changes nothing") {
  const User user;
  db::WinnerRow future = plain_winner(16, 1e-9);
  future.choice.kernel = "gemm_of_a_later_release";
  std::vector files{tuned(user, "a", plain_winner(16, 2), 2), tuned(user, "b", plain_winner(32, 1), 1),
                    tuned(user, "c", plain_winner(64, 1)), tuned(user, "d", future)};
  CHECK(import(user.database(), files) == "1 winner added, 1 winner replaced, 2 winner kept, 3 trial added, ");
  CHECK(user.query("SELECT origin || config FROM winners") == Words{R"(imported{"group_size":32})"});
  CHECK(user.query("SELECT count(*) FROM candidates") == Words{"4"});
  const std::string first = json_of(user.database());
  CHECK(!contains(first, "/home"));
  CHECK(import(user.database(), files) == "1 winner kept, 3 winner kept, 3 trial kept, ");
  CHECK(json_of(user.database()) == first);
  while (std::ranges::next_permutation(files).found) {
    const User other;
    import(other.database(), files);
    CHECK(json_of(other.database()) == first);
  }
}

TEST_CASE("an import does not displace what was measured here and becomes a candidate") {
  const User user;
  const db::WinnerRow ours = plain_winner(16, 2);
  tuned(user, "tuning.db", ours, 1);
  CHECK(import(user.database(), {tuned(user, "theirs", plain_winner(32, 1e-6), 2)}) ==
        "1 winner kept, 2 trial added, ");
  db::Store store = db::Store::open_for_reading(user.database());
  CHECK(store.winners().at(0).choice == ours.choice);
  CHECK(store.candidates(ours.device, ours.problem, 4) == std::vector{plain_winner(32, 1).choice});
  CHECK(store.trials(ours.device, ours.problem).size() == 1);
  CHECK(store.best_trials_elsewhere(ours.device, ours.problem, 4).size() == 2);
}

TEST_CASE("a later state of a run adds only its new trials") {
  const User user;
  const Path theirs = tuned(user, "theirs", plain_winner(16, 1), 2);
  import(user.database(), {theirs});
  db::Store::open_for_writing(theirs).add_trial(1, row_of(problem), {plain_winner(32, 1).choice, "screen", "crashed"});
  CHECK(import(user.database(), {theirs}) == "1 winner kept, 1 trial added, 2 trial kept, ");
  CHECK(user.query("SELECT outcome FROM trials") == Words{"measured", "measured", "crashed"});
}

TEST_CASE("JSON that an editor saved again imports the same") {
  const User user;
  db::WinnerRow winner = plain_winner(16, 0.1 + 0.2);
  winner.device.name = "\"Robert'); DROP TABLE winners;-- <b>\x1b\n\xc3\xa9";
  winner.library = {"cublas", 0.25, 0};
  import(user.database(), {tuned(user, "theirs", winner, 3)});
  const std::string text = json_of(user.database());
  std::string saved = "\xef\xbb\xbf";
  for (const char c : nlohmann::json::parse(text).dump(4)) saved += c == '\n' ? "\r\n" : std::string(1, c);
  CHECK(import(user.path("again"), {user.write("saved.json", saved)}) == "1 winner added, 3 trial added, ");
  CHECK(json_of(user.path("again")) == text);
  CHECK(db::Store::open_for_reading(user.path("again")).winners().at(0).device.name == winner.device.name);
}

TEST_CASE("a winner that is no set of integers from its space is skipped") {
  for (const char* change : {R"(config = '{"group_size":17}')", R"(config = '{"group_size":"16\n#include <x>"}')",
                             R"(config = '{"group_size":16.5}')", R"(config = '{"a b":1}')", "config = '{'",
                             R"(children = '{"a":1}')", "kernel = '../x'", "kernel = 'cublas', config = '{}'",
                             "kernel = 'logdet_plain'", "seconds = -1", "seconds = 9e999", "library = char(27)"}) {
    const User user;
    execute(tuned(user, "theirs", plain_winner(16, 1)), std::string("UPDATE winners SET ") + change);
    CHECK_MESSAGE(import(user.database(), {user.path("theirs")}) == "1 winner skipped, ", std::string(change));
  }
}

TEST_CASE("a file that is refused leaves nothing of the whole import") {
  const User user;
  const Path good = tuned(user, "good", plain_winner(16, 1), 1);
  const auto altered = [&](const std::string& name, const std::string& sql) {
    execute(tuned(user, name, plain_winner(32, 1)), sql);
    return user.path(name);
  };
  const std::string start = R"({"format":"tilefit","devices":[],)";
  for (const auto& entry : std::vector<std::pair<Path, std::string>>{
           {user.path("missing"), "does not exist"},
           {user.write("empty", ""), "neither a database nor whole JSON"},
           {user.write("cut", start), "neither a database nor whole JSON"},
           {user.write("other", "[1]"), "not a tilefit export"},
           {user.write("newer", start + R"("version":2})"), "from a newer release"},
           {user.write("deep", std::string(100000, '[')), "nested more than 32 deep"},
           {user.write("long", start + '"' + std::string(2 << 20, 'a')), "more than 1 MiB"},
           {user.write("half", read_file(good)->substr(0, 5000)), "malformed"},
           {altered("newer.db", "PRAGMA user_version = 6"), "from a newer release"},
           {altered("view", "ALTER TABLE winners RENAME TO w; CREATE VIEW winners AS SELECT * FROM w"), "view"},
           {altered("generated", "ALTER TABLE winners DROP spread; ALTER TABLE winners ADD spread AS (1 + 1)"),
            "generated column"},
           {altered("wordy", "UPDATE devices SET name = hex(zeroblob(200))"), "more than 256 bytes"}}) {
    INFO(entry.first.string());
    const std::optional<std::string> before = read_file(entry.first);
    std::string message;
    try {
      import(user.database(), {good, entry.first});
    } catch (const db::Error& error) {
      message = error.what();
    }
    CHECK_MESSAGE(contains(message, entry.second), message);
    CHECK_FALSE(std::filesystem::exists(user.database()));
    CHECK((read_file(entry.first) == before));
  }
}

TEST_CASE("a dry run says the same and changes not even an older file") {
  const User user;
  const Path theirs = tuned(user, "theirs", plain_winner(16, 1), 2);
  CHECK(import(user.database(), {theirs}, true) == "1 winner added, 2 trial added, ");
  CHECK_FALSE(std::filesystem::exists(user.database()));
  const std::string older = read_file(TILEFIT_SOURCE_FOLDER "/tests/db/files/version-1.db").value();
  user.write("tuning.db", older);
  CHECK(import(user.database(), {theirs}, true) == "1 winner added, 2 trial added, ");
  CHECK((read_file(user.database()) == older));
}

std::string mutated(std::string bytes, Random& random) {
  const auto place = [&] { return static_cast<size_t>(random.integer(1 << 24) + (1 << 24)) % bytes.size(); };
  constexpr std::string_view telling = "{}[]\",:;\\-e09\n\t#";
  for (int edit = random.integer(2); edit <= 2; ++edit) {
    const size_t at = place();
    const int kind = random.integer(2);
    if (kind < 0) bytes[at] = kind == -1 ? static_cast<char>(random.integer(127)) : telling[place() % telling.size()];
    if (kind == 0) bytes.replace(at, 8, bytes.substr(place(), 8));
    if (kind == 1 && !bytes.starts_with("SQLite")) bytes.insert(at, bytes.substr(place(), 20));
    if (kind == 2) bytes[at] = static_cast<char>(bytes[at] ^ 1);
  }
  return bytes;
}

TEST_CASE("the readers take or refuse mutated exports and workloads and do nothing else") {
  const User user;
  import(user.database(), {tuned(user, "theirs", plain_winner(16, 1), 2)});
  const std::string json = json_of(user.database());
  execute(user.database(), "PRAGMA page_size = 512; VACUUM");
  const std::string database = read_file(user.database()).value();
  const std::string workload =
      "op,type,m,n,k,batch,transa,uplo,calls\ngemm,f16,\"64\",8,9,2,T,,3\npotrf,f64,,70,,,,U,\n";
  Random random(parse_integer(environment("TILEFIT_TEST_SEED")).value_or(1));
  for (const std::string* original : {&json, &database, &workload}) {
    int taken = 0;
    int refused = 0;
    for (int round = 0; round < 600; ++round) {
      const Path file = user.write("mutated", mutated(*original, random));
      ++((original == &workload ? is_workload(file) : is_imported(file)) ? taken : refused);
    }
    CHECK(taken > 0);
    CHECK(refused > 0);
  }
}

TEST_CASE("every built-in config fits its variant's space and rules") {
  std::map<std::string, int> backends;
  for (const db::WinnerRow& winner : built_in_choices()) {
    const Problem its = problem_of(winner.problem);
    INFO(winner.device.name, " ", winner.device.backend, " ", describe(its));
    const db::Appraisal appraisal = appraise(winner);
    REQUIRE(appraisal.is_known);
    CHECK(appraisal.fault == "");
    if (winner.device.architecture != "sm_90") continue;
    CHECK(check_choice(choice_of(built_in_variants(), winner.choice), {its, nvidia_device(90, winner.device.backend)})
              .reason == "");
    ++backends[winner.device.backend];
  }
  CHECK(backends["cuda"] > 0);
  CHECK(backends["opencl"] > 0);
}

}  // namespace
}  // namespace tilefit::test
