#include "dispatch/api/recorder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/text.hpp"
#include "kernels/core/operation.hpp"

namespace tilefit {
namespace {

// An optional attribute gets a column after these once a call has it.
constexpr std::string_view first_columns = "op,type,m,n,k,batch,transa,transb,uplo,side,diag,math,align,calls";

// Up to its last character that is no space.
std::string header_of(const File& file) {
  const std::string start = file.read_at(0, 4096);
  return start.substr(0, start.find_last_not_of(" \t\r\n", start.find('\n')) + 1);
}

bool is_ours(std::string_view header) {
  if (!header.starts_with(first_columns)) return false;
  const std::vector<std::string_view> rest = split(header.substr(first_columns.size()), ',');
  const std::vector<const Attribute*> known = all_attributes();
  return rest.front().empty() && std::all_of(rest.begin() + 1, rest.end(), [&](std::string_view name) {
           return std::ranges::count(known, name, &Attribute::name) > 0;
         });
}

bool has_column(std::string_view header, std::string_view name) {
  return std::ranges::count(split(header, ','), name) > 0;
}

// The count has a fixed width, so that it can be rewritten in place.
std::string cell_text(std::string_view column, const Problem& p, Size calls) {
  if (column == "op") return std::string(name_of(p.op));
  if (column == "type") return std::string(name_of(p.type));
  if (column == "m") return p.op->has_m ? std::to_string(p.m) : "";
  if (column == "n") return std::to_string(p.n);
  if (column == "k") return p.op->has_k ? std::to_string(p.k) : "";
  if (column == "batch") return std::to_string(p.batch);
  if (column == "math") return std::string(name_of(p.math));
  if (column == "align") return std::to_string(p.align);
  if (column == "calls") return fmt::format("{:<15}", calls);
  const Attribute* attribute = p.op->attribute(column);
  return std::string(attribute != nullptr && attribute->is_named_in(p) ? attribute->text_in(p) : "");
}

}  // namespace

class Recorder::Log {
 public:
  explicit Log(File file) : file_(std::move(file)) {}
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() { flush(); }

  void add(const Problem& problem) {
    const std::scoped_lock lock(mutex_);
    Row& row = rows_[problem];
    if (++row.calls > row.written + row.written / 8) write(problem, row);
  }

  // Why the latest write failed; empty if it did not.
  std::string failure() {
    const std::scoped_lock lock(mutex_);
    return failure_;
  }

  void flush() {
    if (::getpid() != process_) return;  // A forked child would write its parent's counts as they once were.
    const std::scoped_lock lock(mutex_);
    for (auto& [problem, row] : rows_) {
      if (row.calls > row.written) write(problem, row);
    }
  }

 private:
  struct Row {
    Size calls = 0;
    Size written = 0;
    Size offset = 0;
  };

  std::string row_text(const Problem& problem, Size calls) const {
    std::string text;
    for (const std::string_view column : split(header_, ',')) text += cell_text(column, problem, calls) + ',';
    text.back() = '\n';
    return text;
  }

  // Rows that are shorter than the header have the defaults. All rows move, which their writers take as an edit.
  bool add_column(std::string_view name) {
    const Size size = file_.size();
    const std::string found = size == 0 ? header_ : header_of(file_);
    const std::string addition = has_column(found, name) ? "" : fmt::format(",{}", name);
    if (size > 0 && !addition.empty()) {
      const std::string rows = file_.read_at(std::ssize(found), size - std::ssize(found));
      // The file grows first, so that a full disk harms nothing.
      if (!file_.append(std::string(addition.size(), '\n')) || !file_.write_at(std::ssize(found), addition + rows))
        return false;
    }
    header_ = std::string(trim(found)) + addition;
    return true;
  }

  void write(const Problem& problem, Row& row) {
    file_.lock(File::Lock::exclusive);
    const bool has_columns = std::ranges::all_of(problem.op->attributes, [&](const Attribute* attribute) {
      return !attribute->is_named_in(problem) || has_column(header_, attribute->name) || add_column(attribute->name);
    });
    const std::string old_text = row_text(problem, row.written);
    if (!has_columns) {
      note(false, row);
    } else if (row.written == 0 ||
               file_.read_at(row.offset, old_text.size()) != old_text) {  // New, or edited meanwhile.
      row.calls -= row.written;
      row.written = 0;
      const Size size = file_.size();
      const std::string start = size == 0 ? header_ + '\n' : file_.read_at(size - 1, 1) == "\n" ? "" : "\n";
      row.offset = size + std::ssize(start);
      note(file_.append(start + row_text(problem, row.calls)), row);
    } else {
      note(file_.write_at(row.offset, row_text(problem, row.calls)), row);
    }
    file_.unlock();
  }

  // A row that was not written is tried again at its next call, and at the end.
  void note(bool is_written, Row& row) {
    failure_ = is_written ? "" : system_error_text();
    if (is_written) row.written = row.calls;
  }

  std::string failure_;
  File file_;
  std::string header_{first_columns};
  pid_t process_ = ::getpid();
  std::mutex mutex_;
  std::unordered_map<Problem, Row, ProblemHash> rows_;
};

namespace {

// The only state outside a handle: the logs of handles that are never destroyed must still be completed at exit.
class LogsAtExit {
 public:
  ~LogsAtExit() {
    const std::scoped_lock lock(mutex_);
    for (const auto& weak : logs_) {
      if (const auto log = weak.lock()) log->flush();
    }
  }

  void add(const std::shared_ptr<Recorder::Log>& log) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(logs_, [](const auto& weak) { return weak.expired(); });
    logs_.push_back(log);
  }

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<Recorder::Log>> logs_;
};

}  // namespace

Recorder::Recorder(const Path& path) {
  if (path.empty()) return;
  File file = File::open(path);
  if (!file) {
    status_ = fmt::format("not recording: {}: {}", printable(path.string()), system_error_text());
    return;
  }
  file.lock(File::Lock::shared);
  const bool is_usable = file.size() == 0 || is_ours(trim(header_of(file)));
  file.unlock();
  if (!is_usable) {
    status_ = fmt::format("not recording: {} does not start with the line {}", printable(path.string()), first_columns);
    return;
  }
  status_ = "recording into " + printable(path.string());
  log_ = std::make_shared<Log>(std::move(file));
  static LogsAtExit at_exit;
  at_exit.add(log_);
}

std::string Recorder::fault_of(const Path& path) {
  if (::access(path.c_str(), F_OK) == 0) {
    Recorder recorder(path);
    return recorder ? "" : recorder.status();
  }
  const Path folder = path.has_parent_path() ? path.parent_path() : ".";
  if (errno == ENOENT && ::access(folder.c_str(), W_OK | X_OK) == 0) return "";
  return fmt::format("not recording: {}: {}", printable(path.string()), system_error_text());
}

const std::string& Recorder::status() {
  const std::string failure = log_ ? log_->failure() : "";
  return failure.empty() ? status_
                         : failed_status_ = fmt::format("{}, but the latest write failed: {}", status_, failure);
}

void Recorder::add(const Problem& problem) {
  if (problem.op->flops(problem) > 0) log_->add(problem);
}

}  // namespace tilefit
