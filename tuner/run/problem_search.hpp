// What is known about one problem on one device, and which candidate to try next. It runs nothing itself.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "kernels/check/random.hpp"
#include "kernels/core/choice.hpp"
#include "tuner/run/budget.hpp"
#include "tuner/run/outcome.hpp"
#include "tuner/search/strategy.hpp"

namespace tilefit {

// For each variant, how many times slower than the best it was on the latest problem that tried it.
using VariantGaps = std::map<const Variant*, double>;

struct Timed {
  Choice choice;
  double seconds;
};

class ProblemSearch {
 public:
  ProblemSearch(const Problem& problem, const DeviceInfo& device, const Registry& registry, StrategyKind kind,
                std::uint64_t seed);

  // New candidates get their children from `resolve`. The leaders are tried again with them.
  void set_children(const Resolver& resolve);

  // Asks that a config be tried ahead of the strategies' own, unless it is known or hopeless.
  void offer(const Choice& choice);
  // Offers the configs of those known or claimed choices that are `wanted`, for other children. Returns how many.
  int offer_again(const std::function<bool(const Choice&)>& wanted);

  // The next candidate, now claimed; nothing if all are known or claimed.
  std::optional<Choice> next(const VariantGaps& gaps);

  // Another problem's choice as this one would try it, in canonical form and with its own children; nothing if it is
  // hopeless here.
  std::optional<Choice> adapt(const Choice& choice) const;

  // Takes a candidate of the caller's own, if it is new.
  bool claim(const Choice& choice);
  // For a claimed candidate that was not tried after all.
  void give_back(const Choice& choice);

  // A later outcome for the same choice replaces the earlier one.
  void record(const Choice& choice, const Outcome& outcome);

  // Null for a choice that has no outcome yet.
  const Outcome* outcome_of(const Choice& choice) const;

  // The measured choices, fastest first.
  std::vector<Timed> leaders(size_t most) const;
  double best_seconds() const;  // `never` before the first measurement.
  int trials_since_gain() const { return trials_since_gain_; }
  void note_gaps(VariantGaps& gaps) const;

 private:
  struct Lane {
    const Variant* variant;
    std::unique_ptr<Strategy> strategy;  // Null for a variant without parameters.
    std::deque<Config> suggestions;
    std::map<std::string, Choice> children;
    double best_seconds = never;
    int outcomes = 0;
    bool exhausted = false;
  };
  struct Known {
    Choice choice;
    std::optional<Outcome> outcome;  // None while it is claimed.
  };

  Setting setting() const { return {problem_, device_}; }
  bool is_promising(const Variant& variant, const Config& config) const;
  Lane* lane_of(const Variant* variant);
  Lane* pick_lane(const VariantGaps& gaps);
  std::optional<double> gap_of(const Lane& lane) const;

  Problem problem_;
  const DeviceInfo& device_;
  const Variant* leader_;
  std::vector<Lane> lanes_;
  std::deque<Choice> offers_;
  std::map<std::string, Known> known_;
  Random random_;
  double best_at_last_gain_ = never;
  int trials_since_gain_ = 0;
};

}  // namespace tilefit
