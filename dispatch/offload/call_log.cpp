#include "dispatch/offload/call_log.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "dispatch/preload/offer.hpp"
#include "dispatch/select/dispatcher.hpp"

namespace tilefit {

void say(std::string_view text) { std::fputs(fmt::format("tilefit: {}\n", text).c_str(), stderr); }

// A forked child inherits the exit handler, and would write its parent's counts again.
CallLog::CallLog()
    : logs_(wants_log(environment("TILEFIT_LOG"))),
      process_(::getpid()),
      recorder_(environment("TILEFIT_RECORD")),
      tally_(environment(preload::tally_variable)) {
  if (!recorder_ && !recorder_.status().empty()) log_once(recorder_.status());
  if (!tally_) return;
  const auto flush = [](int /*status*/, void* data) {
    auto& log = *static_cast<CallLog*>(data);
    if (log.process_ == ::getpid()) log.tally_.flush();
  };
  ::on_exit(flush, this);
}

void CallLog::passed_on(std::string_view library, std::string_view kernel, const Problem& problem,
                        std::string_view reason) {
  recorder_.count(problem);
  count(library, problem, reason);
  if (logs_) log_once(fmt::format("{} reason=\"{}\" kernel={}", log_words(problem), reason, kernel));
}

void CallLog::passed_on(std::string_view library, Op op, std::string_view reason) {
  if (tally_) tally_.count({std::string(library), std::string(name_of(op)), std::string(reason)});
}

void CallLog::count(std::string_view library, const Problem& problem, std::string_view reason) {
  if (!tally_) return;
  tally_.count(
      {std::string(library), fmt::format("{} {}", name_of(problem.op), name_of(problem.type)), std::string(reason)});
}

void CallLog::log_once(const std::string& line) {
  if (!logs_) return;
  const std::scoped_lock lock(log_mutex_);
  if (logged_.insert(line).second) say(line);
}

}  // namespace tilefit
