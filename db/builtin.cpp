#include "db/builtin.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "db/exchange.hpp"
#include "embedded/db/builtin/nvidia_h200.json.hpp"

namespace tilefit::db {
namespace {

constexpr std::array exports{embedded::db_builtin_nvidia_h200};

struct Rows {
  std::vector<WinnerRow> winners;
  std::vector<BuiltInPortfolio> portfolios;
};

// In JSON, a device closes after its records.
class Collector final : public Receiver {
 public:
  void device(Id /*id*/, const DeviceRow& device) override {
    for (; placed_winners_ < rows.winners.size(); ++placed_winners_) rows.winners[placed_winners_].device = device;
    for (; placed_portfolios_ < rows.portfolios.size(); ++placed_portfolios_)
      rows.portfolios[placed_portfolios_].row.device = device;
  }
  void winner(Id /*device*/, const WinnerRow& winner) override { rows.winners.emplace_back(winner).origin = "builtin"; }
  void portfolio(Id /*device*/, const PortfolioRow& portfolio) override {
    rows.portfolios.push_back({portfolio, members.at(rows.portfolios.size())});
    rows.portfolios.back().row.origin = "builtin";
  }
  void run(Id /*id*/, Id /*device*/, const RunRow& /*run*/, const std::string& /*started*/) override {}
  void trial(Id /*run*/, const ProblemRow& /*problem*/, const TrialRow& /*trial*/,
             const std::string& /*ended*/) override {}
  void skip(const std::string& what, const std::string& reason) override {
    throw Error("a built-in " + what + " is damaged: " + reason);
  }

  Rows rows;
  std::vector<std::string_view> members;  // Of each portfolio.

 private:
  size_t placed_winners_ = 0;
  size_t placed_portfolios_ = 0;
};

// An export closes each list of members on a line of its own.
std::string without_members(std::string_view text, std::vector<std::string_view>& lists) {
  constexpr std::string_view key = R"("members":)";
  constexpr std::string_view close = "\n  ]";
  std::string rest;
  for (size_t at = text.find(key); at != std::string_view::npos; at = text.find(key)) {
    const size_t first = at + key.size();
    rest.append(text.substr(0, first)).append("[]");
    text.remove_prefix(first);
    text.remove_prefix(lists.emplace_back(text.substr(0, text.find(close) + close.size())).size());
  }
  return rest.append(text);
}

Rows read_exports() {
  Collector collector;
  for (const std::string_view text : exports) {
    std::istringstream stream(without_members(text, collector.members));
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
const std::vector<BuiltInPortfolio>& built_in_portfolios() { return built_in().portfolios; }

}  // namespace tilefit::db
