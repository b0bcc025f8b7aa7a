# Run as a script: writes INPUT into the header OUTPUT, as the string_view tilefit::embedded::NAME.
file(READ "${INPUT}" text)
string(LENGTH "${text}" bytes)  # Compilers count a literal's length only up to a limit.
file(WRITE "${OUTPUT}" "#pragma once
#include <string_view>
namespace tilefit::embedded {
inline constexpr std::string_view ${NAME}{R\"tilefit(${text})tilefit\", ${bytes}};
}
")
