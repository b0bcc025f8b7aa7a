// Runs programs as a user would.
#pragma once

#include <doctest/doctest.h>
#include <sys/types.h>

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace tilefit::test {

using Words = std::vector<std::string>;

// The environment before any driver was loaded, without tilefit's own variables.
const Words& variables_at_start();

// A program of this build.
std::string built(const std::string& name);

// The variable that preloads it.
std::string preloaded_drop_in();

// The variable that preloads the distribution's ICD loader. The CUDA toolkit's, which may come first on the path, has
// no layers, and takes no single driver from OCL_ICD_VENDORS.
constexpr const char* preloaded_ocl_icd = "LD_PRELOAD=" TILEFIT_OCL_ICD;

struct Finished {
  int status = 0;  // 128 plus the signal, if one ended it.
  std::string out;
  std::string err;
};

class Running {
 public:
  // `variables` are NAME=value, and override the environment.
  explicit Running(const Words& command, const Words& variables = {});
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running();

  void signal(int number) const;
  std::string error_so_far() const;
  Finished wait();

 private:
  TemporaryFolder output_;
  pid_t id_ = 0;
};

// Runs a test case that is skipped otherwise, in a process of its own.
Finished run_test_alone(const std::string& name, const Words& variables);

// Asks until the answer is yes, for ten minutes at most.
bool eventually(const std::function<bool()>& condition);

// A user with a database and a cache of their own.
class User {
 public:
  Path path(const std::string& name) const { return home_.path() / name; }
  Path database() const { return path("tuning.db"); }
  Path write(const std::string& name, std::string_view content) const;

  Words variables(Words more = {}) const;
  Finished tilefit(Words arguments, Words more = {}) const;
  // Of a command that must succeed; --json is added.
  nlohmann::json json(Words arguments, Words more = {}) const;
  // Tunes with ever larger budgets, as a slow machine may need, until one run has reached all its problems.
  Finished tune_until_reached(Words arguments, const Words& more = {}) const;
  // The results of such a run, which must succeed.
  nlohmann::json tune_all(Words arguments, const Words& more = {}) const;
  // The running processes that have the user's variables, and this NAME=value if one is given.
  std::vector<pid_t> processes(const std::string& variable = "") const;

  // The first column of each row.
  Words query(const std::string& sql) const;
  // Of a database that may be in use, or not there yet: then 0.
  std::int64_t count(const std::string& sql) const;

 private:
  TemporaryFolder home_;
};

}  // namespace tilefit::test

template <>
struct doctest::StringMaker<tilefit::test::Words> {
  static String convert(const tilefit::test::Words& words) {
    std::string text;
    for (const std::string& word : words) text += "[" + word + "]";
    return text.c_str();
  }
};
