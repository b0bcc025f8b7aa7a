#include "apps/report/markup.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace tilefit::report {

Markup Markup::style(std::string_view sheet) {
  Markup markup;
  markup.source_ = fmt::format("<style>\n{}</style>", sheet);
  return markup;
}

std::string Markup::piece(std::string_view text) {
  // An SVG file is refused whole for one byte that is not UTF-8. The JSON writer replaces those.
  using nlohmann::json;
  const std::string valid = json::parse(json(printable(text)).dump(-1, ' ', false, json::error_handler_t::replace));
  std::string escaped;
  for (const char c : valid) {
    if (contains("<>&\"'", {&c, 1})) {
      escaped += fmt::format("&#{};", int{c});
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace tilefit::report
