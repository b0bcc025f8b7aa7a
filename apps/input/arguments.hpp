// A command's description, and its command line once it is read.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace tilefit {

struct OptionSpec {
  std::string name;
  std::string value;  // As help shows it; empty for a switch.
  std::string help;
  bool repeatable = false;
};

class Arguments;

enum ExitStatus : int { exit_done = 0, exit_failed = 1, exit_usage = 2, exit_interrupted = 130 };

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<OptionSpec> options;
  ExitStatus (*run)(const Arguments&);
  std::string operand;  // The name of the argument that is no option, if there is one. With "...", it repeats.

  std::string first_line() const { return summary.substr(0, summary.find('\n')); }
};

// Throws Fault::invalid_argument for what the user got wrong, here and in every getter.
class Arguments {
 public:
  Arguments(const Command& command, const std::vector<std::string>& words);

  // As they were given.
  const std::vector<std::string>& words() const { return words_; }
  bool has(const std::string& name) const { return values_.contains(name); }
  std::vector<std::string> all(const std::string& name) const;
  std::optional<std::string> text(const std::string& name) const;
  // All values, each of which may be a list with commas.
  std::vector<std::string> list(const std::string& name) const;
  Size integer(const std::string& name, Size fallback, Size least, Size most) const;
  // Such as 90s, 5m or 1.5h; a bare number is seconds.
  std::optional<double> duration(const std::string& name) const;

 private:
  std::vector<std::string> words_;
  std::map<std::string, std::vector<std::string>> values_;
};

std::string help_for(const Command& command);

}  // namespace tilefit
