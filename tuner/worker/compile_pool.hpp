// Compiles candidates in several worker processes at once, ahead of their timing.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "tuner/worker/worker.hpp"

namespace tilefit {

struct CompileJob {
  Problem problem;
  Choice choice;
  bool is_baseline = false;
  Failure failure;     // Set by the pool.
  double seconds = 0;  // Set by the pool.
};

class CompilePool {
 public:
  CompilePool(int lanes, const WorkerSettings& settings, const DeviceInfo& device, const Path& exchange,
              std::function<void(const std::string&)> warn);
  CompilePool(const CompilePool&) = delete;
  CompilePool& operator=(const CompilePool&) = delete;
  ~CompilePool();

  void submit(CompileJob job);

  // The jobs that have ended, after waiting up to `seconds` for the first. If no lane can open the device, they end at
  // once, and are compiled by whoever measures them.
  std::vector<CompileJob> take(double seconds);

  // Stops all jobs that have not ended, and gives them back.
  std::vector<CompileJob> cancel();

  // Submitted, and not yet taken.
  int outstanding() const { return outstanding_; }
  int lanes() const { return static_cast<int>(threads_.size()); }

 private:
  void run_lane(Worker worker, bool starts_early);
  void serve(Worker& worker);
  bool compile(Worker& worker, CompileJob& job);

  std::function<void(const std::string&)> warn_;
  std::atomic<bool> has_told_of_waiting_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<CompileJob> waiting_;
  std::vector<CompileJob> ended_;
  int running_ = 0;
  int live_lanes_;
  int outstanding_ = 0;
  std::atomic<bool> cancelling_ = false;
  bool closing_ = false;
  std::vector<std::jthread> threads_;  // Last, so that they are joined first.
};

}  // namespace tilefit
