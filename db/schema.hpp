// Marks a file as a tuning database, and brings it to this release's version.
#pragma once

#include "db/connection.hpp"

namespace tilefit::db {

// Both throw, and leave the file as it is, if it is another program's or a later release's.
std::int64_t readable_version(Connection& connection);
// Within the caller's transaction. Also proves that the file can be written.
void make_schema_current(Connection& connection);

}  // namespace tilefit::db
