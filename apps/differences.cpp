#include "apps/differences.hpp"

#include <algorithm>
#include <cstring>

#include "apps/sharing.hpp"
#include "db/portfolios.hpp"
#include "tuner/measure/race.hpp"

namespace tilefit {
namespace {

// Times from separate runs move by this much on an idle device.
constexpr double least_difference = 0.05;

// Leaves the trials out. It keeps the rest, or passes it on.
class Collector final : public db::Receiver {
 public:
  explicit Collector(db::Receiver* next = nullptr) : next_(next) {}

  void device(db::Id id, const db::DeviceRow& device) override {
    devices_[id] = device;
    if (next_ != nullptr) next_->device(id, device);
  }
  void winner(db::Id device, const db::WinnerRow& winner) override {
    if (next_ != nullptr) return next_->winner(device, winner);
    contents.winners.emplace_back(winner).device = devices_.at(device);
  }
  void portfolio(db::Id device, const db::PortfolioRow& portfolio) override {
    if (next_ != nullptr) return next_->portfolio(device, portfolio);
    contents.portfolios.emplace_back(portfolio).device = devices_.at(device);
  }
  void run(db::Id /*id*/, db::Id /*device*/, const db::RunRow& /*run*/, const std::string& /*started*/) override {}
  void trial(db::Id /*run*/, const db::ProblemRow& /*problem*/, const db::TrialRow& /*trial*/,
             const std::string& /*ended*/) override {}
  void skip(const std::string& /*what*/, const std::string& /*reason*/) override {}

  Contents contents;

 private:
  db::Receiver* next_;
  std::map<db::Id, db::DeviceRow> devices_;
};

const db::ProblemRow& problem_in(const db::WinnerRow& row) { return row.problem; }
const db::ProblemRow& problem_in(const db::PortfolioRow& row) { return row.family; }

Change change_between(const db::WinnerRow& a, const db::WinnerRow& b) {
  const bool is_same_kernel = a.library.name == b.library.name && (a.library || a.choice == b.choice);
  if (is_same_kernel && a.device.key() == b.device.key()) return Change::none;
  const auto time = [](const db::WinnerRow& row) {
    return Summary{served_seconds(row), row.library ? row.library.spread : row.spread};
  };
  if (differ(time(a), time(b), least_difference))
    return served_seconds(b) < served_seconds(a) ? Change::faster : Change::slower;
  return is_same_kernel ? Change::none : Change::changed;
}

Change change_between(const db::PortfolioRow& a, const db::PortfolioRow& b) {
  const auto same = [](const db::MemberRow& x, const db::MemberRow& y) {
    return x.choice == y.choice && db::weights_in(x.weights) == db::weights_in(y.weights);
  };
  return std::ranges::is_permutation(a.members, b.members, same) ? Change::none : Change::changed;
}

template <class Row>
void compare_drivers(const std::vector<const Row*>& old_rows, const std::vector<const Row*>& new_rows,
                     std::vector<Difference<Row>>& found) {
  const auto is_earlier = [](const Row* a, const Row* b) {
    return ::strverscmp(a->device.driver.c_str(), b->device.driver.c_str()) < 0;
  };
  std::vector<const Row*> lost = old_rows;
  for (const Row* row : new_rows) {
    auto old =
        std::ranges::find_if(old_rows, [&](const Row* other) { return other->device.key() == row->device.key(); });
    if (old == old_rows.end()) old = std::ranges::max_element(old_rows, is_earlier);
    if (old == old_rows.end()) {
      found.push_back({Change::added, nullptr, row});
      continue;
    }
    found.push_back({change_between(**old, *row), *old, row});
    std::erase(lost, *old);
  }
  for (const Row* row : lost) found.push_back({Change::lost, row, nullptr});
}

template <class Row>
std::vector<Difference<Row>> compare(const std::vector<Row>& old_rows, const std::vector<Row>& new_rows) {
  const auto key_of = [](const Row& row) {
    const db::DeviceRow& device = row.device;
    return std::tie(device.vendor, device.model, device.architecture, device.compute_units, device.backend,
                    problem_in(row));
  };
  std::map<decltype(key_of(old_rows.front())), std::array<std::vector<const Row*>, 2>> sides;
  for (const Row& row : old_rows) sides[key_of(row)][0].push_back(&row);
  for (const Row& row : new_rows) sides[key_of(row)][1].push_back(&row);
  std::vector<Difference<Row>> found;
  for (const auto& [key, rows] : sides) compare_drivers(rows[0], rows[1], found);
  return found;
}

}  // namespace

// Through a merge, which is also what an export is: so both leave out the same rows.
Contents read_contents(const Path& file) {
  db::Connection merged({}, db::Connection::Access::scratch);
  const auto source = [&](db::Receiver& receiver) {
    Collector without_trials(&receiver);
    db::read_shared_file(file, without_trials);
  };
  db::merge(merged, {source}, appraise, false);
  Collector collector;
  db::read_database(merged, {.trials = false}, collector);
  return std::move(collector.contents);
}

std::vector<Difference<db::WinnerRow>> differences(const std::vector<db::WinnerRow>& old_rows,
                                                   const std::vector<db::WinnerRow>& new_rows) {
  return compare(old_rows, new_rows);
}

std::vector<Difference<db::PortfolioRow>> differences(const std::vector<db::PortfolioRow>& old_rows,
                                                      const std::vector<db::PortfolioRow>& new_rows) {
  return compare(old_rows, new_rows);
}

}  // namespace tilefit
