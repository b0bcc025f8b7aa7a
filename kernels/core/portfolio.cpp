#include "kernels/core/portfolio.hpp"

#include <limits>

namespace tilefit {
namespace {

// A launch that is predicted to be this much slower than an earlier one is past the best value of the axis.
constexpr double past_best = 1.2;
// A first call waits for the ranking. So all members are compared at this place of their axes, and only the best few
// along the whole of it. That loses 0.2% of the predicted speed.
constexpr size_t usual_place = 2;
constexpr size_t searched_members = 6;

// A config's launches on one problem. Without a per-call axis there is one.
class LaunchAxis {
 public:
  LaunchAxis(Choice& choice, Setting setting)
      : choice_(choice), setting_(setting), axis_(std::ranges::find(choice.variant->axes(), true, &Axis::per_call)) {}

  size_t last() const { return has_axis() ? axis_->values.size() - 1 : 0; }
  // These two change the choice.
  void move_to(size_t place) {
    if (has_axis()) choice_.config[axis_ - choice_.variant->axes().begin()] = axis_->values[place];
  }
  Costs counts_at(size_t place) {
    move_to(place);
    return choice_.variant->costs(choice_.config, setting_);
  }

 private:
  bool has_axis() const { return axis_ != choice_.variant->axes().end(); }

  Choice& choice_;
  Setting setting_;
  std::vector<Axis>::const_iterator axis_;
};

// Moves a prediction from its usual place to the first of its best launches.
void search_axis(Prediction& prediction, const Member& member, Setting setting) {
  LaunchAxis axis(prediction.choice, setting);
  const size_t usual = std::min(usual_place, axis.last());
  const auto seconds_at = [&](size_t place) {
    return place == usual ? prediction.seconds : member.seconds_for(axis.counts_at(place));
  };
  const double at_last = seconds_at(axis.last());
  std::pair best(prediction.seconds, usual);
  for (size_t place = 0; place <= axis.last(); ++place) {
    const double seconds = place < axis.last() ? seconds_at(place) : at_last;
    if (seconds > 0) best = std::min(best, {seconds, place});
    if (seconds == at_last || (place >= usual && seconds > past_best * best.first)) break;
  }
  prediction.seconds = best.first;
  axis.move_to(best.second);
}

// No model is trained on variable batches. Each stands or falls with the strided batch of its typical sizes.
std::vector<Prediction> rank_for_variable(const Portfolio& portfolio, Setting setting) {
  // The members that are left may be made for quite other shapes. A default is then the better guess.
  constexpr double most_loss = 1.25;
  const Problem typical = typical_of(setting.problem);
  std::vector<Prediction> ranking =
      portfolio.rank({with_sizes(typical, {typical.m, typical.n, typical.k}), setting.device});
  const double best = ranking.empty() ? 0 : ranking.front().seconds;
  std::erase_if(ranking, [&](const Prediction& one) {
    return one.seconds > most_loss * best ||
           !one.choice.variant->check_within_space(one.choice.config,
                                                   {portfolio.planned(setting.problem), setting.device});
  });
  return ranking;
}

}  // namespace

std::vector<Launch> launches_of(Choice choice, Setting setting) {
  std::vector<Launch> launches;
  if (choice.variant->cost_terms().empty() || !choice.variant->check(choice.config, setting)) return launches;
  LaunchAxis axis(choice, setting);
  const Costs last = axis.counts_at(axis.last());
  Costs previous{};
  for (size_t place = 0; previous != last; ++place) {
    const Costs counts = axis.counts_at(place);
    if (counts != previous) launches.push_back({choice, counts});
    previous = counts;
  }
  return launches;
}

TermSet terms_in(const Costs& counts) {
  static_assert(Costs().size() <= std::numeric_limits<TermSet>::digits);
  TermSet terms = 0;
  for (const double count : counts) terms = terms << 1 | (count > 0 ? 1 : 0);
  return terms;
}

std::vector<Prediction> Portfolio::rank(Setting setting) const {
  if (setting.problem.is_variable) return rank_for_variable(*this, setting);
  const Problem problem = planned(setting.problem);
  const auto suits = [&](const Member& member) {
    return member.choice.variant->may_stand_in({problem, setting.device});
  };
  std::vector<Prediction> ranking;
  if (std::ranges::none_of(members, suits)) return ranking;
  ranking.reserve(members.size());
  const Setting planned_setting{problem, setting.device};
  for (size_t i = 0; i < members.size(); ++i) {
    if (!members[i].choice.variant->check_within_space(members[i].choice.config, planned_setting)) continue;
    Prediction& prediction = ranking.emplace_back(Prediction{i, members[i].choice, 0});
    LaunchAxis axis(prediction.choice, planned_setting);
    prediction.seconds = members[i].seconds_for(axis.counts_at(std::min(usual_place, axis.last())));
    if (!(prediction.seconds > 0) || !std::isfinite(prediction.seconds)) ranking.pop_back();
  }
  const auto order = [](const Prediction& one) { return std::pair(one.seconds, one.member); };
  std::ranges::sort(ranking, {}, order);
  const std::span leaders = std::span(ranking).first(std::min(ranking.size(), searched_members));
  for (Prediction& leader : leaders) search_axis(leader, members[leader.member], planned_setting);
  std::ranges::sort(leaders, {}, order);
  return ranking;
}

std::optional<Problem> family_of(Setting setting) {
  const Families* families = setting.problem.op->families;
  return families != nullptr ? std::optional(families->of(setting.problem, setting.device)) : std::nullopt;
}

// A complex kernel is also compiled for its conjugations, which the families do not tell apart.
bool is_modelled(const Registry& registry, Setting setting) {
  if (is_complex(setting.problem.type)) return false;
  const Variant* leader = leading_variant(registry, setting);
  return leader != nullptr && !leader->cost_terms().empty();
}

// Where long loops go wrong, a short time says nothing.
std::vector<Problem> families_of(const Registry& registry, const DeviceInfo& device, Op op, Type type, Math math) {
  if (op->families == nullptr || !op->types.has(type) || (needs_f64(type) && !device.has_f64) ||
      device.cuts_loops_short)
    return {};
  std::vector<Problem> families = op->families->all(device, type, math);
  std::erase_if(families, [&](const Problem& family) { return !is_modelled(registry, {family, device}); });
  return families;
}

std::string describe_family(const Problem& family) {
  std::string text = fmt::format("{} {}{} {}", name_of(family.op), name_of(family.type),
                                 family.math != Math::native ? fmt::format(" {}", name_of(family.math)) : "",
                                 family.op->families->name(family));
  for (const Attribute* attribute : family.op->attributes) {
    if (attribute->kind != Attribute::Kind::basic && attribute->is_named_in(family))
      text += fmt::format(" {} {}", attribute->name, attribute->text_in(family));
  }
  return text;
}

}  // namespace tilefit
