#include "apps/output/bench_output.hpp"

#include <algorithm>
#include <cmath>

#include "apps/output/text_output.hpp"
#include "tuner/measure/race.hpp"
#include "tuner/run/budget.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit {
namespace {

// Our own time, unless the other clearly differs from it.
double seconds_beside(const Json& row, const Summary& other) {
  const Summary ours{row["seconds"], row["spread"]};
  return differ(ours, other) ? other.median : ours.median;
}

// Infinite if the row has no such peer, or its result is wrong.
double seconds_of_peer(const Json& row, const std::string& name) {
  const Json peer = row["peers"].value(name, Json());
  return !peer.is_null() && peer["error"] <= error_limit ? peer["seconds"].get<double>() : never;
}

}  // namespace

double seconds_of_default(const Json& row) {
  return seconds_beside(row, {row["default_seconds"], row["default_spread"]});
}

void print_table(const Json& rows, const std::vector<Problem>& problems) {
  std::vector<std::string> headings{"problem", "match", ">time", ">GFLOP/s", ">roofline", ">default"};
  std::vector<std::pair<std::string, std::string>> others;  // Where a row has each, and its name.
  for (const char* key : {"peers", "winners_of"}) {
    for (const Json& row : rows) {
      for (const auto& [name, side] : row[key].items()) {
        if (std::ranges::count(others, std::pair<std::string, std::string>(key, name)) > 0) continue;
        headings.push_back(">" + others.emplace_back(key, name).second);
      }
    }
  }
  Table table(headings);
  for (size_t i = 0; i < rows.size(); ++i) {
    const Json& row = rows[i];
    std::vector<std::string> cells{
        describe(problems[i]),
        row["match"] == "none" ? Json("default") : row["match"],
        format_seconds(row["seconds"]),
        format_rate(row["gflops"]),
        row["roofline"].is_null() ? "-" : fmt::format("{:.0f}%", 100 * row["roofline"].get<double>()),
        row["default_seconds"].is_null() ? "failed" : format_gain(seconds_of_default(row), row["seconds"])};
    for (const auto& [key, name] : others) {
      const Json side = row[key].value(name, Json());
      cells.push_back(side.is_null() ? "-"
                      : side["ratio"].is_null()
                          ? "failed"
                          : format_gain(seconds_beside(row, {side["seconds"], side["spread"]}), row["seconds"]));
    }
    table.add(title_of(row["device"], row["device_name"]), std::move(cells));
  }
  table.print();
  if (!rows.empty()) fmt::print("From `default` on, a column is that time over ours: above 1, tilefit is faster.\n");
}

Json summary_of(const Json& rows, const std::vector<Problem>& problems) {
  const auto against = [&](const std::function<double(const Json&)>& seconds_in) {
    std::vector<std::pair<double, size_t>> ratios;
    Samples values;
    double log_sum = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      const double ratio = seconds_in(rows[i]) / rows[i]["seconds"].get<double>();
      if (!std::isfinite(ratio)) continue;
      ratios.emplace_back(values.emplace_back(ratio), i);
      log_sum += std::log(ratio);
    }
    if (ratios.empty()) return Json();
    const auto [lowest, row] = std::ranges::min(ratios);
    return Json{{"rows", ratios.size()},
                {"mean", std::exp(log_sum / static_cast<double>(ratios.size()))},
                {"median", summarise(values).median},
                {"lowest", lowest},
                {"lowest_problem", describe(problems[row])}};
  };
  const auto best_peer = [](const Json& row) {
    double least = never;
    for (const auto& peer : row["peers"].items()) least = std::min(least, seconds_of_peer(row, peer.key()));
    return least;
  };
  const auto best_cublas = [](const Json& row) {
    return std::min(seconds_of_peer(row, "cublas"), seconds_of_peer(row, "cublaslt"));
  };
  const bool has_both = std::any_of(rows.begin(), rows.end(), [](const Json& row) {
    return row["peers"].contains("cublas") && row["peers"].contains("cublaslt");
  });
  const auto defaults = [](const Json& row) {
    return row["default_seconds"].is_null() ? never : seconds_of_default(row);
  };
  return {{"rows", rows.size()},
          {"exact", std::count_if(rows.begin(), rows.end(), [](const Json& row) { return row["match"] == "exact"; })},
          {"best_peer", against(best_peer)},
          {"best_cublas", has_both ? against(best_cublas) : Json()},
          {"default", against(defaults)}};
}

void print_summary(const Json& summary) {
  if (summary["rows"] == 0) return;
  for (const auto& [key, name] : {std::pair("best_peer", "each row's best peer"),
                                  {"best_cublas", "the faster of cuBLAS and cuBLASLt"},
                                  {"default", "the defaults"}}) {
    const Json& side = summary[key];
    if (side.is_null()) continue;
    print_paragraph(fmt::format("Against {}: mean {}x, median {}x, lowest {}x ({}).", name, format_rate(side["mean"]),
                                format_rate(side["median"]), format_rate(side["lowest"]),
                                side["lowest_problem"].get<std::string>()));
  }
  fmt::print("{} of {} rows had exact winners.\n", summary["exact"].get<int>(), summary["rows"].get<int>());
}

}  // namespace tilefit
