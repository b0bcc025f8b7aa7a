#include "db/connection.hpp"

#include <sqlite3.h>

namespace tilefit::db {
namespace {

// An application must start even if a tuner is stuck; a tuner would rather wait than lose a trial.
constexpr int reader_patience_ms = 1000;
constexpr int writer_patience_ms = 30000;
constexpr int longest_row_bytes = 1 << 20;

void check_status(sqlite3* connection, int status) {
  if (status != SQLITE_OK) throw Error(sqlite3_errmsg(connection));
}

int wait_a_little(void* keep_waiting, int times) {
  constexpr int pause_ms = 5;
  if (times * pause_ms > writer_patience_ms || !(*static_cast<KeepWaiting*>(keep_waiting))(times * pause_ms / 1e3))
    return 0;
  sqlite3_sleep(pause_ms);
  return 1;
}

}  // namespace

void Statement::Finalize::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

void Statement::check(int status) const { check_status(sqlite3_db_handle(statement_.get()), status); }

// The status repeats that of the last step, which was checked.
void Statement::reset() {
  sqlite3_reset(statement_.get());
  parameter_ = 0;
}

bool Statement::step() {
  column_ = 0;
  const int status = sqlite3_step(statement_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) check(status);
  return status == SQLITE_ROW;
}

std::int64_t Statement::integer() {
  if (!step()) throw Error("a row is missing");
  std::int64_t value = 0;
  read(value);
  while (step()) {
  }
  return value;
}

void Statement::bind_next(std::nullptr_t) { check(sqlite3_bind_null(statement_.get(), ++parameter_)); }
void Statement::bind_next(std::int64_t value) { check(sqlite3_bind_int64(statement_.get(), ++parameter_, value)); }
void Statement::bind_next(double value) { check(sqlite3_bind_double(statement_.get(), ++parameter_, value)); }

void Statement::bind_next(const std::optional<double>& value) { value ? bind_next(*value) : bind_next(nullptr); }

void Statement::bind_next(const std::string& value) {
  check(sqlite3_bind_text64(statement_.get(), ++parameter_, value.data(), value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::read_next(std::int64_t& value) { value = sqlite3_column_int64(statement_.get(), column_++); }
void Statement::read_next(double& value) { value = sqlite3_column_double(statement_.get(), column_++); }

void Statement::read_next(std::optional<double>& value) {
  const bool missing = sqlite3_column_type(statement_.get(), column_) == SQLITE_NULL;
  read_next(value.emplace());
  if (missing) value.reset();
}

void Statement::read_next(std::string& value) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column_));
  value = text != nullptr ? std::string(text, sqlite3_column_bytes(statement_.get(), column_)) : std::string();
  ++column_;
}

void Connection::Close::operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }

void require_file(const std::filesystem::path& path) {
  std::error_code error;
  const auto type = std::filesystem::status(path, error).type();
  if (type == std::filesystem::file_type::not_found) throw Error("it does not exist");
  if (type != std::filesystem::file_type::regular) throw Error(error ? error.message() : "it is not a file");
}

Connection::Connection(const std::filesystem::path& path, Access access, KeepWaiting keep_waiting) {
  const bool writes = access == Access::write || access == Access::scratch;
  std::error_code error;
  if (!writes) require_file(path);
  if (access == Access::write && path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  if (error) throw Error("its folder cannot be made: " + error.message());

  // A read-only connection cannot get past the journal of a killed writer, so readers ask for write access too; SQLite
  // falls back to reading where the file allows no more. An absolute path cannot be taken for a URI or ":memory:".
  const int flags =
      access == Access::foreign ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | (writes ? SQLITE_OPEN_CREATE : 0);
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(access == Access::scratch ? "" : std::filesystem::absolute(path).c_str(), &opened,
                                     flags | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  check_status(opened, status);
  check_status(opened, sqlite3_busy_timeout(opened, access == Access::read ? reader_patience_ms : writer_patience_ms));
  if (keep_waiting) {
    keep_waiting_ = std::make_unique<KeepWaiting>(std::move(keep_waiting));
    check_status(opened, sqlite3_busy_handler(opened, wait_a_little, keep_waiting_.get()));
  }

  // The file may be someone else's: nothing that it defines gets to run.
  check_status(opened, sqlite3_db_config(opened, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr));
  for (const int feature :
       {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER}) {
    check_status(opened, sqlite3_db_config(opened, feature, 0, nullptr));
  }
  check_status(opened, sqlite3_drop_modules(opened, nullptr));
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, longest_row_bytes);
  execute(writes ? "PRAGMA foreign_keys = ON" : "PRAGMA query_only = ON; PRAGMA cell_size_check = ON");
}

Statement Connection::prepare(const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  check_status(connection_.get(), sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr));
  return Statement(statement);
}

void Connection::execute(const char* sql) {
  check_status(connection_.get(), sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

std::string Connection::serialised() {
  sqlite3_int64 size = 0;
  const std::unique_ptr<void, void (*)(void*)> bytes(sqlite3_serialize(connection_.get(), "main", &size, 0),
                                                     sqlite3_free);
  if (!bytes) throw Error("it is larger than 2 GiB, or than the memory");
  return {static_cast<const char*>(bytes.get()), static_cast<size_t>(size)};
}

void Connection::within(const char* begin, const std::function<void()>& work, bool keeps) {
  execute(begin);
  try {
    work();
    execute(keeps ? "COMMIT" : "ROLLBACK");
  } catch (...) {
    roll_back();
    throw;
  }
}

// If this fails, SQLite has rolled back already, or the next connection will.
void Connection::roll_back() noexcept { sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr); }

}  // namespace tilefit::db
