#include "tuner/search/replay.hpp"

#include <cmath>
#include <set>

#include "apps/commands/commands.hpp"
#include "apps/input/csv.hpp"
#include "apps/input/shared_options.hpp"
#include "apps/output/json_output.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace tilefit {
namespace {

// Parameters may be any numbers or words. Whole numbers stay as they are; otherwise a value becomes its rank.
std::vector<int> values_of(const CsvTable& table, size_t column) {
  std::vector<int> values;
  std::vector<std::pair<double, std::string>> cells;
  for (const CsvRow& row : table.rows) {
    const std::string& cell = row.cells[column];
    require(!cell.empty(), "{}:{}: '{}' is missing", table.name, row.line, printable(table.columns[column]));
    const std::optional<Size> whole = parse_count(cell);
    if (whole && *whole >= INT32_MIN && *whole <= INT32_MAX) values.push_back(static_cast<int>(*whole));
    const double number = parse_real(cell).value_or(0);
    cells.emplace_back(std::isnan(number) ? 0 : number, cell);
  }
  if (values.size() == cells.size()) return values;
  const std::set unique(cells.begin(), cells.end());
  const std::vector distinct(unique.begin(), unique.end());
  values.clear();
  for (const auto& cell : cells)
    values.push_back(static_cast<int>(std::ranges::lower_bound(distinct, cell) - distinct.begin()));
  return values;
}

Landscape landscape_of(const CsvTable& table) {
  const size_t time = table.column("ms").value();
  Landscape landscape{std::vector<std::vector<int>>(table.rows.size())};
  for (size_t column = 0; column < table.columns.size(); ++column) {
    if (column == time || table.columns[column].empty()) continue;
    const std::vector<int> values = values_of(table, column);
    for (size_t row = 0; row < values.size(); ++row) landscape.configs[row].push_back(values[row]);
  }
  for (const CsvRow& row : table.rows) {
    const std::string& cell = row.cells[time];
    const double ms = cell.empty() ? INFINITY : parse_real(cell).value_or(0);
    require(!(ms <= 0), "{}:{}: ms is '{}'; write a positive number with a decimal point, or nothing for a failure",
            table.name, row.line, printable(cell));
    landscape.costs.push_back(ms);
  }
  return landscape;
}

ExitStatus run(const Arguments& arguments) {
  const StrategyKind strategy = selected_strategy(arguments);
  const auto seeds = static_cast<int>(arguments.integer("seeds", 100, 1, 1000000));
  const Size first_seed = arguments.integer("seed", 0, 0, INT64_MAX);
  const CsvTable table = read_csv(arguments.text("FILE").value(), "ms");
  ReplayResult result{};
  try {
    result = replay(landscape_of(table), strategy, seeds, first_seed);
  } catch (const std::invalid_argument& error) {
    fail(Fault::invalid_argument, "{}: {}", table.name, error.what());
  }
  if (arguments.has("json")) {
    print_json({{"strategy", name_of(strategy)},
                {"configurations", table.rows.size()},
                {"seeds", seeds},
                {"median", result.median},
                {"p90", result.p90},
                {"evaluations", result.evaluations}});
  } else {
    fmt::print(
        "{} search over {} configurations, {} seeds\nevaluations to reach 95% of the best speed: median {:.1f}, p90 "
        "{:.1f}\n",
        name_of(strategy), table.rows.size(), seeds, result.median, result.p90);
  }
  return exit_done;
}

}  // namespace

Command replay_command() {
  return {"replay",
          "Runs the search over a recorded landscape, and counts its evaluations\n"
          "FILE is CSV with a column for each parameter, and the time in a column 'ms'. An absent\n"
          "combination is invalid, and costs nothing.",
          "tilefit replay landscape.csv --seeds 100 --json",
          {{"seeds", "COUNT", "Searches to run; 100 by default"},
           {"seed", "NUMBER", "Of the first search"},
           strategy_option(),
           {"json", "", "Print JSON"}},
          run,
          "FILE"};
}

}  // namespace tilefit
