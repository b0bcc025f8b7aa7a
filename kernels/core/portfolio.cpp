#include "kernels/core/portfolio.hpp"

#include <limits>

namespace tilefit {
namespace {

// A launch that is predicted to be this much slower than an earlier one is past the best value of the axis.
constexpr double past_best = 1.2;

// Until `visit` gives false.
template <class Visit>
void for_each_launch(const Choice& choice, Setting setting, Visit visit) {
  const Variant& variant = *choice.variant;
  if (variant.cost_terms().empty() || !variant.check(choice.config, setting)) return;
  const auto axis = std::ranges::find(variant.axes(), true, &Axis::per_call);
  if (axis == variant.axes().end()) return void(visit(choice.config, variant.costs(choice.config, setting)));
  Config config = choice.config;
  int& value = config[axis - variant.axes().begin()];
  value = axis->values.back();
  const Costs last = variant.costs(config, setting);
  Costs previous{};
  for (size_t i = 0; previous != last; ++i) {
    value = axis->values[i];
    const Costs counts = i + 1 < axis->values.size() ? variant.costs(config, setting) : last;
    if (counts != previous && !visit(config, counts)) return;
    previous = counts;
  }
}

}  // namespace

std::vector<Launch> launches_of(const Choice& choice, Setting setting) {
  std::vector<Launch> launches;
  for_each_launch(choice, setting, [&](const Config& config, const Costs& counts) {
    launches.push_back({{choice.variant, config}, counts});
    return true;
  });
  return launches;
}

TermSet terms_in(const Costs& counts) {
  static_assert(Costs().size() <= std::numeric_limits<TermSet>::digits);
  TermSet terms = 0;
  for (const double count : counts) terms = terms << 1 | (count > 0 ? 1 : 0);
  return terms;
}

std::vector<Prediction> Portfolio::rank(Setting setting) const {
  const Problem problem = planned(setting.problem);
  const auto suits = [&](const Member& member) {
    return member.choice.variant->may_stand_in({problem, setting.device});
  };
  std::vector<Prediction> ranking;
  if (std::ranges::none_of(members, suits)) return ranking;
  ranking.reserve(members.size());
  for (size_t i = 0; i < members.size(); ++i) {
    const Member& member = members[i];
    Prediction best{i, {member.choice.variant}, std::numeric_limits<double>::infinity()};
    for_each_launch(member.choice, {problem, setting.device}, [&](const Config& config, const Costs& counts) {
      const double seconds = member.seconds_for(counts);
      if (seconds > 0 && seconds < best.seconds) {
        best.choice.config = config;
        best.seconds = seconds;
      }
      return !(seconds > past_best * best.seconds);
    });
    if (std::isfinite(best.seconds)) ranking.push_back(std::move(best));
  }
  std::ranges::sort(ranking, {}, [](const Prediction& one) { return std::pair(one.seconds, one.member); });
  return ranking;
}

std::optional<Problem> family_of(Setting setting) {
  const Families* families = setting.problem.op->families;
  return families != nullptr ? std::optional(families->of(setting.problem, setting.device)) : std::nullopt;
}

// Where long loops go wrong, a short time says nothing.
std::vector<Problem> families_of(const Registry& registry, const DeviceInfo& device, Op op, Type type, Math math) {
  if (op->families == nullptr || !op->types.has(type) || (needs_f64(type) && !device.has_f64) ||
      device.cuts_loops_short)
    return {};
  std::vector<Problem> families = op->families->all(device, type, math);
  std::erase_if(families, [&](const Problem& family) {
    const Variant* leader = leading_variant(registry, {family, device});
    return leader == nullptr || leader->cost_terms().empty();
  });
  return families;
}

std::string describe_family(const Problem& family) {
  return fmt::format("{} {}{} {}", name_of(family.op), name_of(family.type),
                     family.math != Math::native ? fmt::format(" {}", name_of(family.math)) : "",
                     family.op->families->name(family));
}

}  // namespace tilefit
