// The ranks of an MPI job, and the JSON that passes between them. All that knows MPI is behind this.
#pragma once

#include <functional>
#include <mutex>
#include <stop_token>

#include "tuner/worker/protocol.hpp"

namespace tilefit {

// A rank that leaves without `finish` makes the launcher end the others, which would wait for it otherwise.
class World {
 public:
  World();
  void finish();

  int rank() const { return rank_; }
  int size() const { return size_; }
  std::string host() const;

  // Each rank's message, for each rank. Only before any `ask`.
  std::vector<Message> exchange(const Message& ours) const;

  // On ranks other than 0, from any thread: rank 0's answer.
  Message ask(const Message& request);
  // On rank 0, from one thread, until it is told to stop.
  void serve(const std::function<Message(const Message&)>& answer, const std::stop_token& stop);

 private:
  int rank_ = 0;
  int size_ = 1;
  std::mutex mutex_;
};

}  // namespace tilefit
