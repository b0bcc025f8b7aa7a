#include "tuner/portfolio/training.hpp"

#include <numeric>
#include <set>

#include "tuner/portfolio/selection.hpp"
#include "tuner/run/budget.hpp"

namespace tilefit {
namespace {

// In the mean over the shapes.
constexpr double least_gain = 0.003;
// Of one config on one shape of the first round.
constexpr size_t most_launches = 3;
// A launch that is expected to take this many times as long as its config's best is not timed.
constexpr double far_behind = 4;
// What a config's long runs may take in one stage, against the first round's shapes at the roofline. Few configs are
// tried if each meets all of those, and later rounds time the contenders on more.
constexpr double long_runs_share = 0.6;
// In later rounds, of all configs and of the members.
constexpr size_t timed_contenders = 4;
constexpr size_t timed_members = 3;

}  // namespace

Training::Training(const Problem& family, const DeviceInfo& device, std::vector<Shape> shapes)
    : empty_{family},
      device_(device),
      shapes_(std::move(shapes)),
      first_round_(std::min(round_shapes, shapes_.size())),
      timed_shapes_(first_round_),
      best_seconds_(shapes_.size(), never),
      score_at_last_gain_(never) {
  std::ranges::sort(std::span(shapes_).first(first_round_), {}, &Shape::least_seconds);
  for (const Shape& shape : shapes_) problems_.push_back(empty_.planned(shape.problem));
}

// The fastest first: by the config's model, or by its variant's estimate until it has one. Those that are far behind
// teach little, and one that leaves a long sum to a few work-groups would take longer than all other timings.
std::vector<Launch> Training::launches_on(const Timed& timed, size_t shape) const {
  const Setting setting{problems_[shape], device_};
  std::vector<Launch> launches = launches_of(timed.member.choice, setting);
  const auto cost = [&](const Launch& launch) {
    return timed.observations.empty() ? 1 / fit_of(launch.choice, setting) : timed.member.seconds_for(launch.counts);
  };
  std::ranges::stable_sort(launches, {}, cost);
  while (launches.size() > 1 && cost(launches.back()) > far_behind * cost(launches.front())) launches.pop_back();
  return launches;
}

// A long run is left out if the config's model expects it to be `hopeless` times slower than the best. A model that is
// too hopeful is thereby measured and corrected. So that a gloomy one is too, its best quarter may always run.
bool Training::screen(Timed& timed, size_t first, size_t end, double hopeless, const Timer& timer) {
  const double short_run = 4 * shapes_[first_round_ / 2].least_seconds;
  std::vector<Run> runs;
  for (size_t shape = first; shape < end; ++shape) {
    std::vector<Launch> launches = launches_on(timed, shape);
    // The first, and of the others every shape takes its own.
    for (size_t turn = shape; launches.size() > most_launches; ++turn)
      launches.erase(launches.begin() + 1 + static_cast<long>(turn % (launches.size() - 1)));
    for (Launch& launch : launches) runs.push_back({&timed, shape, std::move(launch)});
  }
  if (runs.empty()) return !timed.observations.empty();
  std::vector<double> predicted;
  std::vector<std::pair<double, size_t>> slowdowns;  // With the run's index.
  for (const Run& run : runs) {
    predicted.push_back(timed.member.seconds_for(run.launch.counts));
    const double best = std::min(best_seconds_[run.shape], 10 * shapes_[run.shape].least_seconds);
    slowdowns.emplace_back(predicted.back() / best, slowdowns.size());
  }
  std::ranges::sort(slowdowns);
  const double most = std::max(hopeless, slowdowns[runs.size() / 4].first);
  double seconds_left = 0;
  for (const Shape& shape : std::span(shapes_).first(first_round_))
    seconds_left += long_runs_share * shape.least_seconds;
  std::vector<Run> chosen;
  for (const auto& [slowdown, index] : slowdowns) {
    const double long_seconds = predicted[index] > short_run ? predicted[index] : 0;
    if (long_seconds > 0 && (slowdown > most || long_seconds > seconds_left)) continue;
    seconds_left -= long_seconds;
    chosen.push_back(std::move(runs[index]));
  }
  if (chosen.empty()) return true;
  if (!time(chosen, timer) || timed.observations.empty()) return false;
  fit(timed);
  return true;
}

bool Training::time(const std::vector<Run>& runs, const Timer& timer) {
  Survey survey;
  for (const auto& [config, shape, launch] : runs)
    survey.runs.push_back({shapes_[shape].problem, empty_.family.align, launch.choice, shapes_[shape].calls});
  const std::vector<double> seconds = timer(std::move(survey));
  for (size_t i = 0; i < seconds.size(); ++i) {
    if (!(seconds[i] > 0)) continue;
    const auto& [config, shape, launch] = runs[i];
    config->observations.push_back({launch.counts, seconds[i]});
    config->shapes.push_back(shape);
    best_seconds_[shape] = std::min(best_seconds_[shape], seconds[i]);
  }
  return !seconds.empty();
}

void Training::fit(Timed& timed) const {
  // It matters most to be right where the config has a chance.
  for (size_t i = 0; i < timed.shapes.size(); ++i)
    timed.observations[i].importance = best_seconds_[timed.shapes[i]] / timed.observations[i].seconds;
  timed.member.weights = fit_weights(timed.member.choice.variant->cost_terms(), timed.observations);
}

// Where there is a timing, half of it is still the prediction: a lucky timing, or a gain that the model cannot foresee,
// is of no use to a call.
void Training::rate(Timed& timed) const {
  std::vector<double> predicted(problems_.size(), never);
  std::vector<double> error(problems_.size(), 1);
  for (size_t i = 0; i < timed.shapes.size(); ++i) {
    const size_t shape = timed.shapes[i];
    const double seconds = timed.member.seconds_for(timed.observations[i].counts);
    if (seconds >= predicted[shape]) continue;
    predicted[shape] = seconds;
    error[shape] = timed.observations[i].seconds / seconds;
  }
  timed.log_times.resize(problems_.size());
  for (size_t shape = 0; shape < problems_.size(); ++shape) {
    for (const Launch& launch : launches_of(timed.member.choice, {problems_[shape], device_}))
      predicted[shape] = std::min(predicted[shape], timed.member.seconds_for(launch.counts));
    timed.log_times[shape] = std::log(predicted[shape]) + std::log(error[shape]) / 2;
  }
}

double Training::select() {
  std::vector<std::span<const double>> log_times;
  log_times.reserve(timed_.size());
  for (const Timed& timed : timed_) log_times.emplace_back(timed.log_times);
  Members members = select_members(log_times);
  members_ = std::move(members.configs);
  return members.score;
}

// The shortest shapes come first, so that a model says which of the long ones are worth their time.
bool Training::add(const Choice& choice, const Timer& timer) {
  Timed timed{{choice}};
  const size_t second = first_round_ * 4 / 10;
  const size_t third = first_round_ * 3 / 4;
  if (!screen(timed, 0, second, never, timer) || !screen(timed, second, third, 3, timer) ||
      !screen(timed, third, first_round_, 2, timer))
    return false;
  rate(timed);
  timed_.push_back(std::move(timed));
  ++configs_since_gain_;
  if (const double score = select(); score < score_at_last_gain_ - least_gain) {
    score_at_last_gain_ = score;
    configs_since_gain_ = 0;
  }
  return true;
}

// A shape's runs follow each other, so that they meet the device at the same clock.
bool Training::refine(const Timer& timer) {
  std::vector<size_t> order(timed_.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<Run> runs;
  std::set<size_t> refined;
  for (const size_t end = std::min(timed_shapes_ + round_shapes, shapes_.size()); timed_shapes_ < end;
       ++timed_shapes_) {
    const size_t shape = timed_shapes_;
    std::ranges::sort(order, {}, [&](size_t config) { return std::pair(timed_[config].log_times[shape], config); });
    for (size_t place = 0, members = 0; place < order.size() && (place < timed_contenders || members < timed_members);
         ++place) {
      const bool is_member = std::ranges::count(members_, order[place]) > 0;
      if (!is_member && place >= timed_contenders) continue;
      members += is_member ? 1 : 0;
      Timed& timed = timed_[order[place]];
      std::vector<Launch> launches = launches_on(timed, shape);
      // The leader's next launch too.
      launches.resize(std::min<size_t>(launches.size(), place == 0 ? 2 : 1));
      for (Launch& launch : launches) runs.push_back({&timed, shape, std::move(launch)});
      refined.insert(order[place]);
    }
  }
  if (runs.empty() || !time(runs, timer)) return false;
  for (const size_t config : refined) {
    fit(timed_[config]);
    rate(timed_[config]);
  }
  select();
  return true;
}

Portfolio Training::portfolio() const {
  Portfolio portfolio = empty_;
  for (const size_t member : members_) portfolio.members.push_back(timed_[member].member);
  return portfolio;
}

size_t Training::leader_on(size_t shape) const {
  return std::ranges::min(members_, {}, [&](size_t member) { return timed_[member].log_times[shape]; });
}

std::vector<Leader> Training::leaders() const {
  std::vector<Leader> leaders;
  for (size_t i = 0; i < problems_.size() && !members_.empty(); ++i)
    leaders.push_back({timed_[leader_on(i)].member.choice, problems_[i]});
  return leaders;
}

std::vector<std::pair<int, Choice>> Training::shapes_served() const {
  std::vector<int> counts(timed_.size());
  for (size_t i = 0; i < problems_.size() && !members_.empty(); ++i) ++counts[leader_on(i)];
  std::vector<std::pair<int, Choice>> served;
  served.reserve(members_.size());
  for (const size_t member : members_) served.emplace_back(counts[member], timed_[member].member.choice);
  return served;
}

}  // namespace tilefit
