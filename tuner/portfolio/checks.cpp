#include "tuner/portfolio/checks.hpp"

#include "kernels/core/layout.hpp"

namespace tilefit {

Checks::Checks(const Problem& family, const DeviceInfo& device, std::vector<Problem> problems)
    : device_(device), common_{family.op->ragged(family), family}, small_(std::move(problems)) {
  const double most = static_cast<double>(std::clamp<Size>(device.memory_bytes >> 12, 2 << 20, 20 << 20));
  std::erase_if(small_, [&](const Problem& problem) { return operand_bytes(problem) > most; });
  std::ranges::stable_sort(small_, {}, [](const Problem& problem) { return operand_bytes(problem); });
}

std::vector<Problem> Checks::problems_for(const Choice& choice) const {
  TermSet covered = 0;
  const auto adds_terms = [&](const Problem& problem) {
    const TermSet before = covered;
    for (const Launch& launch : launches_of(choice, {problem, device_})) covered |= terms_in(launch.counts);
    return covered != before;
  };
  std::vector<Problem> problems = common_;
  // The most results, for the sake of kernels that loop over tiles.
  const auto results = [&](const Problem& problem) {
    return launches_of(choice, {problem, device_}).empty() ? 0 : layouts_for(problem)[slot::c].extent();
  };
  if (const auto most = std::ranges::max_element(small_, {}, results); most != small_.end() && results(*most) > 0)
    problems.push_back(*most);
  std::ranges::for_each(problems, adds_terms);
  std::ranges::copy_if(small_, std::back_inserter(problems), adds_terms);
  return problems;
}

}  // namespace tilefit
