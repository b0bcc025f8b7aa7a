// The rows of a tuning database, as names and numbers. What they mean is the business of the layers above.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace tilefit::db {

using Id = std::int64_t;

struct DeviceRow {
  std::string vendor;
  std::string model;
  std::string architecture;
  std::int64_t compute_units = 0;
  std::string backend;
  std::string driver;
  std::string compiler;
  std::string name;  // For people; no part of the key.

  auto key() const { return std::tie(vendor, model, architecture, compute_units, backend, driver, compiler); }
};

struct DeviceCeilings {
  DeviceRow device;
  std::map<std::string, double> ceilings;
};

struct ProblemRow {
  std::string op;
  std::string type;
  std::string math;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t batch = 1;
  std::string attributes;

  auto operator<=>(const ProblemRow&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
};

struct ChoiceRow {
  std::string kernel;
  std::string config;
  std::string children;
  std::string source_hash;

  auto operator<=>(const ChoiceRow&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
};

struct RunRow {
  std::string version;
  std::string strategy;
  std::int64_t seed = 0;
  std::optional<double> budget_seconds;
};

struct TrialRow {
  ChoiceRow choice;
  std::string stage;  // "screen", "final", "portfolio" or "verify".
  std::string outcome;
  std::optional<double> seconds;
  std::optional<double> spread;
  std::string detail;
};

// A vendor's library that beat a winner; without a name if none did.
struct LibraryRow {
  std::string name;
  double seconds = 0;
  double spread = 0;

  explicit operator bool() const { return !name.empty(); }
};

struct WinnerRow {
  DeviceRow device;
  ProblemRow problem;
  ChoiceRow choice;
  std::string origin;  // "tuned", "imported" or "builtin".
  double seconds = 0;
  double spread = 0;
  std::optional<double> default_seconds;
  LibraryRow library;
};

struct MemberRow {
  ChoiceRow choice;
  std::string weights;

  auto operator<=>(const MemberRow&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
};

// See schema_5.sql.
struct PortfolioRow {
  DeviceRow device;
  ProblemRow family;
  std::string origin;  // "tuned", "imported" or "builtin".
  double gain = 0;
  double lowest_gain = 0;
  std::int64_t test_shapes = 0;
  std::vector<MemberRow> members;
};

// A winner, or a member of a portfolio, that failed a check on this device. Its choice has the very text of the
// winner's.
struct QuarantineRow {
  DeviceRow device;
  ProblemRow problem;
  ChoiceRow choice;
  std::string reason;
};

// One side of a comparison by `bench`; see schema_4.sql.
struct BenchmarkRow {
  ProblemRow problem;
  std::string role;
  std::string name;
  std::optional<double> seconds;
  std::optional<double> ratio;
  std::string detail;
};

}  // namespace tilefit::db
