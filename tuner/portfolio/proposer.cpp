#include "tuner/portfolio/proposer.hpp"

namespace tilefit {
namespace {

// Until then there is too little to borrow or to vary.
constexpr int turns_of_suggestions = 16;
// Of a variant that could serve a problem, against the one that leads there.
constexpr double runner_up_share = 0.5;
// Of a config's estimate, against a problem's default. A portfolio that lacks the default may be slower than no tuning,
// by as much as an estimate can be wrong.
constexpr double trusted_share = 0.8;

Choice with_last_launch(Choice choice) {
  const std::vector<Axis>& axes = choice.variant->axes();
  for (size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].per_call) choice.config[i] = axes[i].values.back();
  }
  return choice;
}

double best_fit(const Choice& choice, Setting setting) {
  double best = 0;
  for (const Launch& launch : launches_of(choice, setting))
    best = std::max(best, choice.variant->fit(launch.choice.config, setting));
  return best;
}

struct Suggestion {
  Choice choice;
  double gain;
};

struct Served {
  const Problem* problem;
  double worth;  // Of an estimate of 1.
  std::optional<Choice> by_default;
};

// Each next one adds most to what those before it cover, by the variant's own estimate.
void add_suggestions(const Variant& variant, const Registry& registry, const DeviceInfo& device,
                     const std::vector<Problem>& problems, std::vector<Suggestion>& ordered) {
  std::vector<Choice> choices;
  std::vector<Served> served;
  for (const Problem& problem : problems) {
    const Setting setting{problem, device};
    if (!is_contender(variant, registry, setting)) continue;
    double best = 0;
    const std::vector<Config> configs = variant.suggestions(setting);
    for (const Config& config : configs) {
      const Choice choice = with_last_launch({&variant, config});
      best = std::max(best, best_fit(choice, setting));
      if (std::ranges::count(choices, choice) == 0) choices.push_back(choice);
    }
    if (best == 0) continue;
    if (&variant == leading_variant(registry, setting)) {
      served.push_back({&problem, trusted_share / best, with_last_launch({&variant, configs.front()})});
    } else {
      served.push_back({&problem, runner_up_share / best, std::nullopt});
    }
  }
  std::vector<std::vector<double>> fits;
  for (const Choice& choice : choices) {
    fits.emplace_back();
    for (const auto& [problem, worth, by_default] : served)
      fits.back().push_back(choice == by_default ? 1 : worth * best_fit(choice, {*problem, device}));
  }

  std::vector<double> covered(served.size());
  const auto gain_of = [&](const std::vector<double>& fit) {
    double gain = 0;
    // An estimate may be wrong, so being nearly as good counts a little.
    for (size_t i = 0; i < fit.size(); ++i)
      gain += std::max(0.0, fit[i] - covered[i]) + (fit[i] > 0.9 * trusted_share * covered[i] ? 0.01 * fit[i] : 0);
    return gain;
  };
  while (!choices.empty()) {
    const auto best = std::ranges::max_element(fits, {}, gain_of);
    const auto chosen = choices.begin() + (best - fits.begin());
    ordered.push_back({*chosen, gain_of(*best)});
    for (size_t i = 0; i < covered.size(); ++i) covered[i] = std::max(covered[i], (*best)[i]);
    choices.erase(chosen);
    fits.erase(best);
  }
}

}  // namespace

Proposer::Proposer(const Problem& family, const DeviceInfo& device, const Registry& registry,
                   const std::vector<Problem>& problems, std::uint64_t seed)
    : family_(family), device_(device), random_(seed) {
  std::vector<Suggestion> ordered;
  for (const Variant* variant : registry) {
    if (variant->op() == family.op && !variant->cost_terms().empty())
      add_suggestions(*variant, registry, device, problems, ordered);
  }
  std::ranges::stable_sort(ordered, std::greater{}, &Suggestion::gain);
  for (Suggestion& suggestion : ordered) suggestions_.push_back(std::move(suggestion.choice));
}

bool Proposer::take(Choice& choice) {
  choice = with_last_launch(choice);
  return !launches_of(choice, {family_, device_}).empty() && taken_.emplace(choice.variant, choice.config).second;
}

std::optional<Choice> Proposer::offer(Choice choice) {
  if (!take(choice)) return std::nullopt;
  return offers_.emplace_back(std::move(choice));
}

std::optional<Choice> Proposer::take_first(std::deque<Choice>& choices) {
  while (!choices.empty()) {
    Choice choice = std::move(choices.front());
    choices.pop_front();
    if (take(choice)) return choice;
  }
  return std::nullopt;
}

// One to three parameters move by a step or two.
std::optional<Choice> Proposer::vary(const std::vector<Leader>& leaders) {
  constexpr int most_tries = 200;
  for (int tries = 0; tries < most_tries && !leaders.empty(); ++tries) {
    auto [choice, problem] = leaders[below(leaders.size())];
    const Variant& variant = *choice.variant;
    for (size_t moves = 1 + below(3); moves > 0; --moves) {
      const size_t i = below(choice.config.size());
      const std::vector<int>& values = variant.axes()[i].values;
      const auto place = std::ranges::find(values, choice.config[i]) - values.begin();
      const auto next = place + std::array{-2, -1, -1, -1, 1, 1, 1, 2}[below(8)];
      if (next >= 0 && next < std::ssize(values)) choice.config[i] = values[next];
    }
    const Setting setting{problem, device_};
    if (!variant.check(choice.config, setting)) continue;
    choice.config = variant.canonical(choice.config, setting);
    if (variant.worth_trying(choice.config, setting) && take(choice)) return choice;
  }
  return std::nullopt;
}

std::optional<Choice> Proposer::next(const std::vector<Choice>& siblings, const std::vector<Leader>& leaders) {
  std::optional<Choice> choice;
  if (!offers_.empty()) {
    choice = std::move(offers_.front());
    offers_.pop_front();
    return choice;
  }
  // Every other turn is a suggestion's: without those, a portfolio loses to the defaults on the shapes that they suit.
  const int first = turn_ < turns_of_suggestions ? 0 : std::array{0, 1, 0, 2}[turn_ % 4];
  ++turn_;
  std::deque<Choice> borrowed(siblings.begin(), siblings.end());
  for (int source = first; !choice && source < first + 3; ++source)
    choice = source % 3 == 2 ? vary(leaders) : take_first(source % 3 == 0 ? suggestions_ : borrowed);
  return choice;
}

}  // namespace tilefit
