#include "apps/report/answer.hpp"

#include <cmath>

#include "apps/output/text_output.hpp"
#include "apps/report/comparisons.hpp"

namespace tilefit::report {
namespace {

class Mean {
 public:
  void add(double ratio, double shapes = 1) {
    if (!is_plausible(ratio)) return;
    log_sum_ += shapes * std::log(ratio);
    shapes_ += shapes;
    lowest_ = std::min(lowest_, ratio);
  }

  bool empty() const { return shapes_ == 0; }
  std::string text(bool with_lowest = true) const {
    if (empty()) return "not measured";
    return fmt::format("{}x on {}{}", format_rate(std::exp(log_sum_ / shapes_)), counted(shapes_, "shape"),
                       with_lowest && shapes_ > 1 ? fmt::format(", at worst {}x", format_rate(lowest_)) : "");
  }

 private:
  double log_sum_ = 0;
  double shapes_ = 0;
  double lowest_ = INFINITY;
};

}  // namespace

std::vector<std::vector<std::string>> answer_rows(const std::vector<DeviceFindings>& devices) {
  std::vector<std::vector<std::string>> rows{
      {"Shapes", "Against the best other library", "Against the defaults", "Device"}};
  for (const DeviceFindings& device : devices) {
    Mean tested;
    for (const auto& [gain, shapes] : device.portfolio_gains) tested.add(gain, static_cast<double>(shapes));
    for (const bool is_tuned : {false, true}) {
      Mean peers;
      Mean defaults;
      for (const auto& [row, found] : device.problems) {
        if (found.is_tuned != is_tuned) continue;
        peers.add(ratio_to_best_peer(found));
        if (found.untuned) defaults.add(found.untuned->ratio);
      }
      const bool is_by_tune = !is_tuned && defaults.empty() && !tested.empty();
      rows.push_back({is_tuned ? "Tuned" : "Not tuned", peers.text(), is_by_tune ? tested.text(false) : defaults.text(),
                      device.label});
    }
  }
  return rows;
}

}  // namespace tilefit::report
