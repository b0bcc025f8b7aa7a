#include "db/builtin.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "db/exchange.hpp"
#include "embedded/db/builtin/nvidia_h100.json.hpp"
#include "embedded/db/builtin/nvidia_h200.json.hpp"

namespace tilefit::db {
namespace {

constexpr std::array exports{embedded::db_builtin_nvidia_h100, embedded::db_builtin_nvidia_h200};

struct Rows {
  std::vector<WinnerRow> winners;
  std::vector<PortfolioRow> portfolios;
};

// In JSON, a device closes after its records.
class Collector final : public Receiver {
 public:
  void device(Id /*id*/, const DeviceRow& device) override {
    for (; placed_winners_ < rows.winners.size(); ++placed_winners_) rows.winners[placed_winners_].device = device;
    for (; placed_portfolios_ < rows.portfolios.size(); ++placed_portfolios_)
      rows.portfolios[placed_portfolios_].device = device;
  }
  void winner(Id /*device*/, const WinnerRow& winner) override { rows.winners.emplace_back(winner).origin = "builtin"; }
  void portfolio(Id /*device*/, const PortfolioRow& portfolio) override {
    rows.portfolios.emplace_back(portfolio).origin = "builtin";
  }
  void run(Id /*id*/, Id /*device*/, const RunRow& /*run*/, const std::string& /*started*/) override {}
  void trial(Id /*run*/, const ProblemRow& /*problem*/, const TrialRow& /*trial*/,
             const std::string& /*ended*/) override {}
  void skip(const std::string& what, const std::string& reason) override {
    throw Error("a built-in " + what + " is damaged: " + reason);
  }

  Rows rows;

 private:
  size_t placed_winners_ = 0;
  size_t placed_portfolios_ = 0;
};

Rows read_exports() {
  Collector collector;
  for (const std::string_view text : exports) {
    std::istringstream stream{std::string(text)};
    read_json(stream, collector);
  }
  return std::move(collector.rows);
}

const Rows& built_in() {
  static const Rows rows = read_exports();
  return rows;
}

}  // namespace

bool has_built_in_for(const std::string& architecture) {
  const std::string member = R"("architecture":")" + architecture + '"';
  return std::ranges::any_of(exports,
                             [&](std::string_view text) { return text.find(member) != std::string_view::npos; });
}

const std::vector<WinnerRow>& built_in_winners() { return built_in().winners; }
const std::vector<PortfolioRow>& built_in_portfolios() { return built_in().portfolios; }

}  // namespace tilefit::db
