#include "dispatch/catalog.hpp"

#include "db/store.hpp"
#include "device/error.hpp"
#include "device/text.hpp"
#include "dispatch/stored.hpp"

namespace tilefit {
namespace {

std::string add_winners(Catalog& catalog, const Path& path, int precedence) {
  std::vector<db::WinnerRow> rows;
  try {
    rows = db::Store::open_for_reading(path).winners();
  } catch (const db::Error& error) {
    std::error_code ignored;
    catalog.damaged = catalog.damaged || std::filesystem::exists(path, ignored);
    return error.what();
  }
  size_t unknown = 0;
  for (db::WinnerRow& row : rows) {
    try {
      const Problem problem = problem_of(row.problem);
      catalog.winners.push_back({problem, std::move(row), precedence});
    } catch (const Error&) {
      ++unknown;
    }
  }
  const size_t known = rows.size() - unknown;
  return fmt::format("{} winner{}", known, known == 1 ? "" : "s") +
         (unknown > 0 ? fmt::format(", and {} for problems that this release does not know", unknown) : "");
}

}  // namespace

std::string_view name_of(Origin origin) {
  return std::array{"tuned", "imported", "builtin", "default"}.at(static_cast<size_t>(origin));
}

Catalog load_catalog(const std::vector<Path>& databases) {
  Catalog catalog;
  int precedence = 0;
  for (const Path& path : databases) {
    if (path.empty()) continue;
    const std::string outcome = add_winners(catalog, path, precedence++);
    catalog.status += printable(fmt::format("{}{}: {}", catalog.status.empty() ? "" : "; ", path.string(), outcome));
  }
  if (catalog.status.empty()) catalog.status = "no database is set";
  return catalog;
}

}  // namespace tilefit
