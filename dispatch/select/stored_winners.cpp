#include "dispatch/select/stored_winners.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <unordered_set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "dispatch/select/stored.hpp"
#include "kernels/core/portfolio.hpp"
#include "kernels/libraries/library_variant.hpp"

namespace tilefit {
namespace {

// Only the nearest few are read in full and weighed by their variants' estimates.
constexpr size_t most_considered = 24;
// A winner that loses half its estimated speed on the new shape counts as this much farther away.
constexpr double distance_per_halving = 12;
// Below this share, the default, which is made for the shape, is the better guess.
constexpr double least_kept_fit = 0.4;
// A winner counts as this much farther away if it has not been held against the variant that leads for the new problem.
constexpr double distance_if_untested = 2;
// A smaller difference between two estimates means nothing.
constexpr double significant_ratio = 0.92;

struct RankedWinner {
  const Winner* winner;
  double hardware_distance;  // 0 for this very hardware.
  bool inexact;
  double distance;
  bool other_software;
  bool other_backend;

  // Another back end's winner never met this one's kernels and launches, so a portfolio knows more than it does.
  Winners kind() const {
    return hardware_distance > 0 ? Winners::related : inexact || other_backend ? Winners::nearest : Winners::exact;
  }
  auto order() const { return std::tuple(hardware_distance, inexact, distance, winner->precedence, other_software); }
};

// A winner from another back end says less of its problem than this one's own.
void drop_outranked(std::vector<RankedWinner>& ranking, const DeviceInfo& device) {
  const auto is_ours = [&](const RankedWinner& ranked) {
    return ranked.winner->row.device.backend == device.software.backend;
  };
  std::unordered_set<Problem, ProblemHash> ours;
  for (const RankedWinner& ranked : ranking) {
    if (is_ours(ranked) && ranked.hardware_distance == 0) ours.insert(ranked.winner->problem);
  }
  std::erase_if(ranking,
                [&](const RankedWinner& ranked) { return !is_ours(ranked) && ours.contains(ranked.winner->problem); });
}

std::vector<RankedWinner> nearest_winners(const Catalog& catalog, Setting setting, Winners which) {
  const Hardware& ours = setting.device.hardware;
  std::vector<RankedWinner> ranking;
  for (const Winner& winner : catalog.winners) {
    if (which == Winners::exact && (winner.problem.n != setting.problem.n || winner.problem != setting.problem))
      continue;
    if (winner.problem.op != setting.problem.op || !are_kin(winner.problem.type, setting.problem.type)) continue;
    const Hardware theirs = hardware_of(winner.row.device);
    if (!may_serve(theirs, ours)) continue;
    const bool other_backend = winner.row.device.backend != setting.device.software.backend;
    ranking.push_back(
        {&winner, theirs == ours ? 0 : 1 + std::abs(std::log2(1.0 * theirs.compute_units / ours.compute_units)),
         winner.problem != setting.problem, distance(winner.problem, setting.problem) + (other_backend ? 1 : 0),
         software_of(winner.row.device) != setting.device.software, other_backend});
  }
  drop_outranked(ranking, setting.device);
  std::ranges::stable_sort(ranking, {}, &RankedWinner::order);
  ranking.resize(std::min(ranking.size(), most_considered));
  return ranking;
}

// Against its own variant's default: the estimates of two variants have different scales.
double fit_against_default(const Choice& choice, const Registry& registry, Setting setting) {
  const std::vector<Config> defaults = choice.variant->suggestions(setting);
  if (defaults.empty() || !check_choice(choice, setting)) return 1;
  const Choice own =
      with_children(*choice.variant, defaults.front(), setting.problem, first_defaults(registry, setting.device));
  return fit_of(choice, setting) / fit_of(own, setting);
}

// Whether the variants that lead for the new problem and its children had their chance at `home`, where the choice was
// tuned. Another back end or math mode may have kept the tensor cores out of that search, so such a choice is refused.
bool has_met_leaders(const Choice& choice, const Problem& home, bool on_this_backend, const Registry& registry,
                     Setting setting) {
  bool has_met = true;
  const Variant* leader = leading_variant(registry, setting);
  if (leader != nullptr && leader != choice.variant) {
    has_met = leader == leading_variant(registry, {home, setting.device});
    require(on_this_backend && (has_met || home.math == setting.problem.math), "it was not tuned against {}",
            leader->name());
  }
  const std::vector<Child> at_home = choice.variant->children(home);
  const std::vector<Child> children = choice.variant->children(setting.problem);
  for (size_t i = 0; i < children.size(); ++i) {
    has_met &= has_met_leaders(choice.children.at(children[i].role), at_home[i].problem, on_this_backend, registry,
                               {children[i].problem, setting.device});
  }
  return has_met;
}

// Parameters that cost no new program, such as how a grid is cut, may suit the new shape better one step away.
void refit_launch(Choice& choice, Setting setting) {
  const Variant& variant = *choice.variant;
  const Config original = choice.config;
  double best = variant.fit(original, setting) / significant_ratio;
  for (size_t i = 0; i < original.size(); ++i) {
    const Axis& axis = variant.axes()[i];
    const auto place = std::ranges::find(axis.values, original[i]) - axis.values.begin();
    for (const auto next : {place - 1, place + 1}) {
      if (axis.compiled || next < 0 || next >= std::ssize(axis.values)) continue;
      Config config = original;
      config[i] = axis.values[next];
      if (!variant.check(config, setting) || variant.fit(config, setting) <= best) continue;
      best = variant.fit(config, setting);
      choice.config = config;
    }
  }
}

std::string describe_winner(const RankedWinner& ranked) {
  std::string text = "the winner of " + (ranked.inexact ? describe(ranked.winner->problem) : "this very problem");
  if (ranked.hardware_distance > 0) return text + " on " + printable(ranked.winner->row.device.name);
  return text + (ranked.other_software ? " under another driver" : "");
}

std::optional<Candidate> library_of(const RankedWinner& ranked, const Registry& registry, Setting setting) {
  const db::WinnerRow& row = ranked.winner->row;
  if (ranked.inexact || ranked.hardware_distance > 0) return std::nullopt;
  const std::optional<Choice> way = find_way(registry, row.library.name);
  if (!way || !check_choice(*way, setting)) return std::nullopt;
  // Another toolkit, which the compiler's version tells of, numbers other algorithms.
  if (!way->config.empty() && row.device.compiler != setting.device.software.compiler) return std::nullopt;
  return Candidate{*way, ranked.winner->origin(), Match::exact, false,
                   fmt::format("{}, which beat {}", row.library.name, describe_winner(ranked))};
}

}  // namespace

double distance(const Problem& a, const Problem& b) {
  const auto apart = [](Size x, Size y) {
    return std::log2(static_cast<double>(std::max<Size>(x, 1)) / static_cast<double>(std::max<Size>(y, 1)));
  };
  const double sizes =
      std::hypot(std::hypot(apart(a.m, b.m), apart(a.n, b.n)), 0.5 * apart(a.k, b.k), 0.5 * apart(a.batch, b.batch));
  const auto unless_equal = [](auto x, auto y, double penalty) { return x == y ? 0 : penalty; };
  double sum =
      sizes + unless_equal(a.align, b.align, 1) + unless_equal(a.math, b.math, 1) + unless_equal(a.type, b.type, 0.1);
  for (const Attribute* attribute : a.op->attributes)
    sum += unless_equal(attribute->get(a), attribute->get(b), attribute->distance);
  return sum;
}

Proposals rank_winners(const Catalog& catalog, const Registry& registry, Setting setting, Winners which) {
  Proposals proposals;
  if (setting.problem.op->flops(setting.problem) == 0) return proposals;
  std::vector<std::pair<RankedWinner, Candidate>> accepted;
  for (RankedWinner ranked : nearest_winners(catalog, setting, which)) {
    if (which != Winners::all && which != ranked.kind()) continue;
    const Winner& winner = *ranked.winner;
    try {
      if (const db::QuarantineRow* entry = catalog.quarantine_of(winner, setting.device)) {
        fail(Fault::device, "it is in quarantine ({})", printable(entry->reason));
      }
      Choice choice = choice_of(registry, winner.row.choice);
      require(!choice.variant->is_library(), "a library cannot be a winner");
      const Verdict verdict = check_choice(choice, setting);
      require(static_cast<bool>(verdict), "{}", verdict.reason);
      require(!ranked.inexact || is_contender(*choice.variant, registry, setting),
              "its kernel is not made for this shape");
      const double at_home = fit_against_default(choice, registry, {winner.problem, setting.device});
      if (fit_against_default(choice, registry, setting) < significant_ratio * at_home) refit_launch(choice, setting);
      const double kept = fit_against_default(choice, registry, setting) / at_home;
      require(kept >= least_kept_fit, "it suits this shape far worse than the default");
      ranked.distance -= distance_per_halving * std::log2(std::min(kept, 1.0));

      const bool on_this_backend = winner.row.device.backend == setting.device.software.backend;
      if (!has_met_leaders(choice, winner.problem, on_this_backend, registry, setting))
        ranked.distance += distance_if_untested;
      const bool needs_check = ranked.hardware_distance > 0 || ranked.other_software ||
                               winner.origin() != Origin::tuned ||
                               winner.row.choice.source_hash != source_hash_of(choice, setting.device.software.backend);
      accepted.emplace_back(
          ranked, Candidate{std::move(choice), winner.origin(), ranked.inexact ? Match::nearest : Match::exact,
                            needs_check, describe_winner(ranked)});
    } catch (const Error& error) {
      if (accepted.empty()) proposals.skipped.push_back(describe_winner(ranked) + ": " + error.what());
    }
  }
  std::ranges::stable_sort(accepted, {}, [](const auto& entry) { return entry.first.order(); });
  if (!accepted.empty()) proposals.library = library_of(accepted.front().first, registry, setting);
  for (auto& [ranked, candidate] : accepted) proposals.candidates.push_back(std::move(candidate));
  return proposals;
}

}  // namespace tilefit
