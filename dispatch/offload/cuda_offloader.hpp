// Decides whether a call of cuBLAS or cuSOLVER runs on tilefit's kernels, and enqueues it.
#pragma once

#include <map>

#include "dispatch/api/handle.hpp"
#include "dispatch/offload/call_log.hpp"
#include "dispatch/offload/leads.hpp"
#include "dispatch/preload/offer.hpp"

namespace tilefit {

class CudaOffloader {
 public:
  explicit CudaOffloader(CallLog& log);

  int answer(const preload::Offer& offer);

 private:
  // For one problem: a plan, or why there is none.
  struct Decision {
    std::shared_ptr<const PlannedCall> planned;
    std::string_view obstacle;
  };

  // For one of the program's CUDA contexts. Without a handle, nothing is taken there.
  struct Card {
    std::unique_ptr<tilefit_handle_s> handle;
    std::optional<Leads> leads;
    std::optional<Recorder> unprepared;
    std::array<std::unordered_map<Problem, Decision, ProblemHash>, 2> decisions;  // By Batching.
  };

  // Gives why the call was not enqueued; empty if it was. Throws if it was in part.
  std::string_view try_call(const preload::Offer& offer, Call& call);
  Card open_card(preload::Mode mode);
  Decision decide(Card& card, Call call, preload::Mode mode);

  CallLog& log_;
  const bool may_use_tf32_;
  std::mutex mutex_;
  std::map<unsigned long long, Card> cards_;  // By a number that no later context has.
};

}  // namespace tilefit
