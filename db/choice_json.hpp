// The objects of a choice from an untrusted file.
#pragma once

#include <nlohmann/json.hpp>

#include "db/records.hpp"

namespace tilefit::db {

// A record that is passed over, while the rest of its file is read. The text holds nothing from the file.
class BadRecord : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Letters, digits and underscores, and not many.
bool is_name(std::string_view text);

// Both set `config` and `children` to compact text with sorted keys, or throw BadRecord.
void set_objects(ChoiceRow& choice, const nlohmann::json& config, const nlohmann::json& children);
void rewrite_objects(ChoiceRow& choice);

}  // namespace tilefit::db
