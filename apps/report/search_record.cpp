#include "apps/report/search_record.hpp"

#include <cmath>

#include "apps/output/json_output.hpp"
#include "apps/report/findings.hpp"

namespace tilefit::report {
namespace {

constexpr double least_trials = 8;

std::string cause_in(const std::string& detail) {
  std::string cause;
  for (const char c : detail.substr(0, std::min<size_t>(detail.find('\n'), 160))) {
    const bool in_word = !cause.empty() && std::isalnum(static_cast<unsigned char>(cause.back())) != 0;
    const bool in_number = cause.ends_with('#');
    if (c >= '0' && c <= '9' && !in_word) {
      if (!in_number) cause += '#';
    } else if (c != '.' || !in_number) {
      cause += c;
    }
  }
  return cause;
}

}  // namespace

void SearchRecord::add(const db::ProblemRow& problem, const db::TrialRow& trial, double seconds) {
  seconds_ = seconds;
  if (trial.outcome != "measured") {
    ++trials_;
    ++failures_[{trial.outcome, trial.choice.kernel + (trial.detail.empty() ? "" : ": ") + cause_in(trial.detail)}];
    return;
  }
  if (trial.stage != "screen") return;
  ++trials_;
  const Variant* variant = find_variant(built_in_variants(), trial.choice.kernel);
  const double time = trial.seconds.value_or(0);
  if (!is_plausible(time) || (variant != nullptr && variant->is_library())) return;

  std::vector<std::pair<double, double>>& records = records_[problem];
  if (records.empty() || time < records.back().second) records.emplace_back(seconds, time);

  const double value = std::log(time);
  const auto add_to = [&](Sum& sum) { sum = {sum.count + 1, sum.sum + value}; };
  Spread& spread = spreads_[trial.choice.kernel][problem];
  add_to(spread.all);
  spread.squares += value * value;
  const Json config = object_in(trial.choice.config);
  for (const auto& [name, setting] : config.items()) {
    if (setting.is_number_integer()) add_to(spread.by_value[name][setting.get<std::int64_t>()]);
  }
}

std::map<db::ProblemRow, std::vector<SearchRecord::Gain>> SearchRecord::gains() const {
  std::map<db::ProblemRow, std::vector<Gain>> gains;
  for (const auto& [problem, records] : records_) {
    for (const auto& [when, time] : records) gains[problem].push_back({when, records.front().second / time});
  }
  return gains;
}

// Epsilon squared of a one-way analysis of variance, pooled over the problems.
std::map<std::string, SearchRecord::Influence> SearchRecord::influences() const {
  std::map<std::string, Influence> influences;
  for (const auto& [kernel, spreads] : spreads_) {
    Influence influence;
    double variation = 0;
    for (const auto& [problem, spread] : spreads) {
      if (spread.all.count < least_trials) continue;
      const double level = spread.all.sum * spread.all.sum / spread.all.count;
      const double total = spread.squares - level;
      influence.trials += std::llround(spread.all.count);
      variation += total;
      for (const auto& [name, values] : spread.by_value) {
        const auto groups = static_cast<double>(values.size());
        double between = -level;
        double count = 0;
        for (const auto& [value, sum] : values) {
          between += sum.sum * sum.sum / sum.count;
          count += sum.count;
        }
        if (count == spread.all.count && groups < count)
          influence.shares[name] += between - (groups - 1) * (total - between) / (count - groups);
      }
    }
    if (!(variation > 1e-6)) continue;
    for (auto& [name, share] : influence.shares) share = std::clamp(share / variation, 0.0, 1.0);
    influences[kernel] = std::move(influence);
  }
  return influences;
}

}  // namespace tilefit::report
