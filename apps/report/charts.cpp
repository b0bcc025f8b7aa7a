#include "apps/report/charts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "apps/output/text_output.hpp"
#include "embedded/apps/report/chart.css.hpp"

namespace tilefit::report {
namespace {

constexpr int colours = 6;
constexpr int small_width = 520;
constexpr double letter_width = 7;

// Maps a range of values, with some room around it, to pixels.
class Scale {
 public:
  Scale(const std::vector<double>& values, bool is_logarithmic, double from, double to)
      : is_logarithmic_(is_logarithmic),
        from_(from),
        to_(to),
        least_(is_logarithmic ? std::ranges::min(values) : 0),
        most_(std::ranges::max(values)) {
    const double room = is_logarithmic ? std::max(1.05, std::pow(most_ / least_, 0.05)) : 1.05;
    least_ /= room;
    most_ = most_ > 0 ? most_ * room : 1;
  }

  double least() const { return least_; }
  double most() const { return most_; }

  double operator()(double value) const {
    return std::lerp(from_, to_, is_logarithmic_ ? std::log(value / least_) / std::log(most_ / least_) : value / most_);
  }

  // Round values, at most a dozen.
  std::vector<double> ticks() const {
    std::vector<double> ticks;
    const double decades = is_logarithmic_ ? std::log10(most_ / least_) : 0;
    if (decades < 0.7) {
      const double unit = std::pow(10, std::floor(std::log10((most_ - least_) / 3)));
      const double units = (most_ - least_) / unit;
      const double step = unit * (units < 7 ? 1 : units < 14 ? 2 : 5);
      for (int i = 0; i < 12; ++i) ticks.push_back((std::ceil(least_ / step) + i) * step);
    } else {
      for (int i = 0; i < 12; ++i) {
        const double power = std::pow(10, std::floor(std::log10(least_)) + i * std::ceil(decades / 8));
        for (const int factor : decades < 3 ? std::vector{1, 2, 5} : std::vector{1}) ticks.push_back(factor * power);
      }
    }
    std::erase_if(ticks, [&](double tick) { return tick < least_ || tick > most_; });
    return ticks;
  }

