// The stored form of a choice.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/core/choice.hpp"

namespace tilefit {
namespace {

using Json = nlohmann::ordered_json;

// Far above any real choice. It also bounds the nesting that a hostile file can ask for.
constexpr size_t longest_text = 8192;

Json json_of(const Choice& choice) {
  Json json{{"kernel", choice.variant->name()}, {"config", Json::object()}, {"children", Json::object()}};
  const Config base = choice.variant->base_config();
  for (size_t i = 0; i < choice.config.size(); ++i) {
    const Axis& axis = choice.variant->axes()[i];
    if (!axis.is_optional || choice.config[i] != base[i]) json["config"][std::string(axis.name)] = choice.config[i];
  }
  for (const auto& [role, child] : choice.children) json["children"][role] = json_of(child);
  return json;
}

Choice choice_of(const Registry& registry, const std::string& kernel, const Json& config, const Json& children) {
  const Variant* variant = find_variant(registry, kernel);
  require(variant != nullptr, "this release has no kernel '{}'", printable(kernel));
  require(config.is_object() && children.is_object(), "the config of {} is not a JSON object", kernel);
  Choice choice{variant, variant->base_config()};
  const std::vector<Axis>& axes = variant->axes();
  for (const auto& [name, value] : config.items()) {
    const auto found = std::ranges::find(axes, name, &Axis::name);
    require(found != axes.end(), "{} has no parameter '{}'", kernel, printable(name));
    require(value.is_number_integer() && value >= -(1 << 30) && value <= 1 << 30, "{} is not a small integer", name);
    choice.config[found - axes.begin()] = value.get<int>();
  }
  for (const auto& [role, child] : children.items()) {
    choice.children[role] = choice_of(registry, child.at("kernel"), child.at("config"), child.at("children"));
  }
  return choice;
}

}  // namespace

ChoiceText text_of(const Choice& choice) {
  const Json json = json_of(choice);
  return {json["kernel"], json["config"].dump(), json["children"].dump()};
}

Choice parse_choice(const Registry& registry, const ChoiceText& text) {
  require(text.config.size() + text.children.size() <= longest_text, "a stored config is too long");
  try {
    return choice_of(registry, text.kernel, Json::parse(text.config), Json::parse(text.children));
  } catch (const Json::exception& error) {
    fail(Fault::invalid_argument, "a stored config is damaged: {}", printable(error.what()));
  }
}

}  // namespace tilefit
