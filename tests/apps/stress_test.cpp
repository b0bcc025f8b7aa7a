// The commands where disks fill up, streams are closed, signals come and others hold the locks.
#include <doctest/doctest.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "base/text.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/winners.hpp"
#include "tuner/run/timing_lock.hpp"

namespace tilefit::test {
namespace {

namespace fs = std::filesystem;

// See tests/support/file_faults.c.
Words with_fault(const std::string& fault, const Path& path, Words more = {}) {
  more.insert(more.end(),
              {"LD_PRELOAD=" + built("../lib/libfile_faults.so"), "FAULT=" + fault, "FAULTY_PATH=" + path.string()});
  return more;
}

Finished in_shell(const User& user, const std::string& line, Words arguments) {
  arguments.insert(arguments.begin(), {"bash", "-c", line, built("tilefit")});
  return Running(arguments, user.variables()).wait();
}

Words names_in(const Path& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return {names.begin(), names.end()};
}

std::string origin_for_16(const User& user) {
  return user.json({"explain", "--device", "cpu", "--shape", "16"})["results"][0]["origin"];
}

// It comes while PoCL writes the winner's source into its cache.
int status_after_signal_in_compiler(const User& user, int signal) {
  const Words variables{"POCL_CACHE_DIR=" + user.path("pocl").string(), "FAULTY_TEXT=GROUP_SIZE 32"};
  return user
      .tilefit({"explain", "--device", "cpu", "--shape", "16"},
               with_fault(std::to_string(signal), user.path("pocl"), variables))
      .status;
}

void import_winner(const User& user) {
  store_winner(user.path("theirs.db"), plain_cpu_winner());
  REQUIRE(user.tilefit({"import", user.path("theirs.db")}).status == 0);
}

TEST_CASE("a winner is used after Ctrl-C or SIGTERM or kill -9 ended its first compile") {
  const User user;
  import_winner(user);
  for (const int signal : {SIGINT, SIGTERM, SIGKILL})
    CHECK(status_after_signal_in_compiler(user, signal) == 128 + signal);
  CHECK(origin_for_16(user) == "imported");
}

TEST_CASE("a good import is kept when a truncated one fails beside it and the database is new") {
  const User user;
  const db::WinnerRow winner = plain_cpu_winner();
  db::Store theirs = db::Store::open_for_writing(user.path("theirs.db"));
  theirs.promote(theirs.begin_run(winner.device, {"theirs"}), winner,
                 std::vector(20000, db::TrialRow{winner.choice, "screen", "measured", 1, 0}));
  REQUIRE(user.tilefit({"export", "--db", user.path("theirs.db"), user.path("good.json")}).status == 0);
  REQUIRE(user.tilefit({"export", "--db", user.path("theirs.db"), user.path("all.json"), "--trials"}).status == 0);
  const std::string all = read_file(user.path("all.json")).value();
  const Path cut = user.write("cut.json", all.substr(0, all.size() - 100));
  for (int round = 0; round < 3; ++round) {
    fs::remove(user.database());
    Running failing({built("tilefit"), "import", cut}, user.variables());
    while (!fs::exists(user.database()) && failing.error_so_far().empty()) std::this_thread::yield();
    const Finished good = user.tilefit({"import", user.path("good.json")});
    CHECK_MESSAGE(good.status == 0, good.err);
    CHECK(failing.wait().status == 1);
    CHECK(user.count("SELECT count(*) FROM winners") == 1);
  }
}

TEST_CASE("a long workload is read and a huge file is refused with the limit") {
  const User user;
  store_winner(user.database(), plain_cpu_winner());
  std::string rows = "m,n,k\n";
  for (int row = 0; row < 100000; ++row) rows += fmt::format("{},{},16\n", 1 + row % 1000, 1 + row / 1000);
  CHECK(user.json({"show", "--workload", user.write("long.csv", rows)})["results"].size() == 1);

  const Path huge = user.write("huge.csv", "");
  fs::resize_file(huge, std::uintmax_t{3} << 30);
  for (const Words& arguments :
       {Words{"tune", "--workload", huge}, Words{"replay", "/dev/zero"}, Words{"bench", "--clblast-tuning", huge}}) {
    const Finished finished = user.tilefit(arguments);
    CHECK(finished.status == 2);
    REQUIRE_MESSAGE(contains(finished.err, "the limit of 64 MiB"), finished.err);
  }
  const std::string wide = "n" + std::string(10000, ',') + "k\n";
  CHECK(contains(user.tilefit({"tune", "--workload", user.write("wide.csv", wide + rows.substr(6))}).err,
                 "more than 16000000 cells"));
}

TEST_CASE("prepare fails where the disk is full") {
  const User user;
  store_winner(user.database(), plain_cpu_winner());
  const Finished finished =
      user.tilefit({"prepare", "--device", "cpu", "--shape", "16"}, with_fault("full", user.path("cache")));
  CHECK(finished.status == 1);
  CHECK_MESSAGE(contains(finished.err, "No space left on device"), finished.err);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(user.path("cache")))
    CHECK(entry.is_directory());
}

TEST_CASE("a recording keeps no half row where the disk was full once") {
  const User user;
  const Path calls = user.path("calls.csv");
  const Words variables = with_fault("full-once", calls, {"TILEFIT_RECORD=" + calls.string(), "FAULTY_TEXT=potrf"});
  CHECK(Running({built("tilefit-test-host"), "factor", "factor"}, user.variables(variables)).wait().out ==
        "right\nright\n");
  const std::string text = read_file(calls).value();
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  REQUIRE_MESSAGE(lines.size() == 2, text);
  CHECK(std::string(lines[1]) == "potrf,f32,,40,,1,,,L,,,native,16,2");
}

TEST_CASE("export names a word that means nothing") {
  const User user;
  store_winner(user.database(), plain_cpu_winner());
  for (const auto& [option, words] : {std::pair("--type", "f32,f46"), {"--op", "gemm,f46"}}) {
    const Finished finished = user.tilefit({"export", user.path("out.json"), option, words});
    CHECK(finished.status == 2);
    CHECK_MESSAGE(contains(finished.err, "'f46'"), finished.err);
  }
  CHECK_FALSE(fs::exists(user.path("out.json")));
  CHECK(contains(user.tilefit({"export", user.path("out.json"), "--device", "cpu", "--device", "abacus"}).err,
                 "'abacus'"));
  user.query("UPDATE problems SET type = 'f46'");
  CHECK(user.tilefit({"export", user.path("out.json"), "--type", "f32,f46"}).status == 0);
}

TEST_CASE("a closed or full standard error changes no exit status and a closed standard output is a failure") {
  const User user;
  for (const char* line : {R"("$0" "$@" 2>&-)", R"("$0" "$@" 2>/dev/full)"}) {
    CHECK(in_shell(user, line, {"show"}).status == 0);
    CHECK(in_shell(user, line, {"tunes"}).status == 2);
    CHECK(in_shell(user, line, {}).status == 2);
    CHECK(in_shell(user, line, {"import", "nowhere.json"}).status == 1);
  }
  CHECK(in_shell(user, R"("$0" "$@" >&-)", {"devices"}).status == 1);
}

TEST_CASE("an export that is interrupted or finds the disk full leaves nothing beside its target") {
  const User user;
  store_winner(user.database(), plain_cpu_winner());
  for (const std::string name : {"out.json", "out.db"}) {
    const TemporaryFolder folder;
    const Path target = folder.path() / name;
    CHECK(user.tilefit({"export", target}, with_fault(std::to_string(SIGINT), folder.path())).status == 128 + SIGINT);
    fs::remove(target);
    CHECK(names_in(folder.path()) == Words{});
    REQUIRE(publish_file(target, "the old one"));
    CHECK(user.tilefit({"export", target}, with_fault("full", folder.path())).status == 1);
    CHECK(in_shell(user, R"(ulimit -f 0 && "$0" "$@")", {"export", target}).status == 1);
    CHECK(names_in(folder.path()) == Words{name});
    CHECK(read_file(target) == "the old one");
  }
}

TEST_CASE("export and report heed the umask and links and an old file's permissions") {
  const User user;
  store_winner(user.database(), plain_cpu_winner());
  for (const auto& [command, ending] : {std::pair("export", ".json"), {"export", ".db"}, {"report", ".html"}}) {
    const Path file = user.path(std::string(240, 'x') + ending);
    INFO(file.extension().string());
    const Path link = user.path(std::string("link") + ending);
    CHECK(in_shell(user, R"(umask 077 && "$0" "$@")", {command, file}).status == 0);
    CHECK(fs::status(file).permissions() == fs::perms{0600});
    fs::resize_file(file, 0);
    fs::permissions(file, fs::perms{0660});
    fs::create_symlink(file.filename(), link);
    CHECK(user.tilefit({command, link}).status == 0);
    CHECK(fs::is_symlink(link));
    CHECK(fs::file_size(file) > 0);
    CHECK(fs::status(file).permissions() == fs::perms{0660});
  }
}

TEST_CASE("a command says that it waits for a database that another has locked") {
  const User user;
  import_winner(user);
  std::optional<db::Connection> writer(std::in_place, user.database(), db::Connection::Access::write);
  writer->execute("BEGIN IMMEDIATE");
  Running importer({built("tilefit"), "import", user.path("theirs.db")}, user.variables());
  CHECK(eventually([&] { return !importer.error_so_far().empty(); }));
  CHECK(contains(importer.error_so_far(), "waiting for another process"));
  const Finished tuner = user.tilefit({"tune", "--device", "cpu", "--shape", "8", "--budget", "2s"});
  CHECK(tuner.status == 1);
  CHECK_MESSAGE((contains(tuner.err, "waiting for another process") || contains(tuner.err, "is locked")), tuner.err);
}

TEST_SUITE("alone") {
  TEST_CASE("a verify that passes lifts a winner's ban") {
    const User user;
    import_winner(user);
    CHECK(status_after_signal_in_compiler(user, SIGSEGV) == 128 + SIGSEGV);
    CHECK(origin_for_16(user) == "default");
    CHECK(user.tilefit({"verify", "--device", "cpu"}).status == 0);
    CHECK(origin_for_16(user) == "imported");
  }

  TEST_CASE("bench and verify say that they wait for a paused tuner") {
    const User user;
    store_winner(user.database(), plain_cpu_winner());
    for (const char* command : {"bench", "verify"}) {
      std::optional<TimingLock> lock = TimingLock::for_measuring("cpu", [] {});
      Running waiting({built("tilefit"), command, "--device", "cpu", "--shape", "16"}, user.variables());
      CHECK(eventually([&] { return contains(waiting.error_so_far(), "in use by another tilefit process"); }));
      if (command == std::string("bench")) continue;
      lock.reset();
      CHECK(waiting.wait().status == 0);
    }
  }
}

}  // namespace
}  // namespace tilefit::test
