#include "db/rows.hpp"

#include <fmt/core.h>

namespace tilefit::db {

Id id_of(Connection& connection, const DeviceRow& device) {
  query(connection, fmt::format("INSERT OR IGNORE INTO devices ({}, name) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", device_key),
        device, device.name)
      .step();
  return query(connection, fmt::format("SELECT id FROM devices WHERE ({}) = (?, ?, ?, ?, ?, ?, ?)", device_key), device)
      .integer();
}

Id id_of(Connection& connection, const ProblemRow& problem) {
  query(connection, fmt::format("INSERT OR IGNORE INTO problems ({}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", problem_key),
        problem)
      .step();
  return query(connection, fmt::format("SELECT id FROM problems WHERE ({}) = (?, ?, ?, ?, ?, ?, ?, ?)", problem_key),
               problem)
      .integer();
}

}  // namespace tilefit::db
