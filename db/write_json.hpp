// The JSON form of a database's winners, portfolios and trials.
#pragma once

#include <ostream>

#include "db/connection.hpp"

namespace tilefit::db {

// For a database that `merge` has made, whose choices are known to be JSON. Each record is one line, and the order
// follows from the content alone.
void write_json(Connection& connection, std::ostream& out);

}  // namespace tilefit::db
