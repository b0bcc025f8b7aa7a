#include "tuner/portfolio/validation.hpp"

#include "tuner/measure/race.hpp"

namespace tilefit {

std::vector<Gain> gains_over_defaults(const std::vector<Portfolio>& portfolios, const std::vector<TestShape>& tests,
                                      const DeviceInfo& device, const Timer& timer) {
  // The first may load a program, and does not count. All sides run in each, in an order that changes.
  constexpr size_t rounds = 4;
  const size_t sides = 1 + portfolios.size();
  Survey survey;
  for (const auto& [shape, by_default] : tests) {
    std::vector<Survey::Run> runs(sides, {shape.problem, shape.problem.align, by_default, shape.calls});
    for (size_t side = 1; side < sides; ++side) {
      const Portfolio& portfolio = portfolios[side - 1];
      const std::vector<Prediction> ranking = portfolio.rank({shape.problem, device});
      if (!ranking.empty()) runs[side] = {shape.problem, portfolio.family.align, ranking.front().choice, shape.calls};
    }
    for (size_t turn = 0; turn < rounds * sides; ++turn) survey.runs.push_back(runs[(turn + turn / sides) % sides]);
  }
  const std::vector<double> seconds = survey.runs.empty() ? std::vector<double>() : timer(std::move(survey));

  std::vector<Gain> gains(portfolios.size(), {0, std::numeric_limits<double>::infinity(), 0});
  for (size_t first = 0; first < seconds.size(); first += rounds * sides) {
    const auto times = std::span(seconds).subspan(first, rounds * sides);
    if (!(std::ranges::min(times) > 0)) continue;
    std::vector<Samples> samples(sides);
    for (size_t turn = sides; turn < times.size(); ++turn)
      samples[(turn + turn / sides) % sides].push_back(times[turn]);
    for (size_t side = 1; side < sides; ++side) {
      const double ratio = summarise(samples[0]).median / summarise(samples[side]).median;
      Gain& gain = gains[side - 1];
      gain = {gain.mean + std::log(ratio), std::min(gain.lowest, ratio), gain.shapes + 1};
    }
  }
  for (Gain& gain : gains)
    gain = gain.shapes > 0 ? Gain{std::exp(gain.mean / gain.shapes), gain.lowest, gain.shapes} : Gain{};
  return gains;
}

}  // namespace tilefit
