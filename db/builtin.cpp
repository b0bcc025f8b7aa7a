#include "db/builtin.hpp"

#include <array>
#include <sstream>

#include "db/exchange.hpp"
#include "embedded/db/builtin/nvidia_h100.json.hpp"
#include "embedded/db/builtin/nvidia_h200.json.hpp"

namespace tilefit::db {
namespace {

constexpr std::array exports{embedded::db_builtin_nvidia_h100, embedded::db_builtin_nvidia_h200};

// In JSON, a device closes after its winners.
class Collector final : public Receiver {
 public:
  void device(Id /*id*/, const DeviceRow& device) override {
    for (; placed_ < winners.size(); ++placed_) winners[placed_].device = device;
  }
  void winner(Id /*device*/, const WinnerRow& winner) override { winners.emplace_back(winner).origin = "builtin"; }
  void run(Id /*id*/, Id /*device*/, const RunRow& /*run*/, const std::string& /*started*/) override {}
  void trial(Id /*run*/, const ProblemRow& /*problem*/, const TrialRow& /*trial*/,
             const std::string& /*ended*/) override {}
  void skip(const std::string& what, const std::string& reason) override {
    throw Error("a built-in " + what + " is damaged: " + reason);
  }

  std::vector<WinnerRow> winners;

 private:
  size_t placed_ = 0;
};

std::vector<WinnerRow> read_exports() {
  Collector collector;
  for (const std::string_view text : exports) {
    std::istringstream stream{std::string(text)};
    read_json(stream, collector);
  }
  return std::move(collector.winners);
}

}  // namespace

const std::vector<WinnerRow>& built_in_winners() {
  static const std::vector<WinnerRow> winners = read_exports();
  return winners;
}

}  // namespace tilefit::db
