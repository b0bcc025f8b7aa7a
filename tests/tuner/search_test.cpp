#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <stdexcept>

#include "tuner/search/replay.hpp"
#include "tuner/search/strategy.hpp"

namespace tilefit {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

template <typename Check>
void for_each_kind(Check check) {
  for (const StrategyKind kind : {StrategyKind::model, StrategyKind::random, StrategyKind::exhaustive}) {
    CAPTURE(static_cast<int>(kind));
    check(kind);
  }
}

int sum(const Point& point) { return std::accumulate(point.begin(), point.end(), 0); }
bool any(const Point& /*point*/) { return true; }
bool even(const Point& point) { return sum(point) % 2 == 0; }

// Every axis holds 1, 2, 4, ...
Domain cube(std::size_t axes, int length, std::function<bool(const Point&)> admits = any) {
  std::vector<int> values(length);
  for (int i = 0; i < length; ++i) values[i] = 1 << i;
  return {std::vector(axes, values), std::move(admits)};
}

// Costs 1 at (1, 2, 3, 1, 2, 3, ...), with a cliff where the first two axes are large together.
double bowl(const Point& point) {
  double cost = 1;
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    const int offset = point[axis] - 1 - static_cast<int>(axis % 3);
    cost += 0.1 * offset * offset;
  }
  return point.size() >= 2 && point[0] + point[1] > 5 ? 100 * cost : cost;
}

Landscape bowl_landscape() {
  Landscape landscape;
  for (int number = 0; number < 5 * 5 * 5 * 5 * 5; ++number) {
    const Point point{number % 5, number / 5 % 5, number / 25 % 5, number / 125 % 5, number / 625};
    if (point[2] < point[3]) continue;
    landscape.configs.push_back({8 << point[0], 8 << point[1], point[2], 3 * point[3] + 1, 1 << point[4]});
    landscape.costs.push_back(number % 17 == 0 ? infinity : bowl(point));
  }
  return landscape;
}

Point next(Strategy& strategy) {
  const std::optional<Point> point = strategy.propose();
  REQUIRE(point);
  return point.value_or(Point{});
}

// Evaluates up to `limit` proposals, one at a time.
std::vector<Point> run(Strategy& strategy, std::size_t limit,
                       const std::function<std::optional<double>(const Point&)>& cost = bowl) {
  std::vector<Point> points;
  while (points.size() < limit) {
    const std::optional<Point> point = strategy.propose();
    if (!point) break;
    points.push_back(*point);
    strategy.observe(*point, cost(*point));
  }
  return points;
}

std::size_t distinct(const std::vector<Point>& points) { return std::set(points.begin(), points.end()).size(); }

double best_of(const std::vector<Point>& points) {
  double best = infinity;
  for (const Point& point : points) best = std::min(best, bowl(point));
  return best;
}

TEST_CASE("a strategy's name parses back to it") {
  for_each_kind([](StrategyKind kind) { CHECK(parse_strategy(name_of(kind)) == kind); });
  CHECK_FALSE(parse_strategy("annealing"));
}

TEST_CASE("every strategy proposes each admitted point once and then nothing") {
  for_each_kind([](StrategyKind kind) {
    const auto strategy = make_strategy(kind, {{{0, 1}, {7}, {0, 2, 4, 8, 16}, {1, 3, 6}, {1, 2, 4}}, even}, 1);
    const auto points = run(*strategy, 1000);
    CHECK(points.size() == 45);
    CHECK(distinct(points) == 45);
    CHECK(std::all_of(points.begin(), points.end(), even));
    CHECK_FALSE(strategy->propose());
  });
}

TEST_CASE("every strategy exhausts a degenerate domain") {
  for_each_kind([](StrategyKind kind) {
    const auto count = [kind](Domain domain) { return run(*make_strategy(kind, std::move(domain), 1), 10).size(); };
    CHECK(count(cube(0, 0)) == 1);
    CHECK(count(cube(3, 1)) == 1);
    CHECK(count(cube(2, 0)) == 0);
    CHECK(count(cube(3, 4, [](const Point&) { return false; })) == 0);
  });
}

TEST_CASE("reserved and observed points are never proposed, and need not be admitted") {
  for_each_kind([](StrategyKind kind) {
    const auto strategy = make_strategy(kind, cube(2, 4, even), 1);
    strategy->reserve({0, 0});
    strategy->observe({1, 1}, 2.0);
    strategy->observe({2, 2}, std::nullopt);
    strategy->observe({1, 2}, 0.5);
    const auto points = run(*strategy, 100);
    CHECK(std::set(points.begin(), points.end()) == std::set<Point>{{0, 2}, {2, 0}, {1, 3}, {3, 1}, {3, 3}});
  });
}

