// Reading what is shared between users: exports in either format, and whole databases. None of it is trusted.
#pragma once

#include <functional>
#include <istream>

#include "db/connection.hpp"
#include "db/records.hpp"

namespace tilefit::db {

constexpr std::int64_t exchange_version = 1;

// A file that exceeds one of these is refused.
constexpr std::int64_t most_file_bytes = std::int64_t{4} << 30;
constexpr std::int64_t most_records = 20'000'000;
constexpr std::int64_t most_keys = 1'000'000;  // Devices, problems, runs, winners and portfolios, each.
constexpr int most_record_bytes = 1 << 20;
constexpr int most_nesting = 32;

// Takes a file's records. The ids are the file's own, and a record may come before the device or run that it names.
// A choice's objects hold only integers and other choices, with their keys sorted.
class Receiver {
 public:
  virtual ~Receiver() = default;
  virtual void device(Id id, const DeviceRow& device) = 0;
  virtual void run(Id id, Id device, const RunRow& run, const std::string& started) = 0;
  virtual void trial(Id run, const ProblemRow& problem, const TrialRow& trial, const std::string& ended) = 0;
  // In these two, the row's own device is not set.
  virtual void winner(Id device, const WinnerRow& winner) = 0;
  virtual void portfolio(Id device, const PortfolioRow& portfolio) = 0;
  // `what` is "winner", "portfolio" or "trial". The reason holds no text from the file.
  virtual void skip(const std::string& what, const std::string& reason) = 0;
};

struct Filter {
  std::function<bool(const DeviceRow&)> device = [](const DeviceRow&) { return true; };
  std::function<bool(const ProblemRow&)> problem = [](const ProblemRow&) { return true; };
  bool trials = true;
};

// All three throw db::Error. Winners and members in quarantine are left out, and so are trials' details, which may hold
// paths.
void read_database(Connection& connection, const Filter& filter, Receiver& receiver);
void read_json(std::istream& text, Receiver& receiver);
// Either of those, by the file's content.
void read_shared_file(const std::filesystem::path& path, Receiver& receiver);

// The list of one portfolio's members, from an export that is known to be sound.
std::vector<MemberRow> read_members(std::string_view text);

}  // namespace tilefit::db
