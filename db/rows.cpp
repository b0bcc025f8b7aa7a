#include "db/rows.hpp"

#include <fmt/format.h>

namespace tilefit::db {

Id id_of(Connection& connection, const DeviceRow& device) {
  query(connection, fmt::format("INSERT OR IGNORE INTO devices ({}, name) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", device_key),
        device, device.name)
      .step();
  return query(connection, select_device, device).integer();
}

Id id_of(Connection& connection, const ProblemRow& problem) {
  query(connection, fmt::format("INSERT OR IGNORE INTO problems ({}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", problem_key),
        problem)
      .step();
  return query(connection, select_problem, problem).integer();
}

}  // namespace tilefit::db
