#include "apps/input/logs/logs.hpp"

#include <algorithm>

#include "apps/output/text_output.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/core/operation.hpp"

namespace tilefit::logs {
namespace {

struct Format {
  std::string_view name;
  std::string_view mark;  // Its lines have this.
  std::optional<Cells> (*call_in)(std::string_view line);
  std::string_view advice;  // For a file without calls.
};

constexpr auto formats = std::to_array<Format>({
    {"a file of PyTorch's TunableOp", "TunableOp_", tunable_op_call, ""},
    {"a list of rocblas-bench lines", "rocblas-bench", amd_bench_call, ""},
    {"a list of hipblaslt-bench lines", "hipblaslt-bench", amd_bench_call, ""},
    {"a log of cuBLASLt", "[cublasLt][", blaslt_call, "; write it with CUBLASLT_LOG_LEVEL=2"},
    {"a log of hipBLASLt", "[HIPBLASLT][", blaslt_call, "; write it with HIPBLASLT_LOG_MASK=32"},
    {"the output of MKL_VERBOSE", "MKL_VERBOSE ", mkl_verbose_call, ""},
});

// Skipped lines are told apart by their causes, up to this many.
constexpr size_t most_causes = 5;

class Reader {
 public:
  explicit Reader(const std::string& name) : name_(name) {}

  void read(std::string_view line, int number) {
    line = trim(line);
    if (line.empty() || line.starts_with('#')) return;
    const auto* format = std::ranges::find_if(formats, [&](const Format& one) { return contains(line, one.mark); });
    if (format == formats.end()) {
      ++other_lines_;
      return;
    }
    if (format_ == nullptr) format_ = format;
    try {
      const std::optional<Cells> cells = format->call_in(line);
      if (cells) add(*cells);
      other_lines_ += cells ? 0 : 1;
    } catch (const Error& error) {
      if (skipped_lines_++ == 0) first_cause_ = fmt::format("line {}: {}", number, error.what());
      if (causes_.size() < most_causes || causes_.contains(error.what())) {
        ++causes_.try_emplace(error.what(), Cause{number}).first->second.lines;
      }
    }
  }

  std::optional<Calls> finish() const {
    if (format_ == nullptr) return std::nullopt;
    require(!calls_.empty(), "{} is {}, and has no call that tilefit can take{}", name_, format_->name,
            first_cause_.empty() ? std::string(format_->advice) : "; " + first_cause_);
    Calls calls{merged(calls_)};
    double total = 0;
    for (const WeightedProblem& row : calls.workload) total += row.calls;
    calls.notes.push_back(
        fmt::format("{} is {}, with {} of {}{}", name_, format_->name, counted(total, "call"),
                    counted(static_cast<double>(calls.workload.size()), "problem"),
                    other_lines_ == 0 ? "" : fmt::format(" and {}", counted(other_lines_, "other line"))));
    int unlisted = skipped_lines_;
    for (const auto& [text, cause] : causes_) {
      calls.notes.push_back(
          fmt::format("{}:{}: left out {}: {}", name_, cause.first_line, counted(cause.lines, "line"), text));
      unlisted -= cause.lines;
    }
    if (unlisted > 0)
      calls.notes.push_back(fmt::format("{}: left out {} for other causes", name_, counted(unlisted, "line")));
    return calls;
  }

 private:
  struct Cause {
    int first_line;
    int lines = 0;
  };

  void add(const Cells& cells) {
    const WeightedProblem call = problem_in(cells);
    require(call.problem.op->types.has(call.problem.type), "tilefit has no {} in {}", name_of(call.problem.op),
            name_of(call.problem.type));
    calls_.push_back(call);
  }

  const std::string& name_;
  const Format* format_ = nullptr;
  Workload calls_;
  int other_lines_ = 0;
  int skipped_lines_ = 0;
  std::string first_cause_;
  std::map<std::string, Cause> causes_;
};

}  // namespace

std::optional<Calls> calls_in(std::string_view text, const std::string& name) {
  if (std::ranges::none_of(formats, [&](const Format& format) { return contains(text, format.mark); }))
    return std::nullopt;
  Reader reader(name);
  std::string command;  // A shell's lines may end in a backslash.
  int number = 0;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    command += trim(text.substr(start, end - start));
    start = end + 1;
    ++number;
    if (command.ends_with('\\') && start < text.size()) {
      command.back() = ' ';
      continue;
    }
    reader.read(command, number);
    command.clear();
  }
  return reader.finish();
}

}  // namespace tilefit::logs
