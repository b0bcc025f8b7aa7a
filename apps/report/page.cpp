#include "apps/report/page.hpp"

#include "apps/report/answer.hpp"
#include "apps/report/blocks.hpp"
#include "apps/report/comparisons.hpp"
#include "apps/report/device_section.hpp"
#include "embedded/apps/report/page.css.hpp"

namespace tilefit::report {
namespace {

Markup refused_guests(const std::vector<DeviceFindings>& devices) {
  std::vector<std::vector<std::string>> rows{{"Problems", "Winners that did not run"}};
  for (const DeviceFindings& device : devices) {
    std::map<std::string, int> counts;
    for (const auto& [row, found] : device.problems) {
      for (const auto& [foreign, timing] : found.foreign_winners) {
        if (timing.seconds == 0)
          ++counts[fmt::format("{} on {}; {}", foreign, device.label, timing.detail.substr(0, 200))];
      }
    }
    for (const auto& [text, count] : counts) rows.push_back({std::to_string(count), text});
  }
  return table_of(rows);
}

}  // namespace

Markup headline_chart(const std::vector<DeviceFindings>& devices, bool is_alone) {
  return strip_chart("The best other library's time over ours: above 1, tilefit is faster", against_peers(devices),
                     is_alone);
}

Markup page_of(const std::vector<DeviceFindings>& devices) {
  Markup links;
  Markup sections;
  for (size_t i = 0; i < devices.size(); ++i) {
    links += Markup(R"(<li><a href="#device-{}">{}</a></li>)", i, devices[i].label);
    sections += Markup("<h2 id=\"device-{}\">{}</h2>\n{}", i, devices[i].label, device_section(devices[i]));
  }
  Markup body(
      "<h1>tilefit report</h1>\n<p>Each figure is the other's time over ours, as a geometric mean: above 1, tilefit is "
      "faster. The defaults are what runs without any tuning. tilefit bench measures what is missing.</p>\n"
      "<div class=\"answer\">{}</div>\n<ul>{}</ul>\n",
      table_of(answer_rows(devices)), links);
  body += topic("Against other libraries",
                "Each mark is a problem, timed in turns with the other libraries; triangles are losses. The bar is the "
                "geometric mean. Rest the pointer on a mark to see its problem.",
                headline_chart(devices, false), "Run tilefit bench to compare with the libraries that are installed.");
  body += topic("What tuning bought",
                "The winner, or the cost model's choice, against the default that runs without a database.",
                strip_chart("The default's time over ours", against_defaults(devices)), "Run tilefit tune.");
  Markup bias = strip_chart("Their speed over that of the device's own choice", guests_against_hosts(devices));
  bias += refused_guests(devices);
  body += topic("Tuning bias", "One device's winners, checked and timed on another.", bias,
                "Run tilefit bench --winners-of DEVICE to time another device's winners here.");
  body += topic("OpenCL against CUDA", "The same problem on the same hardware, from separate runs.",
                strip_chart("Speed through OpenCL over speed through CUDA", opencl_against_cuda(devices)),
                "No problem has been timed through both back ends on one card.");
  return Markup(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tilefit report</title>
{}
{}
</head>
<body>
{}{}</body>
</html>
)",
                Markup::style(embedded::apps_report_page), chart_style(), body, sections);
}

}  // namespace tilefit::report