 private:
  bool is_logarithmic_;
  double from_;
  double to_;
  double least_;
  double most_;
};

std::string tick_text(double value) {
  if (value >= 1e6) return fmt::format("{:g}M", value / 1e6);
  return value >= 1e4 ? fmt::format("{:g}k", value / 1e3) : fmt::format("{:g}", value);
}

// Text that is too long for its place loses its end.
Markup label(double x, double y, const char* style, const std::string& text, size_t room = 100) {
  return Markup(R"(<text x="{}" y="{}" class="{}">{}</text>)", x, y, style,
                text.size() <= room ? text : text.substr(0, room - 3) + "...");
}

Markup rule(double x1, double y1, double x2, double y2, const char* style) {
  return Markup(R"(<path d="M{} {}L{} {}" class="{}"/>)", x1, y1, x2, y2, style);
}

// Neighbouring colours also differ in shape.
Markup mark(double x, double y, int colour, const std::string& note) {
  const char* shape = std::array{"m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0", "m-3-3h6v6h-6z", "m0-4 4 7h-8z"}.at(
      (colour + colour / 3) % 3);
  return Markup("<path d=\"M{} {}{}\" class=\"mark c{}\"><title>{}</title></path>\n", x, y, shape, colour % colours,
                note);
}

Markup frame(int width, double height, const std::string& title, const Markup& content) {
  return Markup(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img")"
                " aria-label=\"{2}\">\n{3}</svg>\n",
                width, height, title, content);
}

// Gives the height at which it ends.
double add_legend(Markup& svg, const std::vector<Series>& all, double y) {
  double x = 56;
  for (const Series& series : all) {
    const double width = 28 + letter_width * static_cast<double>(std::min<size_t>(series.name.size(), 60));
    if (x + width > small_width && x > 56) {
      x = 56;
      y += 17;
    }
    svg += mark(x, y - 4, series.colour, series.name);
    svg += label(x + 9, y, "", series.name, 60);
    x += width;
  }
  return y + 8;
}

// Levels that are close share a label.
void add_roofs(Markup& svg, std::vector<Roof> roofs, const Scale& x, const Scale& y) {
  std::ranges::sort(roofs, std::greater{}, &Roof::level);
  std::map<double, std::string> labels;
  for (const Roof& roof : roofs) {
    const double start = std::max(x.least(), y.least() / roof.slope);
    const double knee = std::clamp(roof.level / roof.slope, std::min(start, x.most()), x.most());
    svg += Markup(R"(<path d="M{} {}L{} {}H{}" class="guide"/>)", x(start), y(std::min(roof.level, roof.slope * start)),
                  x(knee), y(roof.level), x(x.most()));
    const bool is_close = !labels.empty() && y(roof.level) - labels.rbegin()->first < 13;
    is_close ? labels.rbegin()->second += ", " + roof.name : labels[y(roof.level)] = roof.name;
  }
  for (const auto& [height, text] : labels) svg += label(x(x.most()) + 5, height + 4, "faint", text, 24);
}

void add_strip(Markup& svg, const Strip& strip, const Scale& x, double y) {
  svg += label(20, y + 4, "", strip.name, 38);
  if (strip.ratios.empty()) return;
  double sum = 0;
  for (size_t i = 0; i < strip.ratios.size(); ++i) {
    const Point& ratio = strip.ratios[i];
    sum += std::log(ratio.x);
    svg += mark(x(ratio.x), y + static_cast<double>((i * 2 + 2) % 5) * 2 - 4, ratio.x < 1 ? 2 : 0,
                fmt::format("{}: {}", ratio.note, format_rate(ratio.x)));
  }
  const double mean = std::exp(sum / static_cast<double>(strip.ratios.size()));
  svg += rule(x(mean), y - 9, x(mean), y + 9, "mean");
  svg += label(x(x.most()) + 50, y + 4, "end heading", format_rate(mean));
  svg += label(x(x.most()) + 105, y + 4, "end", format_rate(std::ranges::min(strip.ratios, {}, &Point::x).x));
  svg += label(x(x.most()) + 150, y + 4, "end faint", std::to_string(strip.ratios.size()));
}

}  // namespace

Markup chart_style() { return Markup::style(embedded::apps_report_chart); }

Markup plot_chart(const Plot& plot) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Series& series : plot.series) {
    for (const std::vector<Point>* points : {&series.dots, &series.line}) {
      std::ranges::transform(*points, std::back_inserter(xs), &Point::x);
      std::ranges::transform(*points, std::back_inserter(ys), &Point::y);
    }
  }
  if (xs.empty()) return {};
  for (const Roof& roof : plot.roofs) {
    xs.insert(xs.end(), {roof.level / roof.slope / 2, roof.level / roof.slope * 2});
    ys.insert(ys.end(), {roof.level / 2, roof.level});
  }
  const bool has_roofs = !plot.roofs.empty();
  const int width = has_roofs ? 880 : small_width;
  const double right = width - (has_roofs ? 170 : 12);
  const double bottom = has_roofs ? 340 : 240;
  const Scale x(xs, plot.x.is_logarithmic, 50, right);
  const Scale y(ys, plot.y.is_logarithmic, bottom, 44);

  Markup svg = label(0, 14, "heading", plot.title, 64);
  svg += label(0, 33, "faint", plot.y.name);
  for (const double tick : x.ticks()) {
    svg += rule(x(tick), 44, x(tick), bottom, "grid");
    svg += label(x(tick), bottom + 15, "faint middle", tick_text(tick));
  }
  for (const double tick : y.ticks()) {
    svg += rule(50, y(tick), right, y(tick), "grid");
    svg += label(44, y(tick) + 4, "faint end", tick_text(tick));
  }
  svg += label((50 + right) / 2, bottom + 32, "faint middle", plot.x.name);
  add_roofs(svg, plot.roofs, x, y);
  // The first series lies on top.
  std::for_each(plot.series.rbegin(), plot.series.rend(), [&](const Series& series) {
    Markup corners;
    for (const Point& point : series.line) corners += Markup("{},{} ", x(point.x), y(point.y));
    svg += Markup(R"(<polyline points="{}" class="line c{}"/>)", corners, series.colour % colours);
    for (const Point& point : series.dots) svg += mark(x(point.x), y(point.y), series.colour, point.note);
  });
  const double height = add_legend(svg, plot.series, bottom + 52);
  return frame(width, height, plot.title, svg);
}

Markup strip_chart(const std::string& axis, const std::vector<Strip>& strips, bool is_alone) {
  if (strips.empty()) return {};
  std::vector<double> values{0.8, 1.25};
  for (const Strip& strip : strips) std::ranges::transform(strip.ratios, std::back_inserter(values), &Point::x);
  constexpr double left = 280;
  constexpr double right = 720;
  const Scale x(values, true, left, right);

  Markup svg = is_alone ? chart_style() : Markup();
  svg += label((left + right) / 2, 18, "faint middle", axis);
  for (const auto& [offset, heading] : {std::pair(50, "mean"), {105, "lowest"}, {150, "rows"}})
    svg += label(right + offset, 38, "faint end", heading);
  for (const double tick : x.ticks()) svg += label(x(tick), 38, "faint middle", tick_text(tick));
  double y = 34;
  for (size_t i = 0; i < strips.size(); ++i) {
    if (i == 0 || strips[i].group != strips[i - 1].group) svg += label(8, (y += 26) + 2, "heading", strips[i].group);
    y += 22;
    for (const double tick : x.ticks()) svg += rule(x(tick), y - 11, x(tick), y + 11, "grid");
    svg += rule(x(1), y - 11, x(1), y + 11, "guide");
    add_strip(svg, strips[i], x, y);
  }
  return frame(880, y + 20, axis, svg);
}

Markup bar_chart(const std::string& title, const std::vector<Bar>& bars, double longest) {
  if (bars.empty()) return {};
  Markup svg = label(0, 14, "heading", title, 64);
  double y = 14;
  for (const Bar& bar : bars) {
    const double length = std::max(1.0, 300 * bar.value / longest);
    svg += label(150, y += 20, "end", bar.name, 22);
    svg += Markup(R"(<rect x="158" y="{}" width="{}" height="13" class="mark c0"><title>{}: {}</title></rect>)", y - 11,
                  length, bar.name, bar.text);
    svg += label(164 + length, y, "faint", bar.text);
  }
  return frame(small_width, y + 8, title, svg);
}

}  // namespace tilefit::report
