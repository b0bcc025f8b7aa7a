#include "tuner/worker/compile_pool.hpp"

#include <utility>

#include "tuner/run/budget.hpp"
#include "tuner/run/timing_lock.hpp"

namespace tilefit {

CompilePool::CompilePool(int lanes, const WorkerSettings& settings, const DeviceInfo& device, const Path& exchange,
                         std::function<void(const std::string&)> warn)
    : warn_([id = device.id, warn = std::move(warn)](const std::string& text) { warn(id + " " + text); }),
      live_lanes_(lanes) {
  // Opening a GPU takes seconds, which the ceilings can share. On a CPU it would disturb them.
  const bool starts_early = device.kind != DeviceKind::cpu;
  for (int lane = 0; lane < lanes; ++lane) {
    threads_.emplace_back([=, this] {
      run_lane({settings, device, exchange, [this] { return cancelling_.load(); }, Worker::Duty::compile},
               starts_early);
    });
  }
}

CompilePool::~CompilePool() {
  const std::scoped_lock lock(mutex_);
  closing_ = cancelling_ = true;
  changed_.notify_all();
}

void CompilePool::submit(CompileJob job) {
  const std::scoped_lock lock(mutex_);
  job.is_baseline ? waiting_.push_front(std::move(job)) : waiting_.push_back(std::move(job));
  ++outstanding_;
  changed_.notify_all();
}

std::vector<CompileJob> CompilePool::take(double seconds) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::duration<double>(seconds), [&] { return !ended_.empty() || live_lanes_ == 0; });
  for (; live_lanes_ == 0 && !waiting_.empty(); waiting_.pop_front()) ended_.push_back(std::move(waiting_.front()));
  outstanding_ -= static_cast<int>(ended_.size());
  return std::exchange(ended_, {});
}

std::vector<CompileJob> CompilePool::cancel() {
  std::unique_lock lock(mutex_);
  cancelling_ = true;
  changed_.wait(lock, [&] { return running_ == 0; });
  cancelling_ = false;
  std::vector<CompileJob> cancelled(waiting_.begin(), waiting_.end());
  waiting_.clear();
  outstanding_ -= static_cast<int>(cancelled.size());
  return cancelled;
}

// False if the job was cancelled.
bool CompilePool::compile(Worker& worker, CompileJob& job) {
  try {
    const auto notice = notice_after(15, [this] {
      if (!has_told_of_waiting_.exchange(true)) warn_("is waiting to compile while another process measures the CPU");
    });
    const TimingLock lock = TimingLock::for_compiling([&] {
      notice();
      if (cancelling_) throw Abandoned{};
    });
    worker.start();
    const double start = now();
    job.failure = worker.compile(job.problem, job.choice, job.is_baseline);
    job.seconds = now() - start;
    return true;
  } catch (const Abandoned&) {
    return false;
  }
}

// A lane whose worker cannot open the device leaves its jobs to the others. The device may be short of memory for one
// more context, or allow only one process.
void CompilePool::run_lane(Worker worker, bool starts_early) try {
  try {
    if (starts_early) worker.start();
  } catch (const Abandoned&) {
    // Its first job starts it again.
  }
  serve(worker);
} catch (const std::exception& error) {
  const std::scoped_lock lock(mutex_);
  if (--live_lanes_ == 0) warn_(fmt::format("compiles in one process alone, which is slower: {}", error.what()));
  changed_.notify_all();
}

void CompilePool::serve(Worker& worker) {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || (!waiting_.empty() && !cancelling_); });
    if (closing_) return;
    CompileJob job = std::move(waiting_.front());
    waiting_.pop_front();
    ++running_;
    lock.unlock();
    bool ended = false;
    std::exception_ptr error;
    try {
      ended = compile(worker, job);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    --running_;
    ended ? ended_.push_back(std::move(job)) : waiting_.push_front(std::move(job));
    changed_.notify_all();
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace tilefit
