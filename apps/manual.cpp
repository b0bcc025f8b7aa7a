// Writes the command's man page, from the descriptions that `--help` prints. The build runs it.
#include <fmt/format.h>
#include <tilefit/tilefit.h>

#include "apps/commands/commands.hpp"
#include "base/files.hpp"
#include "embedded/apps/manual.roff.hpp"

namespace tilefit {
namespace {

// One line of text, which roff takes literally.
std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    escaped += c == '-' ? "\\-" : c == '\\' ? "\\e" : c == '\n' ? " " : std::string(1, c);
  }
  return escaped;
}

std::string section_for(const Command& command) {
  const std::string first_line = command.first_line();
  std::string text = fmt::format(".SS tilefit {} {}\n{}.\n", command.name, command.operand, roff(first_line));
  if (first_line != command.summary) text += roff(command.summary.substr(first_line.size() + 1)) + '\n';
  for (const OptionSpec& option : command.options) {
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff("--" + option.name), roff(option.value),
                        roff(option.help));
  }
  return text + fmt::format(".TP\nExample:\n{}\n", roff(command.example));
}

}  // namespace
}  // namespace tilefit

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a failure ends the build either way.
  std::string sections;
  for (const tilefit::Command& command : tilefit::all_commands()) sections += tilefit::section_for(command);
  sections.pop_back();
  const std::string page = fmt::format(fmt::runtime(tilefit::embedded::apps_manual),
                                       fmt::arg("version", tilefit_version()), fmt::arg("commands", sections));
  return argc == 2 && tilefit::publish_file(argv[1], page) ? 0 : 1;
}
