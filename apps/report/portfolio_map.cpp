#include "apps/report/portfolio_map.hpp"

#include <algorithm>

#include "apps/report/blocks.hpp"
#include "kernels/core/layout.hpp"

namespace tilefit::report {
namespace {

constexpr std::array<Size, 9> sizes{8, 32, 64, 128, 256, 512, 1024, 2048, 8192};
constexpr std::array<Size, 5> batches{1, 16, 256, 4096, 65536};
constexpr std::array<Size, 2> depths{128, 4096};

// Members are numbered as they first appear.
class Map {
 public:
  Map(const Portfolio& portfolio, const DeviceInfo& device) : portfolio_(portfolio), device_(device) {}

  // Across it goes n, and down it m, or the batch where there is no m.
  Markup grid(Size k) {
    const bool has_m = portfolio_.family.op->has_m;
    Markup lines("<tr><th>{} \\ n</th>", has_m ? "m" : "batch");
    for (const Size n : sizes) lines += Markup("<th>{}</th>", n);
    for (const Size down : has_m ? std::span<const Size>(sizes) : batches) {
      lines += Markup("</tr>\n<tr><th>{}</th>", down);
      for (const Size n : sizes) {
        Problem problem = portfolio_.family;
        problem.n = n;
        problem.k = k;
        problem.batch = 1;
        (has_m ? problem.m : problem.batch) = down;
        lines += cell(problem);
      }
    }
    return Markup("<table class=\"map\">{}\n{}</tr></table>\n",
                  k > 0 ? Markup("<caption>k = {}</caption>", k) : Markup(), lines);
  }

  Markup legend() const {
    std::vector<std::vector<std::string>> rows{{"", "Kernel", "Parameters"}};
    for (const size_t member : shown_) {
      const Choice& choice = portfolio_.members[member].choice;
      rows.push_back({std::to_string(rows.size()), std::string(choice.variant->name()), describe_config(choice)});
    }
    return table_of(rows);
  }

 private:
  Markup cell(const Problem& problem) {
    if (operand_bytes(problem) > static_cast<double>(device_.memory_bytes)) return Markup("<td></td>");
    const std::vector<Prediction> ranking = portfolio_.rank({problem, device_});
    if (ranking.empty()) return Markup("<td title=\"No member is made for this shape\">-</td>");
    const size_t place = std::ranges::find(shown_, ranking.front().member) - shown_.begin();
    if (place == shown_.size()) shown_.push_back(ranking.front().member);
    return Markup("<td class=\"m{}\">{}</td>", place % 12, place + 1);
  }

  const Portfolio& portfolio_;
  const DeviceInfo& device_;
  std::vector<size_t> shown_;
};

}  // namespace

Markup portfolio_maps(const std::vector<Portfolio>& portfolios, const std::optional<DeviceInfo>& device) {
  Markup maps;
  if (!device) return maps;
  for (const Portfolio& portfolio : portfolios) {
    Map map(portfolio, *device);
    Markup grids;
    if (!portfolio.family.op->has_k) grids = map.grid(0);
    for (const Size k : std::span(depths).first(portfolio.family.op->has_k ? depths.size() : 0)) grids += map.grid(k);
    maps += Markup("<details class=\"family\"{}><summary>{}</summary>\n<div class=\"charts\">{}</div>{}</details>\n",
                   maps.empty() ? " open" : "", describe_family(portfolio.family), grids, map.legend());
  }
  return maps;
}

}  // namespace tilefit::report
