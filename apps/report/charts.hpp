// Three kinds of chart, as SVG. A point or a bar says what it is when the pointer rests on it.
#pragma once

#include <vector>

#include "apps/report/markup.hpp"

namespace tilefit::report {

// Its values are finite, and positive on a logarithmic axis.
struct Point {
  double x = 0;
  double y = 0;
  std::string note;
};

struct Series {
  std::string name;
  int colour = 0;
  std::vector<Point> dots;
  std::vector<Point> line;
};

// A level that the plot's points are held against. Towards the left it falls as y = slope x.
struct Roof {
  std::string name;
  double level;
  double slope;
};

struct Axis {
  std::string name;
  bool is_logarithmic = true;
};

struct Plot {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
  std::vector<Roof> roofs;
};

// Ratios side by side, as the x of its points.
struct Strip {
  std::string group;  // A heading for the strips that follow each other with it.
  std::string name;
  std::vector<Point> ratios;
};

struct Bar {
  std::string name;
  double value;
  std::string text;
};

// Each is empty without data.
Markup plot_chart(const Plot& plot);
// With `is_alone`, it carries its style and is a file's whole content.
Markup strip_chart(const std::string& axis, const std::vector<Strip>& strips, bool is_alone = false);
Markup bar_chart(const std::string& title, const std::vector<Bar>& bars, double longest);

// What the charts of a page need, once.
Markup chart_style();

}  // namespace tilefit::report
