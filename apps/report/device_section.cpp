#include "apps/report/device_section.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "apps/report/blocks.hpp"
#include "apps/report/charts.hpp"
#include "apps/report/portfolio_map.hpp"
#include "dispatch/select/stored.hpp"
#include "tuner/measure/race.hpp"

namespace tilefit::report {
namespace {

constexpr size_t most_bars = 8;
constexpr size_t most_causes = 12;
// 1 and 5 are for the math modes.
constexpr std::array<int, type_facts.size()> type_colours{0, 2, 6, 7, 3, 4, 8, 9, 10};

Series& series_named(Plot& plot, const std::string& name, int colour) {
  const auto found = std::ranges::find(plot.series, name, &Series::name);
  return found != plot.series.end() ? *found : plot.series.emplace_back(Series{name, colour});
}

Point speed_at(double x, const Problem& problem, double seconds) {
  const double gflops = gflops_of(problem, seconds);
  return {x, gflops, fmt::format("{}: {} GFLOP/s", describe(problem), format_rate(gflops))};
}

Markup roofline(const DeviceFindings& device) {
  const auto memory = device.ceilings.find("memory_gbps");
  if (memory == device.ceilings.end()) return {};
  Plot plot{fmt::format("Memory: {} GB/s", format_rate(memory->second)),
            {"Operations for each byte that must move"},
            {"GFLOP/s"}};
  for (const auto& [name, value] : device.ceilings) {
    if (!name.ends_with("_gflops")) continue;
    std::string words = name.substr(0, name.rfind('_'));
    std::ranges::replace(words, '_', ' ');
    plot.roofs.push_back({words, value, memory->second});
  }
  for (const auto& [row, found] : device.problems) {
    const Problem& p = found.problem;
    const double intensity = p.op->flops(p) / p.op->traffic(p);
    if (!is_plausible(intensity)) continue;
    const std::string name(p.math == Math::native ? name_of(p.type) : name_of(p.math));
    const int colour = p.math == Math::native  ? type_colours.at(static_cast<size_t>(p.type))
                       : p.math == Math::split ? 1
                                               : 5;
    series_named(plot, name, colour).dots.push_back(speed_at(intensity, p, found.seconds));
  }
  return plot_chart(plot);
}

// The geometric mean of its sizes.
double size_of(const Problem& p) {
  return std::pow(static_cast<double>(p.op->has_m ? p.m : 1) * static_cast<double>(p.n) *
                      static_cast<double>(p.op->has_k ? p.k : 1),
                  1.0 / (1 + int{p.op->has_m} + int{p.op->has_k}));
}

bool is_plain_square(const Problem& p) {
  const auto is_usual = [&](const Attribute* attribute) { return attribute->get(p) == attribute->usual; };
  return p.batch == 1 && (!p.op->has_m || p.m == p.n) && (!p.op->has_k || p.k == p.n) &&
         std::ranges::all_of(p.op->attributes, is_usual);
}

Markup speed_over_size(const DeviceFindings& device) {
  std::map<std::string, Plot> plots;
  std::map<std::string, int> colours{{"tilefit", 0}, {"default", 1}};
  for (const auto& [row, found] : device.problems) {
    const Problem& p = found.problem;
    const std::string family = family_of(p);
    const auto add = [&](const std::string& name, double seconds) {
      if (seconds == 0 || !is_plausible(size_of(p))) return;
      Plot& plot = plots.try_emplace(family, Plot{family, {"Size"}, {"GFLOP/s", false}}).first->second;
      Series& series = series_named(plot, name, colours.try_emplace(name, colours.size()).first->second);
      series.dots.push_back(speed_at(size_of(p), p, seconds));
      if (is_plain_square(p)) series.line.push_back(series.dots.back());  // They come in order of size.
    };
    if (!found.is_default) add("tilefit", found.seconds);
    if (found.untuned) add("default", found.untuned->seconds);
    for (const auto& [peer, timing] : found.peers) add(peer, timing.seconds);
  }
  Markup charts;
  for (const auto& [family, plot] : plots) charts += plot_chart(plot);
  return charts;
}

Markup predictions(const DeviceFindings& device) {
  Plot plot{"", {"Predicted microseconds"}, {"Measured microseconds"}};
  Samples errors;
  std::vector<double> times;
  for (const auto& [row, found] : device.problems) {
    if (found.predicted_seconds == 0) continue;
    const Point point{1e6 * found.predicted_seconds, 1e6 * found.seconds,
                      fmt::format("{}: predicted {}, measured {}", describe(found.problem),
                                  format_seconds(found.predicted_seconds), format_seconds(found.seconds))};
    series_named(plot, family_of(found.problem), static_cast<int>(plot.series.size())).dots.push_back(point);
    errors.push_back(std::abs(point.x / point.y - 1));
    times.insert(times.end(), {point.x, point.y});
  }
  if (errors.empty()) return {};
  plot.title = fmt::format("{} problems; the median error is {:.0f}%", errors.size(), 100 * summarise(errors).median);
  const auto [least, most] = std::ranges::minmax(times);
  plot.series.push_back({"as predicted", 1, {}, {{least, least}, {most, most}}});
  return plot_chart(plot);
}

// Each gain holds until the next, and the last until the end.
Series steps_of(const std::string& name, int colour, const std::vector<SearchRecord::Gain>& gains, double end) {
  Series series{name, colour};
  for (const auto& [seconds, speed] : gains) {
    if (!series.line.empty()) series.line.push_back({seconds, series.line.back().y});
    series.line.push_back({seconds, speed});
  }
  series.line.push_back({end, gains.back().speed});
  series.dots.push_back({end, gains.back().speed, fmt::format("{}: {}", name, format_rate(gains.back().speed))});
  return series;
}

Markup progress(const SearchRecord& search) {
  const auto all = search.gains();
  if (all.empty()) return {};
  std::vector<SearchRecord::Gain> mean{{0, 1}};  // First as factors, and then as their running product.
  std::multimap<double, const db::ProblemRow*, std::greater<>> by_gain;
  for (const auto& [problem, gains] : all) {
    for (size_t i = 1; i < gains.size(); ++i)
      mean.push_back(
          {gains[i].seconds, std::pow(gains[i].speed / gains[i - 1].speed, 1 / static_cast<double>(all.size()))});
    by_gain.emplace(gains.back().speed, &problem);
  }
  std::ranges::stable_sort(mean, {}, &SearchRecord::Gain::seconds);
  for (size_t i = 1; i < mean.size(); ++i) mean[i].speed *= mean[i - 1].speed;

  const Plot whole{fmt::format("All {} problems", all.size()),
                   {"Seconds of tuning", false},
                   {"Speed over the first trial's"},
                   {steps_of("geometric mean", 0, mean, search.seconds())}};
  Plot best{"Those that gained most", whole.x, whole.y};
  for (auto next = by_gain.begin(); next != by_gain.end() && best.series.size() < 4; ++next) {
    try {
      best.series.push_back(steps_of(describe(problem_of(*next->second)), 2 + static_cast<int>(best.series.size()),
                                     all.at(*next->second), search.seconds()));
    } catch (const Error&) {
      // It is from a later release.
    }
  }
  return Markup("{}{}", plot_chart(whole), plot_chart(best));
}

Markup influences(const SearchRecord& search) {
  Markup charts;
  for (const auto& [kernel, influence] : search.influences()) {
    std::vector<Bar> bars;
    for (const auto& [name, share] : influence.shares) {
      if (share >= 0.005) bars.push_back({name, share, fmt::format("{:.0f}%", 100 * share)});
    }
    std::ranges::stable_sort(bars, std::greater{}, &Bar::value);
    bars.resize(std::min(bars.size(), most_bars));
    charts += bar_chart(fmt::format("{}, {} trials", kernel, influence.trials), bars, 1);
  }
  return charts;
}

Markup failures(const SearchRecord& search) {
  std::map<std::string, std::int64_t> by_outcome;
  // Rejections are routine, so they come last.
  std::multimap<std::pair<bool, std::int64_t>, std::pair<std::string, std::string>, std::greater<>> by_count;
  for (const auto& [cause, count] : search.failures()) {
    by_outcome[cause.first] += count;
    by_count.emplace(std::pair(cause.first != "rejected", count), cause);
  }
  std::vector<Bar> bars;
  double longest = 1;
  for (const auto& [outcome, count] : by_outcome)
    longest =
        std::max(longest, bars.emplace_back(Bar{outcome, static_cast<double>(count), std::to_string(count)}).value);
  std::vector<std::vector<std::string>> rows{{"Trials", "Outcome", "Most frequent causes"}};
  for (const auto& [rank, cause] : by_count) {
    if (rows.size() <= most_causes) rows.push_back({std::to_string(rank.second), cause.first, cause.second});
  }
  return Markup("{}{}", bar_chart(fmt::format("Of {} trials", search.trials()), bars, longest), table_of(rows));
}

Markup figures(const DeviceFindings& device) {
  std::set<std::string> peers;
  for (const auto& [row, found] : device.problems) {
    for (const auto& [peer, timing] : found.peers) peers.insert(peer);
  }
  std::vector<std::vector<std::string>> rows{{"Problem", "Kernel", "Time", "GFLOP/s", "default"}};
  rows[0].insert(rows[0].end(), peers.begin(), peers.end());
  const auto ratio = [](const Timing& timing) { return timing.ratio > 0 ? format_rate(timing.ratio) + "x" : "failed"; };
  for (const auto& [row, found] : device.problems) {
    rows.push_back({describe(found.problem), found.kernel, format_seconds(found.seconds),
                    format_rate(gflops_of(found.problem, found.seconds)), found.untuned ? ratio(*found.untuned) : ""});
    for (const std::string& peer : peers)
      rows.back().push_back(found.peers.contains(peer) ? ratio(found.peers.at(peer)) : "");
  }
  return Markup("<details><summary>All figures, with the others' times over ours</summary>\n{}</details>\n",
                table_of(rows));
}

}  // namespace

Markup device_section(const DeviceFindings& device) {
  const char* const no_trials = "The database has no trials of this device.";
  Markup section("<p>Driver {}; {} compute units. {} problems, and {} trials in {} s of tuning.</p>\n",
                 device.row.driver, device.row.compute_units, device.problems.size(), device.search.trials(),
                 std::llround(device.search.seconds()));
  section += topic("Which kernel serves which sizes",
                   "Each cell is the member of the portfolio that its cost model expects to be fastest there. The "
                   "model also chooses split_k for each call.",
                   portfolio_maps(device.portfolios, device.present),
                   device.present ? "The device has no portfolio. tilefit tune makes them."
                                  : "This is drawn only on a machine that has the device.");
  section += topic("Predicted against measured time", "Each mark is a problem whose kernel a cost model chose.",
                   predictions(device), "Run tilefit bench --random 30 on a device that has portfolios.");
  section +=
      topic("Roofline", "The lines are the device's measured limits. Operands that stay in a cache can pass the slope.",
            roofline(device), "The device's limits are not known. tilefit tune measures them.");
  section += topic("Speed over size",
                   "Size is the geometric mean of a problem's sizes. Lines join single, square problems; the other "
                   "marks are batches, other shapes and transposes.",
                   speed_over_size(device), "No problem has a winner.");
  section += topic("The search", "The best trial so far, against each problem's first: its default or a stored winner.",
                   progress(device.search), no_trials);
  section += topic("Which parameters mattered",
                   "The share of the differences between a problem's trials that one parameter explains. The search "
                   "changes several together, so shares overlap.",
                   influences(device.search), "No problem has enough trials to tell.");
  section += topic("Failed trials", "None of these can become a winner. # stands for any number.",
                   failures(device.search), device.search.trials() > 0 ? "No trial failed." : no_trials);
  return section += figures(device);
}

}  // namespace tilefit::report
