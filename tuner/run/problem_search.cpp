#include "tuner/run/problem_search.hpp"

#include <algorithm>
#include <cmath>

namespace tilefit {
namespace {

// Even a variant that is far behind gets this share of the leader's trials: its first few may have been unlucky.
constexpr double least_share = 0.04;
constexpr double gap_of_failures = 10;
// A smaller step does not count as a gain.
constexpr double least_gain = 0.01;

std::string key_of(const Choice& choice) { return text_of(choice).joined(); }

Point point_of(const Choice& choice) {
  Point point;
  for (size_t i = 0; i < choice.config.size(); ++i) {
    const std::vector<int>& values = choice.variant->axes()[i].values;
    point.push_back(static_cast<int>(std::ranges::find(values, choice.config[i]) - values.begin()));
  }
  return point;
}

Config config_at(const Variant& variant, const Point& point) {
  Config config(point.size());
  for (size_t i = 0; i < point.size(); ++i) config[i] = variant.axes()[i].values[point[i]];
  return config;
}

}  // namespace

ProblemSearch::ProblemSearch(const Problem& problem, const DeviceInfo& device, const Registry& registry,
                             StrategyKind kind, std::uint64_t seed)
    : problem_(problem), device_(device), leader_(leading_variant(registry, setting())), random_(seed) {
  for (const Variant* variant : registry) {
    if (variant->op() != problem.op || !is_contender(*variant, registry, setting())) continue;
    const std::vector<Config> suggestions = variant->suggestions(setting());
    Domain domain{
        .admits = [this, variant](const Point& point) { return is_promising(*variant, config_at(*variant, point)); }};
    for (const Axis& axis : variant->axes()) domain.axes.push_back(axis.values);
    lanes_.push_back({variant,
                      variant->axes().empty() ? nullptr : make_strategy(kind, std::move(domain), seed),
                      {suggestions.begin(), suggestions.end()}});
  }
}

bool ProblemSearch::is_promising(const Variant& variant, const Config& config) const {
  return variant.check(config, setting()) && variant.worth_trying(config, setting());
}

ProblemSearch::Lane* ProblemSearch::lane_of(const Variant* variant) {
  const auto found = std::ranges::find(lanes_, variant, &Lane::variant);
  return found != lanes_.end() ? &*found : nullptr;
}

void ProblemSearch::set_children(const Resolver& resolve) {
  for (Lane& lane : lanes_) lane.children = with_children(*lane.variant, {}, problem_, resolve).children;
  for (const Timed& leader : leaders(3)) offer(leader.choice);
}

void ProblemSearch::offer(const Choice& choice) { offers_.push_back(choice); }

int ProblemSearch::offer_again(const std::function<bool(const Choice&)>& wanted) {
  int count = 0;
  for (const auto& [key, known] : known_) {
    if (!wanted(known.choice)) continue;
    offer(known.choice);
    ++count;
  }
  return count;
}

bool ProblemSearch::claim(const Choice& choice) {
  if (!known_.emplace(key_of(choice), Known{choice}).second) return false;
  if (Lane* lane = lane_of(choice.variant); lane != nullptr && lane->strategy)
    lane->strategy->reserve(point_of(choice));
  return true;
}

std::optional<Choice> ProblemSearch::adapt(const Choice& choice) const {
  const auto lane = std::ranges::find(lanes_, choice.variant, &Lane::variant);
  if (lane == lanes_.end() || !choice.variant->check(choice.config, setting())) return std::nullopt;
  Choice ours{choice.variant, choice.variant->canonical(choice.config, setting()), lane->children};
  return is_promising(*ours.variant, ours.config) ? std::optional(std::move(ours)) : std::nullopt;
}

void ProblemSearch::give_back(const Choice& choice) {
  known_.erase(key_of(choice));
  offers_.push_front(choice);
}

std::optional<double> ProblemSearch::gap_of(const Lane& lane) const {
  if (lane.outcomes == 0) return std::nullopt;
  return lane.best_seconds == never ? gap_of_failures : std::max(1.0, lane.best_seconds / best_seconds());
}

void ProblemSearch::note_gaps(VariantGaps& gaps) const {
  for (const Lane& lane : lanes_) {
    if (const std::optional<double> gap = gap_of(lane)) gaps[lane.variant] = *gap;
  }
}

// By lot, with shares that fall steeply as a variant falls behind.
ProblemSearch::Lane* ProblemSearch::pick_lane(const VariantGaps& gaps) {
  Lane* picked = nullptr;
  double total = 0;
  for (Lane& lane : lanes_) {
    if (lane.exhausted) continue;
    const bool suits = lane.variant->suits(setting());
    const auto elsewhere = gaps.find(lane.variant);
    const double gap = gap_of(lane).value_or(lane.variant == leader_   ? 1
                                             : suits                   ? 1.2
                                             : elsewhere != gaps.end() ? elsewhere->second
                                                                       : 1.5);
    const double share = std::max(least_share, std::pow(gap, -4));
    total += share;
    if ((random_.real() + 1) / 2 * total <= share) picked = &lane;
  }
  return picked;
}

std::optional<Choice> ProblemSearch::next(const VariantGaps& gaps) {
  while (!offers_.empty()) {
    std::optional<Choice> choice = adapt(offers_.front());
    offers_.pop_front();
    if (choice && claim(*choice)) return choice;
  }
  while (Lane* lane = pick_lane(gaps)) {
    Config config;
    if (!lane->suggestions.empty()) {
      config = lane->suggestions.front();
      lane->suggestions.pop_front();
    } else if (const std::optional<Point> point = lane->strategy ? lane->strategy->propose() : std::nullopt) {
      config = config_at(*lane->variant, *point);
    } else {
      lane->exhausted = true;
      continue;
    }
    if (std::optional<Choice> choice = adapt({lane->variant, std::move(config)}); choice && claim(*choice))
      return choice;
  }
  return std::nullopt;
}

void ProblemSearch::record(const Choice& choice, const Outcome& outcome) {
  Known& known = known_.emplace(key_of(choice), Known{choice}).first->second;
  const bool is_new = !known.outcome;
  known.outcome = outcome;
  const double seconds = outcome.is_measured() ? outcome.seconds : never;
  if (Lane* lane = lane_of(choice.variant)) {
    ++lane->outcomes;
    lane->best_seconds = std::min(lane->best_seconds, seconds);
    if (lane->strategy)
      lane->strategy->observe(point_of(choice), outcome.is_measured() ? std::optional(seconds) : std::nullopt);
  }
  if (!is_new) return;
  ++trials_since_gain_;
  if (seconds < best_at_last_gain_ * (1 - least_gain)) {
    best_at_last_gain_ = seconds;
    trials_since_gain_ = 0;
  }
}

const Outcome* ProblemSearch::outcome_of(const Choice& choice) const {
  const auto found = known_.find(key_of(choice));
  return found != known_.end() && found->second.outcome ? &*found->second.outcome : nullptr;
}

std::vector<Timed> ProblemSearch::leaders(size_t most) const {
  std::vector<const Known*> measured;
  for (const auto& [key, known] : known_) {
    if (known.outcome && known.outcome->is_measured()) measured.push_back(&known);
  }
  std::ranges::stable_sort(measured, {}, [](const Known* known) { return known->outcome->seconds; });
  measured.resize(std::min(most, measured.size()));
  std::vector<Timed> leaders;
  leaders.reserve(measured.size());
  for (const Known* known : measured) leaders.push_back({known->choice, known->outcome->seconds});
  return leaders;
}

double ProblemSearch::best_seconds() const {
  double best = never;
  for (const auto& [key, known] : known_) {
    if (known.outcome && known.outcome->is_measured()) best = std::min(best, known.outcome->seconds);
  }
  return best;
}

}  // namespace tilefit
