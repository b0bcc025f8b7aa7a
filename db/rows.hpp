// How records become a statement's parameters, and come back from its columns.
#pragma once

#include "db/connection.hpp"
#include "db/records.hpp"

namespace tilefit::db {

// In the order in which the functions below take them. A device's name is no part of its key, and is bound apart.
constexpr std::string_view device_key = "vendor, model, architecture, compute_units, backend, driver, compiler";
constexpr std::string_view problem_key = "op, type, math, m, n, k, batch, attributes";
constexpr std::string_view choice_columns = "kernel, config, children, source_hash";
constexpr std::string_view timing_columns =
    "seconds, spread, default_seconds, library, library_seconds, library_spread";

// Each has as many parameters as the `bind_row` for its row gives values.
constexpr std::string_view select_device =
    "SELECT id FROM devices WHERE (vendor, model, architecture, compute_units, backend, driver, compiler) = "
    "(?, ?, ?, ?, ?, ?, ?)";
constexpr std::string_view select_problem =
    "SELECT id FROM problems WHERE (op, type, math, m, n, k, batch, attributes) = (?, ?, ?, ?, ?, ?, ?, ?)";

inline void bind_row(Statement& statement, const DeviceRow& d) {
  statement.bind(d.vendor, d.model, d.architecture, d.compute_units, d.backend, d.driver, d.compiler);
}

inline void bind_row(Statement& statement, const ProblemRow& p) {
  statement.bind(p.op, p.type, p.math, p.m, p.n, p.k, p.batch, p.attributes);
}

inline void bind_row(Statement& statement, const ChoiceRow& c) {
  statement.bind(c.kernel, c.config, c.children, c.source_hash);
}

// Its choice and its timing.
inline void bind_row(Statement& statement, const WinnerRow& w) {
  bind_row(statement, w.choice);
  statement.bind(w.seconds, w.spread, w.default_seconds);
  w.library ? statement.bind(w.library.name, w.library.seconds, w.library.spread)
            : statement.bind(nullptr, nullptr, nullptr);
}

template <class Value>
void bind_row(Statement& statement, const Value& value) {
  statement.bind(value);
}

// Readies a statement to run again.
template <class... Values>
Statement& with(Statement& statement, const Values&... values) {
  statement.reset();
  (bind_row(statement, values), ...);
  return statement;
}

template <class... Values>
Statement query(Connection& connection, std::string_view sql, const Values&... values) {
  Statement statement = connection.prepare(std::string(sql));
  with(statement, values...);
  return statement;
}

// With its name.
inline void read_row(Statement& row, DeviceRow& d) {
  row.read(d.vendor, d.model, d.architecture, d.compute_units, d.backend, d.driver, d.compiler, d.name);
}

inline void read_row(Statement& row, ProblemRow& p) {
  row.read(p.op, p.type, p.math, p.m, p.n, p.k, p.batch, p.attributes);
}
inline void read_row(Statement& row, ChoiceRow& c) { row.read(c.kernel, c.config, c.children, c.source_hash); }

// Its choice and its timing. A library's columns may be null.
inline void read_row(Statement& row, WinnerRow& w) {
  read_row(row, w.choice);
  row.read(w.seconds, w.spread, w.default_seconds, w.library.name, w.library.seconds, w.library.spread);
}

// A reader leaves an older file as it is.
constexpr std::string_view timing_columns_in(std::int64_t version) {
  return version >= 2 ? timing_columns : "seconds, spread, default_seconds, NULL, NULL, NULL";
}

// Both add the row if it is missing.
Id id_of(Connection& connection, const DeviceRow& device);
Id id_of(Connection& connection, const ProblemRow& problem);

}  // namespace tilefit::db
