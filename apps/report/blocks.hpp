// The parts that a report's sections are made of.
#pragma once

#include <vector>

#include "apps/report/markup.hpp"

namespace tilefit::report {

// Content with a word on how to read it; without content, on how to get some.
inline Markup topic(const char* heading, const char* explanation, const Markup& content, const char* advice) {
  if (content.empty()) return Markup("<h3>{}</h3>\n<p>{}</p>\n", heading, advice);
  return Markup("<h3>{}</h3>\n<p>{}</p>\n<div class=\"charts\">\n{}</div>\n", heading, explanation, content);
}

// The first row holds the headings. Empty without another.
inline Markup table_of(const std::vector<std::vector<std::string>>& rows) {
  Markup lines;
  for (size_t i = 0; i < rows.size(); ++i) {
    Markup cells;
    for (const std::string& cell : rows[i]) cells += Markup(i == 0 ? "<th>{}</th>" : "<td>{}</td>", cell);
    lines += Markup("<tr>{}</tr>\n", cells);
  }
  return rows.size() > 1 ? Markup("<table>\n{}</table>\n", lines) : Markup();
}

}  // namespace tilefit::report
