#include "apps/input/plain_text.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace tilefit {
namespace {

std::string from_utf16(std::string bytes, const std::string& name) {
  std::string text(bytes.size() / 2 * 3, '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t left = bytes.size();
  size_t room = text.size();
  iconv_t decoder = ::iconv_open("UTF-8", "UTF-16");
  ::iconv(decoder, &from, &left, &to, &room);
  ::iconv_close(decoder);
  require(left == 0, "{} is not valid UTF-16 from byte {} on; save it as CSV again", name, bytes.size() - left);
  return text.substr(0, text.size() - room);
}

}  // namespace

std::string plain_text(std::string_view bytes, const std::string& name) {
  const bool is_utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  const std::string decoded = is_utf16 ? from_utf16(std::string(bytes), name) : std::string(bytes);
  require(decoded.find('\0') == std::string::npos, "{} is not a text file; save it as CSV", name);
  constexpr auto replacements = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"\r\r\n", "\n"}, {"\r\n", "\n"}, {"\r", "\n"}, {"\xef\xbb\xbf", ""}, {"\xc2\xa0", " "}, {"\x1a", ""}});
  std::string text;
  for (std::string_view rest = decoded; !rest.empty();) {
    const auto* found =
        std::ranges::find_if(replacements, [&](const auto& pair) { return rest.starts_with(pair.first); });
    text += found != replacements.end() ? found->second : rest.substr(0, 1);
    rest.remove_prefix(found != replacements.end() ? found->first.size() : 1);
  }
  return text;
}

}  // namespace tilefit
