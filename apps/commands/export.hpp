// What `export` does, for a command that writes an export beside its own output.
#pragma once

#include "apps/input/arguments.hpp"
#include "base/files.hpp"
#include "db/merge.hpp"

namespace tilefit {

// Heeds --device, --op and --type. Throws db::Error, also if they leave nothing.
db::Tally write_export(const Path& database, const Arguments& arguments, const Path& file, bool is_json,
                       bool with_trials);

}  // namespace tilefit
