#include "dispatch/select/catalog.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "db/builtin.hpp"
#include "db/exchange.hpp"
#include "db/store.hpp"
#include "dispatch/select/stored.hpp"

namespace tilefit {
namespace {

std::string add_database(Catalog& catalog, const Path& path, int precedence) {
  try {
    db::Store store = db::Store::open_for_reading(path);
    std::ranges::move(store.all_ceilings(), std::back_inserter(catalog.ceilings));
    const std::string winners = catalog.add(store.winners(), store.quarantined(), precedence);
    const size_t count = catalog.add_portfolios(store.portfolios(), precedence);
    return count == 0 ? winners : fmt::format("{} portfolio{}, {}", count, count == 1 ? "" : "s", winners);
  } catch (const db::Error& error) {
    std::error_code ignored;
    catalog.damaged = catalog.damaged || std::filesystem::exists(path, ignored);
    return catalog.faults[path] = error.what();
  }
}

}  // namespace

std::vector<db::MemberRow> StoredPortfolio::members() const {
  return unread_members.empty() ? row->members : db::read_members(unread_members);
}

std::string Catalog::add(std::vector<db::WinnerRow> rows, std::vector<db::QuarantineRow> failed, int precedence) {
  std::ranges::move(failed, std::back_inserter(quarantine));
  const auto& kept = *kept_rows.emplace_back(std::make_shared<const std::vector<db::WinnerRow>>(std::move(rows)));
  winners.reserve(winners.size() + kept.size());
  size_t unknown = 0;
  for (const db::WinnerRow& row : kept) {
    try {
      winners.push_back({problem_of(row.problem), row, precedence});
    } catch (const Error&) {
      ++unknown;
    }
  }
  const size_t known = kept.size() - unknown;
  return fmt::format("{} winner{}", known, known == 1 ? "" : "s") +
         (unknown > 0 ? fmt::format(", and {} for problems that this release does not know", unknown) : "");
}

size_t Catalog::add_portfolios(std::vector<db::PortfolioRow> rows, int precedence) {
  const size_t before = portfolios.size();
  for (db::PortfolioRow& row : rows) {
    try {
      const Problem family = problem_of(row.family);
      if (family.op->families != nullptr)
        portfolios.push_back({family, std::make_shared<const db::PortfolioRow>(std::move(row)), precedence});
    } catch (const Error&) {
      // From another release.
    }
  }
  return portfolios.size() - before;
}

std::map<std::string, double> Catalog::ceilings_of(const DeviceInfo& device) const {
  for (const db::DeviceCeilings& entry : ceilings) {
    if (has_identity_of(entry.device, device) && !entry.ceilings.empty()) return entry.ceilings;
  }
  return {};
}

const db::QuarantineRow* Catalog::quarantine_of(const db::ProblemRow& problem, const db::ChoiceRow& choice,
                                                const DeviceInfo& device) const {
  const auto found = std::ranges::find_if(quarantine, [&](const db::QuarantineRow& entry) {
    return entry.choice == choice && entry.problem == problem && has_backend_of(entry.device, device);
  });
  return found != quarantine.end() ? &*found : nullptr;
}

std::vector<Path> usual_databases() {
  std::vector<Path> paths{default_database_path(), environment("TILEFIT_SITE_DB")};
  std::erase(paths, Path());
  return paths;
}

std::string unusable_site_text(const Path& path, std::string_view fault) {
  return printable(fmt::format("the site's database (TILEFIT_SITE_DB) is not used: {}: {}", path.string(), fault));
}

bool wants_builtin(const std::string& value) {
  require(value.empty() || value == "0" || value == "1", "TILEFIT_BUILTIN is '{}'; give 0 or 1", printable(value));
  return value != "0";
}

bool may_serve(const Hardware& theirs, const Hardware& ours) {
  return theirs == ours || (!ours.architecture.empty() && theirs.architecture == ours.architecture &&
                            theirs.vendor == ours.vendor && theirs.compute_units > 0);
}

std::string_view name_of(Origin origin) {
  return std::array{"tuned", "imported", "builtin", "default"}.at(static_cast<size_t>(origin));
}

Origin origin_named(std::string_view stored) {
  return stored == "tuned" ? Origin::tuned : stored == "builtin" ? Origin::builtin : Origin::imported;
}

Catalog load_catalog(const std::vector<Path>& databases, bool with_builtin) {
  Catalog catalog;
  int precedence = 0;
  for (const Path& path : databases) {
    if (path.empty()) continue;
    const std::string outcome = add_database(catalog, path, precedence++);
    catalog.status += printable(fmt::format("{}{}: {}", catalog.status.empty() ? "" : "; ", path.string(), outcome));
  }
  if (catalog.status.empty()) catalog.status = "no database is set";
  if (with_builtin) {
    catalog.add(db::built_in_winners(), {}, precedence);
    for (const auto& [row, members] : db::built_in_portfolios())
      catalog.portfolios.push_back(
          {problem_of(row.family), std::make_shared<db::PortfolioRow>(row), precedence, members});
  }
  return catalog;
}

}  // namespace tilefit
