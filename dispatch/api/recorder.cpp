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

constexpr std::string_view header = "op,type,m,n,k,batch,transa,transb,uplo,side,diag,math,align,calls";

// The count has a fixed width, so that it can be rewritten in place.
std::string row_text(const Problem& p, Size calls) {
  const Fields has = fields_of(p.op);
  const auto size = [](bool is_used, Size value) { return is_used ? std::to_string(value) : ""; };
  const auto name = [](bool is_used, auto value) { return is_used ? name_of(value) : ""; };
  const std::string sizes = fmt::format("{},{},{},{},{},{},{},{},{}", size(has.m, p.m), p.n, size(has.k, p.k), p.batch,
                                        name(has.transa, p.transa), name(has.transb, p.transb), name_of(p.uplo),
                                        name(has.side, p.side), name(has.diagonal, p.diagonal));
  return fmt::format("{},{},{},{},{},{:<15}\n", name_of(p.op), name_of(p.type), sizes, name_of(p.math), p.align, calls);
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

  void write(const Problem& problem, Row& row) {
    file_.lock(File::Lock::exclusive);
    const std::string old_text = row_text(problem, row.written);
    if (row.written == 0 || file_.read_at(row.offset, old_text.size()) != old_text) {  // New, or edited meanwhile.
      row.calls -= row.written;
      row.written = 0;
      const Size size = file_.size();
      const std::string start = size == 0 ? std::string(header) + '\n' : file_.read_at(size - 1, 1) == "\n" ? "" : "\n";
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
  const std::string start = file.read_at(0, header.size() + 2);
  file.unlock();
  if (!start.empty() && trim(split(start, '\n').front()) != header) {
    status_ = fmt::format("not recording: {} does not start with the line {}", printable(path.string()), header);
    return;
  }
  status_ = "recording into " + printable(path.string());
  log_ = std::make_shared<Log>(std::move(file));
  static LogsAtExit at_exit;
  at_exit.add(log_);
}

const std::string& Recorder::status() {
  const std::string failure = log_ ? log_->failure() : "";
  return failure.empty() ? status_
                         : failed_status_ = fmt::format("{}, but the latest write failed: {}", status_, failure);
}

void Recorder::add(const Problem& problem) {
  if (operation_of(problem.op).flops(problem) > 0) log_->add(problem);
}

}  // namespace tilefit
