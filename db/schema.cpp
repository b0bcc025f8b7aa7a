#include "db/schema.hpp"

#include <fmt/format.h>

#include <array>

#include "embedded/db/schema.sql.hpp"
#include "embedded/db/schema_2.sql.hpp"
#include "embedded/db/schema_3.sql.hpp"
#include "embedded/db/schema_4.sql.hpp"
#include "embedded/db/schema_5.sql.hpp"

namespace tilefit::db {
namespace {

constexpr std::int64_t application_id = 0x54464954;  // "TFIT"

// Step i takes a file from version i to version i + 1.
constexpr std::array steps{embedded::db_schema, embedded::db_schema_2, embedded::db_schema_3, embedded::db_schema_4,
                           embedded::db_schema_5};

// Views, triggers and virtual tables are off, but a generated column would still run its expression.
void refuse_generated_columns(Connection& connection) {
  for (const char* table : {"devices", "ceilings", "problems", "runs", "trials", "winners", "candidates", "quarantine",
                            "benchmarks", "portfolios", "members"}) {
    for (Statement columns = connection.prepare(fmt::format("PRAGMA main.table_xinfo({})", table)); columns.step();) {
      std::string unused;
      std::int64_t hidden = 0;
      columns.read(unused, unused, unused, unused, unused, unused, hidden);
      if (hidden != 0) throw Error(fmt::format("its table {} has a generated column", table));
    }
  }
}

// 0 for an empty file.
std::int64_t version_of(Connection& connection) {
  const std::int64_t id = connection.prepare("PRAGMA application_id").integer();
  if (id == 0 && connection.prepare("SELECT count(*) FROM sqlite_master").integer() == 0) return 0;
  const std::int64_t version = connection.prepare("PRAGMA user_version").integer();
  if (id != application_id || version < 1) throw Error("it is an SQLite file, but not a tilefit database");
  if (version > std::ssize(steps)) {
    throw Error(fmt::format("it has format version {}, from a newer release; this one reads up to version {}", version,
                            steps.size()));
  }
  refuse_generated_columns(connection);
  return version;
}

}  // namespace

std::int64_t readable_version(Connection& connection) {
  const std::int64_t version = version_of(connection);
  if (version == 0) throw Error("it is empty");
  return version;
}

void make_schema_current(Connection& connection) {
  for (std::int64_t version = version_of(connection); version < std::ssize(steps); ++version) {
    connection.execute(std::string(steps.at(version)).c_str());
  }
  // Written even where they are right already: that needs a journal, so it shows whether the folder is writable.
  connection.execute(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, steps.size()).c_str());
}

}  // namespace tilefit::db
