#include "apps/output/workload_total.hpp"

#include <algorithm>

#include "apps/output/text_output.hpp"

namespace tilefit {

void WorkloadTotal::add(double row_calls, double row_before_seconds, double row_seconds) {
  calls += row_calls;
  before_seconds += row_calls * row_before_seconds;
  seconds += row_calls * row_seconds;
}

WorkloadTotal& total_for(std::vector<WorkloadTotal>& totals, const std::string& device) {
  const auto found = std::ranges::find(totals, device, &WorkloadTotal::device);
  return found != totals.end() ? *found : totals.emplace_back(WorkloadTotal{device});
}

Json json_of(const std::vector<WorkloadTotal>& totals) {
  Json rows = Json::array();
  for (const WorkloadTotal& total : totals) {
    rows.push_back({{"device", total.device},
                    {"calls", static_cast<std::int64_t>(std::min(total.calls, 9e18))},
                    {"before_seconds", total.before_seconds},
                    {"seconds", total.seconds},
                    {"gain", total.calls > 0 ? Json(total.before_seconds / total.seconds) : Json()},
                    {"untimed_rows", total.untimed_rows}});
  }
  return rows;
}

void print_totals(const std::vector<WorkloadTotal>& totals, std::string_view before) {
  for (const WorkloadTotal& total : totals) {
    if (total.calls == 0) continue;
    const double gain = total.before_seconds / total.seconds;
    const std::string change =
        std::abs(gain - 1) < 0.005
            ? fmt::format("the same as {}", before)
            : fmt::format("against {} {}: {:.2f} times as fast", format_seconds(total.before_seconds), before, gain);
    const std::string left_out = total.untimed_rows == 0 ? ""
                                                         : fmt::format(" That leaves out {} without a timing.",
                                                                       counted(total.untimed_rows, "row"));
    print_paragraph(fmt::format("{}: {} for the workload's {}, {}.{}", total.device, format_seconds(total.seconds),
                                counted(total.calls, "call"), change, left_out));
  }
}

}  // namespace tilefit
