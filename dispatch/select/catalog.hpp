// The winners and portfolios that a handle can draw on, read once.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "db/records.hpp"
#include "kernels/core/problem.hpp"

namespace tilefit {

enum class Origin { tuned, imported, builtin, fallback };

std::string_view name_of(Origin origin);
Origin origin_named(std::string_view stored);

struct Winner {
  Problem problem;
  const db::WinnerRow& row;  // The catalog keeps it.
  int precedence = 0;        // Of its database: the lower wins.

  Origin origin() const { return origin_named(row.origin); }
};

struct StoredPortfolio {
  Problem family;
  std::shared_ptr<const db::PortfolioRow> row;
  int precedence = 0;
  std::string_view unread_members;  // Of one that is built in, whose row has none.

  std::vector<db::MemberRow> members() const;
  Origin origin() const { return origin_named(row->origin); }
  bool beats_defaults() const { return row->gain > 1; }
};

struct Catalog {
  std::vector<Winner> winners;
  std::vector<StoredPortfolio> portfolios;
  std::vector<db::QuarantineRow> quarantine;
  std::vector<db::DeviceCeilings> ceilings;  // In order of precedence.
  std::string status;                        // For each database, how many winners it gave or why it gave none.
  bool damaged = false;                      // Whether a database exists and could not be read.
  std::map<Path, std::string> faults;        // Why each database that could not be read was not.
  // Rows are large, and every new handle would wait for a copy of them.
  std::vector<std::shared_ptr<const std::vector<db::WinnerRow>>> kept_rows;

  // Gives a status, such as "3 winners".
  std::string add(std::vector<db::WinnerRow> rows, std::vector<db::QuarantineRow> failed, int precedence);
  // Gives how many of them this release knows.
  size_t add_portfolios(std::vector<db::PortfolioRow> rows, int precedence);

  // Those that were measured on this hardware under this driver; empty if there are none.
  std::map<std::string, double> ceilings_of(const DeviceInfo& device) const;

  // Null unless the winner has failed a check on this hardware, through this back end.
  const db::QuarantineRow* quarantine_of(const Winner& winner, const DeviceInfo& device) const {
    return quarantine_of(winner.row.problem, winner.row.choice, device);
  }
  const db::QuarantineRow* quarantine_of(const db::ProblemRow& problem, const db::ChoiceRow& choice,
                                         const DeviceInfo& device) const;
};

// Never fails: a database that cannot be read gives no winners. Earlier paths take precedence; empty ones are skipped.
// What is built in comes last.
Catalog load_catalog(const std::vector<Path>& databases, bool with_builtin = false);

// The user's and the site's, where the environment names them.
std::vector<Path> usual_databases();

// For a warning. Unlike the user's, a site's database that is missing is a mistake.
std::string unusable_site_text(const Path& path, std::string_view fault);

// What TILEFIT_BUILTIN's value says. Throws if it is neither empty, 0 nor 1.
bool wants_builtin(const std::string& value);

// Whether they are the same, or of one architecture.
bool may_serve(const Hardware& theirs, const Hardware& ours);

}  // namespace tilefit
