#include "tuner/portfolio/checks.hpp"

#include "kernels/core/layout.hpp"

namespace tilefit {

Checks::Checks(const Problem& family, const DeviceInfo& device, std::vector<Problem> problems)
    : device_(device), common_{family.op->ragged(family), family}, small_(std::move(problems)) {
  const double most = static_cast<double>(std::clamp<Size>(device.memory_bytes >> 12, 2 << 20, 20 << 20));
  std::erase_if(small_, [&](const Problem& problem) { return operand_bytes(problem) > most; });
  std::ranges::stable_sort(small_, {}, [](const Problem& problem) { return operand_bytes(problem); });
  // The most results, for the sake of kernels that loop over tiles.
  if (!small_.empty()) {
    common_.push_back(
        std::ranges::max(small_, {}, [](const Problem& problem) { return layouts_for(problem)[slot::c].extent(); }));
  }
}

std::vector<Problem> Checks::problems_for(const Choice& choice) const {
  TermSet covered = 0;
  const auto adds_terms = [&](const Problem& problem) {
    const TermSet before = covered;
    for (const Launch& launch : launches_of(choice, {problem, device_})) covered |= terms_in(launch.counts);
    return covered != before;
  };
  std::vector<Problem> problems = common_;
  std::ranges::for_each(common_, adds_terms);
  std::ranges::copy_if(small_, std::back_inserter(problems), adds_terms);
  return problems;
}

}  // namespace tilefit
