#include "db/choice_json.hpp"

#include <algorithm>

namespace tilefit::db {
namespace {

using Json = nlohmann::json;

constexpr size_t longest_text = 8192;

void check(const Json& config, const Json& children) {
  if (!config.is_object() || !children.is_object()) throw BadRecord("its config is not an object");
  for (auto parameter = config.begin(); parameter != config.end(); ++parameter) {
    if (!is_name(parameter.key()) || !parameter->is_number_integer())
      throw BadRecord("a parameter is not a named integer");
  }
  for (auto child = children.begin(); child != children.end(); ++child) {
    const bool is_choice = is_name(child.key()) && child->size() == 3 && child->contains("config") &&
                           child->contains("children") && child->contains("kernel");
    if (!is_choice || !child->at("kernel").is_string() || !is_name(child->at("kernel").get<std::string>())) {
      throw BadRecord("one of its products is not a kernel with a config");
    }
    check(child->at("config"), child->at("children"));
  }
}

}  // namespace

bool is_name(std::string_view text) {
  return !text.empty() && text.size() <= 64 && std::ranges::all_of(text, [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
  });
}

void set_objects(ChoiceRow& choice, const Json& config, const Json& children) {
  check(config, children);
  choice.config = config.dump();
  choice.children = children.dump();
  if (choice.config.size() + choice.children.size() > longest_text) throw BadRecord("its config is too long");
}

// The bound on the length bounds the nesting too.
void rewrite_objects(ChoiceRow& choice) {
  if (choice.config.size() + choice.children.size() > longest_text) throw BadRecord("its config is too long");
  set_objects(choice, Json::parse(choice.config, nullptr, false), Json::parse(choice.children, nullptr, false));
}

}  // namespace tilefit::db
