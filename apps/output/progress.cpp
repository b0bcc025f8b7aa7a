#include "apps/output/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "apps/output/text_output.hpp"
#include "kernels/core/portfolio.hpp"

namespace tilefit {
namespace {

constexpr double seconds_between_lines = 15;

size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressDisplay::ProgressDisplay(double started, std::optional<double> budget_seconds)
    : on_terminal_(::isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb"),
      started_(started),
      has_budget_(budget_seconds.has_value()),
      end_(started + budget_seconds.value_or(longest_run_seconds)),
      last_line_(started),
      ticker_([this](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(200))) tick();
      }) {}

ProgressDisplay::~ProgressDisplay() {
  ticker_ = {};
  erase_bar();
}

void ProgressDisplay::erase_bar() const {
  if (on_terminal_) std::fputs("\r\033[K", stderr);
}

void ProgressDisplay::update(const TuneProgress& progress) {
  const std::scoped_lock lock(mutex_);
  end_ = std::max(end_, now() + progress.seconds_left);
  status_ =
      fmt::format("{} {}: {}{}", progress.device.id,
                  progress.is_family ? "portfolio of " + describe_family(progress.problem) : describe(progress.problem),
                  counted(progress.trials, "trial"),
                  progress.best_seconds != never ? ", best " + format_seconds(progress.best_seconds) : "");
  if (!progress.promoted || on_terminal_) return;
  std::fputs((status_ + ", stored\n").c_str(), stderr);
  last_line_ = now();
}

void ProgressDisplay::warning(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  erase_bar();
  warn(text);
}

void ProgressDisplay::tick() {
  const std::scoped_lock lock(mutex_);
  const auto left = static_cast<int>(std::max(0.0, end_ - now()));
  const std::string time = fmt::format("{}{}:{:02} left", has_budget_ ? "" : "at most ", left / 60, left % 60);
  if (on_terminal_) {
    constexpr int width = 16;
    const auto done = static_cast<size_t>(width * std::min(1.0, (now() - started_) / (end_ - started_)));
    erase_bar();
    std::fputs(fmt::format("[{:<{}}] {}  {}", std::string(done, '#'), width, time, status_)
                   .substr(0, terminal_width() - 1)
                   .c_str(),
               stderr);
  } else if (now() - last_line_ > seconds_between_lines) {
    std::fputs(fmt::format("{} ({})\n", status_, time).c_str(), stderr);
    last_line_ = now();
  }
}

}  // namespace tilefit
