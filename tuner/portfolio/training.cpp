#include "tuner/portfolio/training.hpp"

#include <numeric>

#include "tuner/run/budget.hpp"

namespace tilefit {
namespace {

// Each is a program to compile, keep and load.
constexpr size_t most_members = 20;
// In the mean over the shapes.
constexpr double least_gain = 0.0003;
// A shape that no member was timed on counts as this much slower than its best, and none as more.
constexpr double uncovered_slowdown = 4;
// A loss of this much, in the logarithm of time, counts twice. Users notice one slow shape more than many that lose a
// little.
constexpr double noticed_loss = 0.2;
constexpr size_t most_launches = 3;

constexpr auto smaller = [](double a, double b) { return std::min(a, b); };

std::vector<size_t> indices(size_t first, size_t end) {
  std::vector<size_t> all(end - first);
  std::iota(all.begin(), all.end(), first);
  return all;
}

}  // namespace

Training::Training(const Problem& family, const DeviceInfo& device, std::vector<Shape> shapes,
                   std::span<const Shape> predicted)
    : empty_{family},
      device_(device),
      shapes_(std::move(shapes)),
      half_(shapes_.size() / 2),
      best_seconds_(shapes_.size(), never),
      score_at_last_gain_(never) {
  std::ranges::sort(std::span(shapes_).first(half_), {}, &Shape::least_seconds);
  for (const std::span<const Shape> some : {std::span<const Shape>(shapes_).first(half_), predicted}) {
    for (const Shape& shape : some) problems_.push_back(empty_.planned(shape.problem));
  }
}

// A long run is left out if the config's model expects it to be `hopeless` times slower than the best. A model that is
// too hopeful is thereby measured and corrected, and one that is too gloomy only loses a chance.
bool Training::time(Timed& timed, std::span<const size_t> shapes, double hopeless, const Timer& timer) {
  const bool has_model = !timed.observations.empty();
  const double short_run = 4 * shapes_[half_ / 2].least_seconds;
  Survey survey;
  std::vector<std::pair<size_t, Costs>> sources;
  for (const size_t index : shapes) {
    const Shape& shape = shapes_[index];
    std::vector<Launch> launches = launches_of(timed.member.choice, {empty_.planned(shape.problem), device_});
    const auto predicted = [&](const Launch& launch) { return timed.member.seconds_for(launch.counts); };
    if (has_model) {
      const double best = std::min(best_seconds_[index], 10 * shape.least_seconds);
      std::erase_if(launches,
                    [&](const Launch& launch) { return predicted(launch) > std::max(short_run, hopeless * best); });
      std::ranges::stable_sort(launches, {}, predicted);
    }
    // The first, and of the others every shape takes its own.
    for (size_t turn = index; launches.size() > most_launches; ++turn)
      launches.erase(launches.begin() + 1 + static_cast<long>(turn % (launches.size() - 1)));
    for (Launch& launch : launches) {
      survey.runs.push_back({shape.problem, empty_.family.align, std::move(launch.choice), shape.calls});
      sources.emplace_back(index, launch.counts);
    }
  }
  if (survey.runs.empty()) return has_model;
  const std::vector<double> seconds = timer(std::move(survey));
  for (size_t i = 0; i < seconds.size(); ++i) {
    if (!(seconds[i] > 0)) continue;
    const auto& [index, counts] = sources[i];
    timed.observations.push_back({counts, seconds[i]});
    timed.shapes.push_back(index);
    best_seconds_[index] = std::min(best_seconds_[index], seconds[i]);
  }
  if (seconds.empty() || timed.observations.empty()) return false;
  fit(timed);
  return true;
}

void Training::fit(Timed& timed) const {
  // It matters most to be right where the config has a chance.
  for (size_t i = 0; i < timed.shapes.size(); ++i)
    timed.observations[i].importance = best_seconds_[timed.shapes[i]] / timed.observations[i].seconds;
  timed.member.weights = fit_weights(timed.member.choice.variant->cost_terms(), timed.observations);
}

// On a timed shape, half of it is the prediction: a lucky timing, or a gain that the model cannot foresee, is of no use
// to a call.
void Training::rate(Timed& timed) const {
  timed.log_times.assign(problems_.size(), never);
  std::vector<double> least_predicted(half_, never);
  for (size_t i = 0; i < timed.shapes.size(); ++i) {
    const size_t index = timed.shapes[i];
    const double predicted = timed.member.seconds_for(timed.observations[i].counts);
    if (index >= half_ || predicted >= least_predicted[index]) continue;
    least_predicted[index] = predicted;
    timed.log_times[index] = std::log(predicted * timed.observations[i].seconds) / 2;
  }
  for (size_t i = half_; i < problems_.size(); ++i) {
    for (const Launch& launch : launches_of(timed.member.choice, {problems_[i], device_}))
      timed.log_times[i] = std::min(timed.log_times[i], std::log(timed.member.seconds_for(launch.counts)));
  }
}

// The shortest shapes come first, so that a model says which of the long ones are worth their time.
bool Training::add(const Choice& choice, const Timer& timer) {
  Timed timed{{choice}};
  const size_t second = half_ * 4 / 10;
  const size_t third = half_ * 3 / 4;
  if (!time(timed, indices(0, second), never, timer) || !time(timed, indices(second, third), 3, timer) ||
      !time(timed, indices(third, half_), 2, timer))
    return false;
  rate(timed);
  timed_.push_back(std::move(timed));
  select();
  return true;
}

// Greedily, and then each member in turn gives its place to a better one, if there is any.
void Training::select() {
  const size_t count = problems_.size();
  std::vector<double> best(count, never);
  for (const Timed& timed : timed_) std::ranges::transform(best, timed.log_times, best.begin(), smaller);
  const auto weighted = [](double loss) { return loss * (1 + loss / noticed_loss); };
  const double uncovered = weighted(std::log(uncovered_slowdown));
  std::vector<std::vector<double>> losses(timed_.size(), std::vector<double>(count, uncovered));
  for (size_t config = 0; config < timed_.size(); ++config) {
    for (size_t i = 0; i < count; ++i) {
      const double loss = timed_[config].log_times[i] - best[i];
      if (std::isfinite(loss)) losses[config][i] = std::min(uncovered, weighted(loss));
    }
  }
  const auto best_addition = [&] {
    std::vector<double> covered(count, uncovered);
    for (const size_t member : members_) std::ranges::transform(covered, losses[member], covered.begin(), smaller);
    std::pair<double, size_t> least(never, 0);
    for (size_t added = 0; added < timed_.size(); ++added) {
      const double sum =
          std::transform_reduce(covered.begin(), covered.end(), losses[added].begin(), 0.0, std::plus{}, smaller);
      least = std::min(least, {sum / static_cast<double>(count), added});
    }
    return least;
  };
  members_.clear();
  double score = never;
  while (members_.size() < most_members) {
    const auto [with_it, added] = best_addition();
    if (with_it > score - least_gain) break;
    score = with_it;
    members_.push_back(added);
  }
  for (size_t turns = members_.size(); turns > 0; --turns) {
    members_.erase(members_.begin());
    const auto [with_it, added] = best_addition();
    score = with_it;
    if (std::ranges::count(members_, added) == 0) members_.push_back(added);
  }
  // The losses are against the best so far, which a new config may have lowered.
  for (const double log_time : best) score += std::isfinite(log_time) ? log_time / static_cast<double>(count) : 0;
  ++configs_since_gain_;
  if (score > score_at_last_gain_ - 10 * least_gain) return;
  score_at_last_gain_ = score;
  configs_since_gain_ = 0;
}

void Training::finish(const Timer& timer) {
  const std::vector<size_t> rest = indices(half_, shapes_.size());
  const Portfolio before = portfolio();
  for (const size_t index : rest) {
    const std::vector<Prediction> ranking = before.rank({shapes_[index].problem, device_});
    if (!ranking.empty()) best_seconds_[index] = ranking.front().seconds;
  }
  std::erase_if(members_, [&](size_t member) { return !time(timed_[member], rest, 2, timer); });
  for (const size_t member : members_) fit(timed_[member]);
}

Portfolio Training::portfolio() const {
  Portfolio portfolio = empty_;
  for (const size_t member : members_) portfolio.members.push_back(timed_[member].member);
  return portfolio;
}

size_t Training::leader_on(size_t problem) const {
  return std::ranges::min(members_, {}, [&](size_t member) { return timed_[member].log_times[problem]; });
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
