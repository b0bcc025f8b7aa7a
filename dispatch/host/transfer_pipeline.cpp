#include "dispatch/host/transfer_pipeline.hpp"

#include <condition_variable>
#include <thread>

#include "dispatch/api/handle.hpp"

namespace tilefit {
namespace {

enum Stage { uploads, work, downloads };

class TransferPipeline {
 public:
  TransferPipeline(const Call& call, const Blocking& blocking, const Stages& stages)
      : call_(call), blocking_(blocking), stages_(stages) {}

  void run() {
    if (blocking_.is_whole()) {
      for (const Stage stage : {uploads, work, downloads}) run_stage(stage);
    } else {
      std::jthread downloader;
      const std::jthread uploader([&] { run_stage(uploads); });
      guarded([&] { downloader = std::jthread([&] { run_stage(downloads); }); });
      run_stage(work);
    }
    try {
      if (failure_) std::rethrow_exception(failure_);
    } catch (const std::exception& error) {
      if (has_written_) throw ResultLost(error);
      throw;
    }
  }

 private:
  struct Stopped {};

  void guarded(const std::function<void()>& action) {
    try {
      action();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      changed_.notify_all();
    }
  }

  void run_stage(Stage stage) {
    guarded([&] {
      for (BlockOrder order(call_, blocking_); const std::optional<Step> step = order.next();) {
        await(stage == downloads ? work : uploads, stage == uploads ? 0 : step->number + 1);
        for (size_t i = 0; i < call_.operands.size(); ++i) attend_to(stage, *step, i);
        if (stage == work) stages_.work(*step);
        const std::scoped_lock lock(mutex_);
        ++done_[stage];
        changed_.notify_all();
      }
    });
  }

  // Whoever fills a slot first waits until its old block has been used, and brought home if it is an output.
  void attend_to(Stage stage, const Step& step, size_t i) {
    const CallOperand& operand = call_.operands[i];
    if (!operand.is_used()) return;
    if (step.uses[i].is_new && stage == (operand.is_read ? uploads : work)) {
      await(operand.is_written ? downloads : work, step.uses[i].steps_before);
      if (operand.is_read) stages_.upload(step, i);
    }
    if (stage == downloads && step.ends_sum && operand.is_written) {
      has_written_ = true;
      stages_.download(step, i);
    }
  }

  void await(Stage stage, Size steps) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || done_[stage] >= steps; });
    if (failure_) throw Stopped{};
  }

  const Call& call_;
  const Blocking& blocking_;
  const Stages& stages_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::array<Size, 3> done_{};
  std::exception_ptr failure_;
  bool has_written_ = false;
};

}  // namespace

void run_transfer_pipeline(const Call& call, const Blocking& blocking, const Stages& stages) {
  TransferPipeline(call, blocking, stages).run();
}

}  // namespace tilefit
