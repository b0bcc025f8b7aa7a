// Text handling that does not depend on the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tilefit {

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
bool contains(std::string_view text, std::string_view part);

// "a, b or c", with that conjunction.
std::string listed(std::span<const std::string_view> words, std::string_view conjunction);

// Where the text stands among the names, in any letter case. An empty name cannot be chosen. Throws
// Fault::invalid_argument, with what they are names of and with all of them.
size_t index_of_name(std::span<const std::string_view> names, std::string_view meaning, std::string_view text);

// The whole text as a number, or nothing.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);

// The text with control characters written as \xNN, safe to send to a terminal.
std::string printable(std::string_view text);

// A 128-bit content hash, as 32 hexadecimal digits.
std::string hash_of(std::string_view bytes);

}  // namespace tilefit
