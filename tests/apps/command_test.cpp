// The tilefit command and the examples, as a user runs them.
#include <doctest/doctest.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "device/device.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

using Json = nlohmann::json;

Size screened_trials(const User& user) { return user.count("SELECT count(*) FROM trials WHERE stage = 'screen'"); }

TEST_CASE("every command has help with an example") {
  const User user;
  for (const char* command :
       {"devices", "tune", "bench", "show", "explain", "prepare", "verify", "export", "import", "report", "replay"}) {
    const Finished help = user.tilefit({command, "--help"});
    CHECK(help.status == 0);
    CHECK(contains(help.out, std::string("Example:\n  tilefit ") + command));
  }
}

TEST_CASE("wrong usage names the cause and makes no database") {
  const User user;
  for (const auto& [arguments, cause] : std::vector<std::pair<Words, std::string>>{
           {{"tunes"}, "unknown command 'tunes'"},
           {{"tune", "--budjet", "1s"}, "--budjet"},
           {{"tune", "--budget", "soon"}, "--budget is 'soon'"},
           {{"tune", "--budget", "--json"}, "budget"},
           {{"tune", "--shape", "4x4"}, "--shape is '4x4'"},
           {{"tune", "--shape", "0"}, "--shape is '0'"},
           {{"tune", "--op", "potrf", "--shape", "4x4x4"}, "potrf takes one number"},
           {{"tune", "--shape", "4", "--trans", "NX"}, "unknown transpose 'X'"},
           {{"tune", "--type", "f128"}, "unknown type 'f128'"},
           {{"tune", "--batch", "4"}, "--batch describes a --shape"},
           {{"tune", "--device", "abacus"}, "no device matches 'abacus'"},
           {{"tune", "--workload", "nowhere.csv"}, "cannot read nowhere.csv: No such file"},
           {{"tune", "--strategy", "luck"}, "--strategy is 'luck'"},
           {{"tune", "4096"}, "unexpected argument '4096'"},
           {{"bench", "--clblast-tuning", user.write("tuning.json", "{}")}, "is not a result of CLBlast's tuner"},
           {{"replay"}, "FILE is missing"}}) {
    const Finished finished = user.tilefit(arguments);
    CHECK(finished.status == 2);
    CHECK_MESSAGE(contains(finished.err, cause), finished.err);
    CHECK(finished.out == "");
  }
  CHECK_FALSE(std::filesystem::exists(user.database()));
}

TEST_CASE("a broken platform is listed with its reason and hides no other") {
  const User user;
  user.write("vendors/pocl.icd", "libpocl.so.2\n");
  user.write("vendors/0-broken.icd", built("../lib/libempty_platform.so") + "\n");
  const auto only = [&](const std::string& vendors) {
    return Words{"OCL_ICD_VENDORS=" + user.path(vendors).string(), "OCL_ICD_FILENAMES=", preloaded_ocl_icd,
                 "CUDA_VISIBLE_DEVICES="};
  };
  const Json listing = user.json({"devices"}, only("vendors"));
  CHECK(listing["devices"][0]["id"] == "opencl:0");
  CHECK(listing["devices"][0]["tuned"] == false);
  const Json broken{{"name", "Broken"}, {"reason", "OpenCL: clGetDeviceIDs failed with CL_OUT_OF_RESOURCES"}};
  CHECK(std::count(listing["unusable"].begin(), listing["unusable"].end(), broken) == 1);

  const Finished none = user.tilefit({"tune"}, only("nothing"));
  CHECK(none.status == 1);
  CHECK(contains(none.err, "no platform is installed"));
}

TEST_CASE("replay counts the evaluations of a landscape file") {
  const User user;
  std::string landscape = "size;layout;ms\n";
  for (int size = 1; size <= 20; ++size) {
    for (const char* layout : {"rows", "columns"}) {
      landscape += std::to_string(size) + ";" + layout + ";" +
                   std::to_string(1 + std::abs(size - 7) + (layout[0] == 'r' ? 0 : 1)) + "\n";
    }
  }
  const Json result = user.json({"replay", user.write("landscape.csv", landscape), "--seeds", "20"});
  CHECK(result["evaluations"].size() == 20);
  CHECK(result["median"] >= 1);
  CHECK(result["p90"] < 30);
  CHECK(contains(user.tilefit({"replay", user.write("bad.csv", "a,ms\n1,fast\n")}).err, "bad.csv:2: ms is 'fast'"));
}

TEST_CASE("the log-determinant example reads Matrix Market files and names their faults") {
  const User user;
  const auto run = [&](const std::string& content) {
    return Running({built("tilefit-logdet"), user.write("a.mtx", "%%MatrixMarket matrix " + content)}, user.variables())
        .wait();
  };
  for (const char* content : {"coordinate real symmetric\n% comment\n2 2 3\n1 1 4\n2 1 2\n2 2 5.0D0\n",
                              "array integer general\r\n2 2\r\n4\r\n2\r\n2\r\n5\r\n"}) {
    const Finished finished = run(content);
    CHECK_MESSAGE(contains(finished.out, "log det   2.7725887\nresidual  0.00e+00"), finished.out, finished.err);
  }
  CHECK(contains(run("array real symmetric\n2 2\n1\n2\n1\n").err, "pivot 2 is not positive"));
  CHECK(contains(run("array real general\n2 2\n1\n2\n3\n9\n").err, "not symmetric in row 2, column 1"));
  CHECK(contains(run("coordinate real symmetric\n2 2 1\n3 1 1\n").err, "a.mtx:3: the entry lies outside the matrix"));
  CHECK(contains(run("coordinate real symmetric\n2 2 2\n1 1 1\n").err, "a.mtx:4: the file ends"));
  CHECK(run("coordinate complex hermitian\n").status == 1);
}

