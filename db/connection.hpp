// SQLite with owners for its handles and every status checked. Values reach SQL only as bound parameters.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace tilefit::db {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Statement {
 public:
  explicit Statement(sqlite3_stmt* statement) : statement_(statement) {}

  template <class... Values>
  Statement& bind(const Values&... values) {
    (bind_next(values), ...);
    return *this;
  }

  // Back to before its first parameter and its first row.
  void reset();

  // Moves to the next row, if there is one.
  bool step();

  // Reads the row's next columns, from left to right.
  template <class... Values>
  void read(Values&... values) {
    (read_next(values), ...);
  }

  // The first column of the first row, which must exist. Runs the statement to its end.
  std::int64_t integer();

 private:
  void bind_next(std::nullptr_t);
  void bind_next(std::int64_t value);
  void bind_next(double value);
  void bind_next(const std::optional<double>& value);
  void bind_next(const std::string& value);
  void read_next(std::int64_t& value);
  void read_next(double& value);
  void read_next(std::optional<double>& value);
  void read_next(std::string& value);
  void check(int status) const;

  struct Finalize {
    void operator()(sqlite3_stmt* statement) const;
  };
  std::unique_ptr<sqlite3_stmt, Finalize> statement_;
  int parameter_ = 0;
  int column_ = 0;
};

// Throws, with the reason, unless the path names a regular file.
void require_file(const std::filesystem::path& path);

// Asked many times a second while a writer waits for another, with the seconds so far. False gives up.
using KeepWaiting = std::function<bool(double)>;

// For one thread at a time.
class Connection {
 public:
  enum class Access {
    read,     // Never makes the file, and changes it only to roll back what a killed writer left.
    foreign,  // Not even that.
    write,    // Makes the file and its folder if they are missing.
    scratch,  // An empty database that ends with the connection; the path is not used.
  };

  Connection(const std::filesystem::path& path, Access access, KeepWaiting keep_waiting = {});

  Statement prepare(const std::string& sql);
  void execute(const char* sql);
  // The whole database, as a file would hold it.
  std::string serialised();

  // Runs `work` holding the write lock, and keeps all of it or none.
  void transaction(const std::function<void()>& work, bool keeps = true) { within("BEGIN IMMEDIATE", work, keeps); }
  // Runs `work` on one state of the file.
  void snapshot(const std::function<void()>& work) { within("BEGIN", work, false); }

 private:
  void within(const char* begin, const std::function<void()>& work, bool keeps);
  void roll_back() noexcept;

  struct Close {
    void operator()(sqlite3* connection) const;
  };
  std::unique_ptr<KeepWaiting> keep_waiting_;  // SQLite has its address.
  std::unique_ptr<sqlite3, Close> connection_;
};

}  // namespace tilefit::db
