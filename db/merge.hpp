// Merges shared records into a database. The result does not depend on their order, or on how often they come.
#pragma once

#include <compare>
#include <map>
#include <vector>

#include "db/exchange.hpp"

namespace tilefit::db {

// What the layers above make of a winner. One that is unknown is kept for a release that knows it.
struct Appraisal {
  bool is_known = true;
  std::string fault;  // If there is one, the winner is skipped.
};
using Appraise = std::function<Appraisal(const WinnerRow&)>;

enum class Fate { added, replaced, kept, skipped };

struct Heading {
  std::string what;  // "winner", "portfolio" or "trial".
  Fate fate;
  std::string reason;

  bool operator<(const Heading& other) const {
    return std::tie(other.what, fate, reason) < std::tie(what, other.fate, other.reason);
  }
};
using Tally = std::map<Heading, std::int64_t>;

using Source = std::function<void(Receiver&)>;

// In one transaction, which a dry run rolls back. Both throw db::Error, and whatever a source throws.
Tally merge(Connection& connection, const std::vector<Source>& sources, const Appraise& appraise, bool is_dry_run);
// Makes the file and its folder if they are missing, unless a source fails. It may read each source twice.
Tally merge(const std::filesystem::path& database, const std::vector<Source>& sources, const Appraise& appraise,
            bool is_dry_run, const KeepWaiting& keep_waiting = {});

}  // namespace tilefit::db