TEST_SUITE("alone") {
  TEST_CASE("the solver is tuned over the operations beneath it and bench checks them all") {
    const User user;
    const Words posv{"--device", "cpu", "--op", "posv", "--shape", "96x8"};
    const auto run = [&](Words words) {
      words.insert(words.end(), posv.begin(), posv.end());
      return user.json(words)["results"];
    };
    const Json tuned = user.tune_all(posv).at(0);
    CHECK(tuned["children"]["solve"]["children"]["backward"]["kernel"].get<std::string>().starts_with("trsm_"));
    const Json timed = run({"bench", "--op", "potrs,trsm,syrk", "--peers", "none"});
    REQUIRE(timed.size() == 4);
    CHECK(timed[3]["match"] == "exact");
    CHECK(timed[3]["children"] == tuned["children"]);
    CHECK(timed[1]["side"] == "L");
  }

  TEST_CASE("what tune stores is what show and explain and bench find also after an export and an import") {
    const User user;
    const Path workload = user.write("w.csv", "op,m,n,k\ngemm,96,80,64\npotrf,,96,\n");
    const auto results = [&](const User& who, Words arguments) {
      arguments.insert(arguments.end(), {"--device", "cpu", "--workload", workload});
      return who.json(arguments)["results"];
    };
    const Json tuned = user.tune_all({"--device", "cpu", "--workload", workload});
    REQUIRE(tuned.size() == 2);
    CHECK(tuned[1]["m"].is_null());
    CHECK(tuned[1]["default_seconds"] > 0);
    const auto check_rows = [&](const Json& rows, const char* origin) {
      REQUIRE(rows.size() == 2);
      for (size_t i = 0; i < 2; ++i) {
        for (const char* key : {"device", "op", "n", "uplo", "kernel", "config", "children"})
          CHECK(rows[i][key] == tuned[i][key]);
        CHECK(rows[i]["origin"] == origin);
        CHECK(rows[i].value("match", "exact") == "exact");
        if (rows[i].contains("peers")) CHECK(rows[i]["peers"]["openblas"]["error"] <= rows[i]["error_limit"]);
      }
    };
    const auto check_commands = [&](const User& who, const char* origin) {
      for (const Words& command : {Words{"show"}, Words{"explain"}, Words{"bench", "--peers", "openblas"}})
        check_rows(results(who, command), origin);
    };
    check_rows(tuned, "tuned");
    check_commands(user, "tuned");
    for (const char* name : {"winners.json", "winners.db"}) {
      const User other;
      CHECK(user.tilefit({"export", other.path(name)}).status == 0);
      CHECK(other.tilefit({"import", other.path(name)}).status == 0);
      check_commands(other, "imported");
    }
    CHECK(user.json({"explain", "--device", "cpu", "--shape", "100"})["results"][0]["match"] == "nearest");
    const Json device = user.json({"devices", "--device", "cpu"})["devices"][0];
    CHECK(device["tuned"] == true);
    CHECK(device["ceilings"]["memory_gbps"] > 0);

    user.query("UPDATE devices SET driver = 'older'");
    CHECK(results(user, {"show"})[0]["stale"] == "the driver has changed");
    CHECK(contains(results(user, {"explain"})[0]["reason"].get<std::string>(), "passed a check here"));
  }

  TEST_CASE("Ctrl-C and kill -9 lose and repeat no finished trial and leave no worker") {
    const User user;
    const auto stop_with = [&](int signal) {
      const Size before = screened_trials(user);
      Running tuner({built("tilefit"), "tune", "--device", "cpu", "--shape", "96", "--budget", "1h"}, user.variables());
      REQUIRE(eventually([&] { return screened_trials(user) >= before + 3; }));
      const Size seen = screened_trials(user);
      tuner.signal(signal);
      CHECK(tuner.wait().status == (signal == SIGINT ? 130 : 128 + SIGKILL));
      CHECK(eventually([&] { return user.processes().empty(); }));
      CHECK(screened_trials(user) >= seen);
    };
    // On a busy machine, the short final round after Ctrl-C may not end in time.
    for (int attempt = 0; attempt < 20 && user.count("SELECT count(*) FROM winners") == 0; ++attempt) stop_with(SIGINT);
    for (const int signal : {SIGKILL, SIGKILL, SIGINT}) {
      stop_with(signal);
      CHECK(user.query("SELECT count(*) FROM winners") == Words{"1"});
    }
    CHECK(user.query("PRAGMA integrity_check") == Words{"ok"});
    CHECK(user.query("SELECT config FROM trials WHERE stage = 'screen' GROUP BY kernel, config HAVING count(*) > 1")
              .empty());
  }

  TEST_CASE("tune exits with 1 and stores no winner when no candidate works") {
    const User user;
    // PoCL adds these to every build, and the macros break each GEMM kernel.
    const Finished finished = user.tune_until_reached({"--device", "cpu", "--shape", "8"},
                                                      {"POCL_EXTRA_BUILD_FLAGS=-Da_along_k=1 -Dslices=1"});
    CHECK(finished.status == 1);
    CHECK_MESSAGE(contains(finished.err, "every candidate failed"), finished.err);
    CHECK(user.query("SELECT count(*) FROM winners") == Words{"0"});
  }
}

}  // namespace
}  // namespace tilefit::test