TEST_CASE("a point off the grid is refused") {
  for_each_kind([](StrategyKind kind) {
    const auto strategy = make_strategy(kind, cube(2, 4), 1);
    CHECK_THROWS_AS(strategy->reserve({0}), std::invalid_argument);
    CHECK_THROWS_AS(strategy->observe({0, 4}, 1.0), std::invalid_argument);
    CHECK_THROWS_AS(strategy->observe({-1, 0}, 1.0), std::invalid_argument);
  });
}

TEST_CASE("the seed decides the proposals, except for exhaustive search") {
  for_each_kind([](StrategyKind kind) {
    const auto points = [kind](std::uint64_t seed) { return run(*make_strategy(kind, cube(5, 5, even), seed), 25); };
    CHECK(points(7) == points(7));
    CHECK((points(7) == points(8)) == (kind == StrategyKind::exhaustive));
  });
}

TEST_CASE("a billion combinations need few calls of admits, even when only the last thousandth is admitted") {
  for_each_kind([](StrategyKind kind) {
    int calls = 0;
    const auto last = [&calls](const Point& point) {
      ++calls;
      return point[0] == 9 && point[1] == 9 && point[2] == 9;
    };
    const auto strategy = make_strategy(kind, cube(9, 10, last), 1);
    CHECK(run(*strategy, 1).size() == 1);
    CHECK(calls < 10'000);
    CHECK(distinct(run(*strategy, 20)) == 20);
    CHECK(calls < 150'000);
  });
}

TEST_CASE("a grid with more combinations than 64 bits can count is searched") {
  for_each_kind([](StrategyKind kind) { CHECK(distinct(run(*make_strategy(kind, cube(16, 30, even), 1), 12)) == 12); });
}

TEST_CASE("the search gives up on a huge grid that admits nothing") {
  int calls = 0;
  const auto strategy = make_strategy(StrategyKind::model, cube(9, 10, [&](const Point&) { return ++calls < 0; }), 1);
  CHECK_FALSE(strategy->propose());
  CHECK_FALSE(strategy->propose());
  CHECK(calls < 2'000'000);
}

TEST_CASE("the model goes on when every point fails or costs the same") {
  for (const std::optional<double> cost : {std::optional<double>(), {1.0}, {infinity}, {std::nan("")}, {0.0}}) {
    const auto strategy = make_strategy(StrategyKind::model, cube(3, 3), 1);
    CHECK(distinct(run(*strategy, 100, [cost](const Point&) { return cost; })) == 27);
  }
}

TEST_CASE("the model still exhausts a domain after it stalls and restarts") {
  const auto points = run(*make_strategy(StrategyKind::model, cube(3, 6), 1), 1000);
  CHECK(points.size() == 216);
  CHECK(distinct(points) == 216);
}

TEST_CASE("the model learns to avoid a region that fails") {
  const auto fails = [](const Point& point) { return point[1] > 2; };  // Five points in eight.
  const auto strategy = make_strategy(StrategyKind::model, cube(5, 8), 1);
  const auto points =
      run(*strategy, 60, [&](const Point& point) { return fails(point) ? std::nullopt : std::optional(bowl(point)); });
  CHECK(std::count_if(points.begin() + 20, points.end(), fails) < 14);
}

TEST_CASE("the model searches around a few known points at once") {
  const auto strategy = make_strategy(StrategyKind::model, cube(9, 10), 1);
  for (const Point& known : {Point{1, 2, 3, 1, 2, 3, 1, 2, 5}, Point{2, 2, 4, 1, 0, 3, 1, 4, 5}}) {
    strategy->observe(known, bowl(known));
  }
  const auto points = run(*strategy, 10);
  // Fewer than one random point in a hundred is this good.
  CHECK(std::count_if(points.begin(), points.end(), [](const Point& point) { return bowl(point) < 4; }) >= 3);
}

TEST_CASE("outstanding proposals differ, and the model still finds the best point") {
  const auto strategy = make_strategy(StrategyKind::model, cube(6, 6), 1);
  std::vector<Point> points;
  for (int round = 0; round < 7; ++round) {
    std::vector<Point> batch(16);
    std::generate(batch.begin(), batch.end(), [&] { return next(*strategy); });
    for (std::size_t i = 1; i < batch.size(); ++i) strategy->observe(batch[i], bowl(batch[i]));  // One is abandoned.
    points.insert(points.end(), batch.begin(), batch.end());
  }
  CHECK(distinct(points) == points.size());
  CHECK(best_of(points) == 1);
}

TEST_CASE("the model improves on thousands of points from an earlier run") {
  const auto old_points = run(*make_strategy(StrategyKind::random, cube(8, 8), 1), 3000);
  const auto strategy = make_strategy(StrategyKind::model, cube(8, 8), 2);
  for (const Point& point : old_points) strategy->observe(point, bowl(point));
  CHECK(best_of(run(*strategy, 15)) < best_of(old_points));
}

TEST_CASE("the model needs far fewer evaluations than random search") {
  const Landscape landscape = bowl_landscape();
  CHECK(10 * replay(landscape, StrategyKind::model, 9, 0).p90 < replay(landscape, StrategyKind::random, 51, 0).median);
}

TEST_CASE("the model finds a step in speed on the slope of a smooth second-best peak") {
  const Point smooth_top{2, 1, 2, 1, 2};
  const Point step{3, 2, 2, 1, 2};
  Landscape landscape;
  // Two more axes have no effect, which makes the smooth peak a plateau.
  for (int number = 0; number < 1 << 14; ++number) {
    Point point(7);
    for (std::size_t axis = 0; axis < point.size(); ++axis) point[axis] = number >> 2 * axis & 3;
    double cost = 1;
    for (std::size_t axis = 0; axis < step.size(); ++axis) cost += 0.05 * std::pow(point[axis] - smooth_top[axis], 2);
    landscape.costs.push_back(std::equal(step.begin(), step.end(), point.begin()) ? 0.78 * cost : cost);
    for (int& value : point) value = 1 << value;
    landscape.configs.push_back(point);
  }
  // One config in 1024 is on the step.
  CHECK(replay(landscape, StrategyKind::model, 9, 0).p90 < 150);
}

TEST_CASE("replay counts the evaluation that reaches 95% of the best speed, and no absent combination") {
  const ReplayResult result = replay({{{1, 10}, {2, 20}, {3, 30}}, {0.95, 0.99, 0.97}}, StrategyKind::random, 8, 0);
  CHECK(result.evaluations == std::vector(8, 1));
  CHECK(result.median == 1);
  CHECK(result.p90 == 1);
}

TEST_CASE("replay charges for slow and failed configs") {
  const Landscape landscape{{{1}, {2}, {3}, {4}, {5}}, {0.95, 1.01, infinity, -infinity, std::nan("")}};
  const auto counts = replay(landscape, StrategyKind::random, 100, 0).evaluations;
  CHECK(std::set(counts.begin(), counts.end()) == std::set{1, 2, 3, 4, 5});
}

TEST_CASE("replay reports its seeds in order, with their quantiles") {
  const Landscape landscape = bowl_landscape();
  ReplayResult result = replay(landscape, StrategyKind::random, 6, 40);
  CHECK(replay(landscape, StrategyKind::random, 1, 43).evaluations[0] == result.evaluations[3]);
  std::sort(result.evaluations.begin(), result.evaluations.end());
  CHECK(result.median == (result.evaluations[2] + result.evaluations[3]) / 2.0);
  CHECK(result.p90 == doctest::Approx((result.evaluations[4] + result.evaluations[5]) / 2.0));
}

TEST_CASE("replay says what is wrong with its input") {
  const auto refuses = [](const Landscape& landscape, int seeds, const char* message) {
    CHECK_THROWS_WITH_AS(replay(landscape, StrategyKind::model, seeds, 0), message, std::invalid_argument);
  };
  refuses({{{1}}, {1}}, 0, "replay: needs at least one seed, not 0");
  refuses({}, 1, "replay: the landscape has no configs");
  refuses({{{1}, {2}}, {1}}, 1, "replay: 2 configs but 1 costs");
  refuses({{{1, 1}, {2}}, {1, 1}}, 1, "replay: config 2 has 1 values but the first has 2");
  refuses({{{1}, {2}}, {1, 0}}, 1, "replay: config 2 has a cost that is not positive");
  refuses({{{1}, {1}}, {1, 2}}, 1, "replay: config 2 repeats an earlier config");
  refuses({{{1}}, {infinity}}, 1, "replay: no config has a finite cost");
}

}  // namespace
}  // namespace tilefit
