#include "apps/output/portfolio_output.hpp"

#include "apps/output/text_output.hpp"
#include "kernels/core/portfolio.hpp"

namespace tilefit {
namespace {

bool is_used(const PortfolioResult& result) { return result.members > 0 && (result.gain > 1 || !result.is_new); }

std::string fate_of(const PortfolioResult& result) {
  if (result.members == 0) return result.failure.empty() ? "(no time left)" : "(failed)";
  if (!result.is_new) return "the earlier one stays";
  return is_used(result) ? "stored" : "not used: the defaults are as fast";
}

}  // namespace

Json json_of(const PortfolioResult& result) {
  const auto if_made = [&](auto value) { return result.members > 0 ? Json(value) : Json(); };
  Json row = family_row(result.device.id, result.device.name, result.family);
  row.update({{"trials", result.trials},
              {"members", if_made(result.members)},
              {"gain", if_made(result.gain)},
              {"lowest_gain", if_made(result.lowest_gain)},
              {"test_shapes", if_made(result.test_shapes)},
              {"new", result.is_new},
              {"used", is_used(result)},
              {"prepared", result.is_prepared},
              {"failure", result.failure.empty() ? Json() : Json(result.failure)}});
  return row;
}

void print_table(const std::vector<PortfolioResult>& results) {
  Table table({"portfolio", ">trials", ">kernels", ">gain", ">lowest", "result"});
  for (const PortfolioResult& result : results) {
    const auto if_made = [&](const std::string& text) { return result.members > 0 ? text : "-"; };
    table.add(title_of(result.device.id, result.device.name),
              {describe_family(result.family), std::to_string(result.trials), if_made(std::to_string(result.members)),
               if_made(fmt::format("{:.2f}x", result.gain)), if_made(fmt::format("{:.2f}x", result.lowest_gain)),
               fate_of(result)});
  }
  table.print();
}

// Where a portfolio is not used, the defaults run, and nothing is gained.
void print_gains(const std::vector<PortfolioResult>& results) {
  std::map<std::string, std::pair<double, int>> by_device;
  for (const PortfolioResult& result : results) {
    if (result.members == 0) continue;
    auto& [log_sum, shapes] = by_device[result.device.id];
    log_sum += is_used(result) ? result.test_shapes * std::log(result.gain) : 0;
    shapes += result.test_shapes;
  }
  for (const auto& [device, total] : by_device) {
    print_paragraph(
        fmt::format("{}: {:.2f} times the defaults' speed, in the mean of {} random shapes that it was not trained on.",
                    device, std::exp(total.first / total.second), total.second));
  }
}

}  // namespace tilefit
