// What `import` and `export` have in common.
#pragma once

#include "apps/output/json_output.hpp"
#include "db/merge.hpp"

namespace tilefit {

// Holds a winner against its variant's space. Whether its rules accept it is up to each device that tries it.
db::Appraisal appraise(const db::WinnerRow& winner);

// As lines such as "3 winners kept: the database has them already", or as JSON. `added` is the lines' word
// for that fate.
void print_tally(const db::Tally& tally, bool as_json, std::string_view added = "added");

}  // namespace tilefit
