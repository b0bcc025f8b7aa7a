// Notes what becomes of a drop-in's calls: in the log, the workload file and the summary, where these are asked for.
#pragma once

#include <unordered_set>

#include "dispatch/api/recorder.hpp"
#include "dispatch/offload/tally.hpp"

namespace tilefit {

constexpr std::string_view offload_is_off = "TILEFIT_OFFLOAD is never";

// A line on standard error.
void say(std::string_view text);

// It must live until the process ends.
class CallLog {
 public:
  CallLog();

  // `library` is the one that the program called. The handle that ran the call has logged and recorded it.
  void taken(std::string_view library, const Problem& problem) { count(library, problem, ""); }
  // `kernel` is the log's word for where it went.
  void passed_on(std::string_view library, std::string_view kernel, const Problem& problem, std::string_view reason);
  // For a call that no problem describes.
  void passed_on(std::string_view library, Op op, std::string_view reason);

  void log_once(const std::string& line);

 private:
  void count(std::string_view library, const Problem& problem, std::string_view reason);

  const bool logs_;
  const int process_;
  Recorder recorder_;
  Tally tally_;
  std::mutex log_mutex_;
  std::unordered_set<std::string> logged_;
};

}  // namespace tilefit
