// Feeds a file to the readers of what users hand in. Each tells whether it was taken, or else refused as it should be;
// any other exception passes through.
#pragma once

#include "base/files.hpp"

namespace tilefit::test {

// As a dry run, into an empty database.
bool is_imported(const Path& file);
bool is_workload(const Path& file);

}  // namespace tilefit::test
