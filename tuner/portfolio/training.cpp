#include "tuner/portfolio/training.hpp"

#include <numeric>

#include "tuner/run/budget.hpp"

namespace tilefit {
namespace {

// Each is a program to compile, keep and load.
constexpr size_t most_members = 12;
// In the mean over the shapes.
constexpr double least_gain = 0.001;
// A shape that no member was timed on counts as this much slower than its best.
constexpr double uncovered_slowdown = 4;
constexpr size_t most_launches = 3;

std::vector<size_t> indices(size_t first, size_t end) {
  std::vector<size_t> all(end - first);
  std::iota(all.begin(), all.end(), first);
  return all;
}

}  // namespace

Training::Training(const Problem& family, const DeviceInfo& device, std::vector<Shape> shapes)
    : empty_{family},
      device_(device),
      shapes_(std::move(shapes)),
      half_(shapes_.size() / 2),
      best_seconds_(shapes_.size(), never),
      score_at_last_gain_(never) {
  std::ranges::sort(std::span(shapes_).first(half_), {}, &Shape::least_seconds);
}

std::vector<Problem> Training::problems() const {
  std::vector<Problem> problems;
  for (const Shape& shape : std::span(shapes_).first(half_)) problems.push_back(empty_.planned(shape.problem));
  return problems;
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

  // Half of it is the prediction: a lucky timing, or a gain that the model cannot foresee, is of no use to a call.
  timed.log_times.assign(half_, never);
  std::vector<double> least_predicted(half_, never);
  for (size_t i = 0; i < timed.shapes.size(); ++i) {
    const size_t index = timed.shapes[i];
    const double predicted = timed.member.seconds_for(timed.observations[i].counts);
    if (index >= half_ || predicted >= least_predicted[index]) continue;
    least_predicted[index] = predicted;
    timed.log_times[index] = std::log(predicted * timed.observations[i].seconds) / 2;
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
  timed_.push_back(std::move(timed));
  select();
  return true;
}

// Greedily, and then each member in turn gives its place to a better one, if there is any.
void Training::select() {
  std::vector<double> uncovered(half_);
  for (size_t i = 0; i < half_; ++i)
    uncovered[i] = std::log(uncovered_slowdown * std::min(best_seconds_[i], 100 * shapes_[i].least_seconds + 1e-3));
  const auto best_addition = [&] {
    std::vector<double> covered = uncovered;
    for (const size_t member : members_) {
      for (size_t i = 0; i < half_; ++i) covered[i] = std::min(covered[i], timed_[member].log_times[i]);
    }
    std::pair<double, size_t> best(never, 0);
    for (size_t added = 0; added < timed_.size(); ++added) {
      double sum = 0;
      for (size_t i = 0; i < half_; ++i) sum += std::min(covered[i], timed_[added].log_times[i]);
      best = std::min(best, {sum / static_cast<double>(half_), added});
    }
    return best;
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
  ++configs_since_gain_;
  if (score > score_at_last_gain_ - 3 * least_gain) return;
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

std::vector<Leader> Training::leaders() const {
  std::vector<Leader> leaders;
  for (size_t i = 0; i < half_ && !members_.empty(); ++i) {
    const Timed& best =
        timed_[std::ranges::min(members_, {}, [&](size_t member) { return timed_[member].log_times[i]; })];
    leaders.push_back({best.member.choice, empty_.planned(shapes_[i].problem)});
  }
  return leaders;
}

}  // namespace tilefit
