// The rows that the commands print with --json.
#pragma once

#include <nlohmann/json.hpp>

#include "db/records.hpp"
#include "kernels/core/choice.hpp"

namespace tilefit {

using Json = nlohmann::ordered_json;

// Empty if the text is no JSON object.
Json object_in(const std::string& text);

// What is known of a device without a database.
Json device_row(const DeviceInfo& device);

// A row with the problem's keys; those that do not apply are null.
Json problem_row(const std::string& device, const std::string& device_name, const Problem& problem);

// The same for a family of problems, which has no sizes.
Json family_row(const std::string& device, const std::string& device_name, const Problem& family);

void add_choice(Json& row, const ChoiceText& choice, std::string_view origin);
void add_time(Json& row, const Problem& problem, double seconds, double spread);
// Beside our own kernel and time: the library that beat them, or null.
void add_library(Json& row, const db::LibraryRow& library);

double gflops_of(const Problem& problem, double seconds);

// "tile_m=128 tile_n=64" from a row's config.
std::string config_words(const Json& config);

void print_json(const Json& json);

}  // namespace tilefit
