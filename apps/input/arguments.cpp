#include "apps/input/arguments.hpp"

#include <boost/program_options.hpp>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tilefit {
namespace {

namespace po = boost::program_options;

po::options_description describe_options(const Command& command) {
  po::options_description description("Options", 100);
  for (const OptionSpec& option : command.options) {
    if (option.value.empty()) {
      description.add_options()(option.name.c_str(), option.help.c_str());
    } else {
      description.add_options()(option.name.c_str(), po::value<std::string>()->value_name(option.value),
                                option.help.c_str());
    }
  }
  description.add_options()("help,h", "Show this help");
  return description;
}

}  // namespace

Arguments::Arguments(const Command& command, const std::vector<std::string>& words) : words_(words) {
  const po::options_description description = describe_options(command);
  std::vector<po::option> options;
  try {
    // An abbreviation that works today would break when an option is added.
    constexpr int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    options = po::command_line_parser(words).options(description).style(style).run().options;
  } catch (const po::error& error) {
    fail(Fault::invalid_argument, "{}", printable(error.what()));
  }
  for (const po::option& option : options) {
    const std::string value = option.value.empty() ? "" : option.value.front();
    const bool is_operand = option.string_key.empty();
    const std::string& name = is_operand ? command.operand : option.string_key;
    require(!is_operand || name.ends_with("...") || (!name.empty() && !has(name)), "unexpected argument '{}'",
            printable(value));
    const auto spec = std::ranges::find(command.options, name, &OptionSpec::name);
    if (spec != command.options.end() && !spec->value.empty()) {
      require(!value.empty() && !value.starts_with("--"), "--{} needs a value: {}", name, spec->value);
      require(spec->repeatable || !has(name), "--{} is given twice", name);
    }
    values_[name].push_back(value);
  }
  require(command.operand.empty() || has(command.operand) || has("help"), "{} is missing", command.operand);
}

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? values_.at(name) : std::vector<std::string>();
}

std::optional<std::string> Arguments::text(const std::string& name) const {
  return has(name) ? std::optional(values_.at(name).front()) : std::nullopt;
}

std::vector<std::string> Arguments::list(const std::string& name) const {
  std::vector<std::string> items;
  for (const std::string& value : all(name)) {
    for (const std::string_view item : split(value, ',')) items.emplace_back(trim(item));
  }
  return items;
}

Size Arguments::integer(const std::string& name, Size fallback, Size least, Size most) const {
  const std::optional<std::string> given = text(name);
  if (!given) return fallback;
  const Size value = parse_integer(*given).value_or(least - 1);
  require(value >= least && value <= most, "--{} is '{}'; give a whole number from {} to {}", name, printable(*given),
          least, most);
  return value;
}

std::optional<double> Arguments::duration(const std::string& name) const {
  const std::optional<std::string> given = text(name);
  if (!given) return std::nullopt;
  const std::string lower = lower_case(*given);
  const std::map<std::string, double> units{{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
  const size_t end = std::min(lower.find_first_not_of("0123456789."), lower.size());
  const auto unit = units.find(std::string(trim(lower.substr(end))));
  const double seconds = unit != units.end() ? parse_real(lower.substr(0, end)).value_or(0) * unit->second : 0;
  require(seconds > 0 && seconds < 1e9, "--{} is '{}'; give a positive time such as 90s, 5m or 1h", name,
          printable(*given));
  return seconds;
}

std::string help_for(const Command& command) {
  std::ostringstream options;
  options << describe_options(command);
  return fmt::format("Usage: tilefit {}{} [options]\n\n{}\n\n{}\nExample:\n  {}\n", command.name,
                     command.operand.empty() ? "" : " " + command.operand, command.summary, options.str(),
                     command.example);
}

}  // namespace tilefit
