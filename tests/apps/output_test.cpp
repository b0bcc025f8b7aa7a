// Tables, totals, and what counts as a gain.
#include <doctest/doctest.h>

#include "apps/output/bench_output.hpp"
#include "apps/output/text_output.hpp"
#include "apps/output/tune_output.hpp"
#include "base/text.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/winners.hpp"

namespace tilefit::test {
namespace {

TEST_CASE("a table wraps its text and then deals out its columns and loses no cell") {
  Table small({"name", ">n"});
  small.add("first", {"a", "1"});
  small.add("second", {"bb", "22"});
  CHECK(small.text() == "first\nname  n\na     1\n\nsecond\nname   n\nbb    22\n");

  Words headings{"problem"};
  Words cells{std::string(150, 'x') + " and more words"};
  for (int i = 0; i < 20; ++i) {
    headings.push_back(fmt::format(">the card number {}", i));
    cells.push_back(fmt::format("{}.00x", 100 + i));
  }
  Table wide(headings);
  wide.add(std::string(120, 't'), cells);
  const std::string text = wide.text();
  CHECK(std::ranges::max(split(text, '\n'), {}, &std::string_view::size).size() <= page_width);
  for (size_t i = 1; i < cells.size(); ++i) CHECK(contains(text, cells[i]));
  CHECK(wrapped("\xc3\xa4\xc3\xa4 b", 3) == Words{"\xc3\xa4", "\xc3\xa4", "b"});
}

TEST_CASE("a difference within the spreads is no gain") {
  const auto gain = [](double seconds, double spread) {
    const Json row{{"seconds", 1.0}, {"spread", spread}, {"default_seconds", seconds}, {"default_spread", spread}};
    return format_gain(seconds_of_default(row), 1);
  };
  CHECK(gain(1.01, 0) == "same");
  CHECK(gain(1.09, 0.05) == "same");
  CHECK(gain(0.93, 0.05) == "same");
  CHECK(gain(1.09, 0.01) == "1.09x");
  CHECK(gain(0.5, 0.05) == "0.50x");
}

TEST_CASE("a workload's total weighs each row by its calls") {
  const std::vector<WorkloadTotal> totals =
      totals_of({{.winner = Champion{.seconds = 2, .before_seconds = 4}, .calls = 100},
                 {.winner = Champion{.seconds = 9, .library = {"cublas", 1}, .before_seconds = 1}, .calls = 10},
                 {.calls = 5, .exemption = Exemption::near_limit, .predicted_seconds = 2},
                 {.exemption = Exemption::minor}});
  REQUIRE(totals.size() == 1);
  CHECK(totals[0].before_seconds == 420);
  CHECK(totals[0].seconds == 220);
  CHECK(totals[0].untimed_rows == 1);
}

TEST_CASE("bench does not time a winner against itself" * doctest::test_suite("alone")) {
  const User user;
  const DeviceInfo device = select_devices(list_devices(), "cpu").front();
  constexpr Problem problem{.m = 16, .n = 16, .k = 16};
  store_winner(user.database(), winner_row(device, problem, first_defaults(built_in_variants(), device)(problem)));
  const nlohmann::json result = user.json(
      {"bench", "--device", "cpu", "--peers", "none", "--workload", user.write("w.csv", "m,n,k,calls\n16,16,16,8\n")});
  const nlohmann::json& row = result["results"].at(0);
  CHECK(row["origin"] == "tuned");
  CHECK(row["default_seconds"] == row["seconds"]);
  CHECK(result["totals"].at(0)["seconds"] == 8 * row["seconds"].get<double>());
  CHECK(result["totals"].at(0)["gain"] == 1);
}

}  // namespace
}  // namespace tilefit::test
