// A handle on host memory. It works in place where the device shares that memory, and else on copies, block by block.
#pragma once

#include "dispatch/api/handle.hpp"
#include "dispatch/host/block_copier.hpp"
#include "dispatch/host/blocking.hpp"
#include "dispatch/select/tuned_settings.hpp"

namespace tilefit {

class HostHandle final : public tilefit_handle_s {
 public:
  HostHandle(std::unique_ptr<ProgrammableDevice> opened, const tilefit_options_s& options);

  void* allocate_pinned(Size bytes) override;
  void free_pinned(void* memory) override;

  bool works_in_place() const { return shares_memory_; }
  // Overrides the tuned one. No call may be running.
  void set_block_edge(Type type, Size edge) { tuned_.set_block_edge(type, edge); }

 private:
  void arrange(Call& call) override;
  void before_setup() override;
  void execute(const Call& call, const Plan* plan, const Destination& to) override;
  Size operand_bytes_held() const override;

  void arrange_blocks(const Call& call, Size room);
  void allocate_slots(Size room);
  void run_blocks(const Call& call, Memory workspace);
  bool is_pinned(const CallOperand& operand);

  std::unique_ptr<Queue> queue_;
  bool shares_memory_;
  bool has_limit_;
  Size room_;  // For slots.
  TunedSettings tuned_;
  BlockCopier uploads_;
  BlockCopier downloads_;
  BySlot<std::vector<GrowingBuffer>> slots_;

  // Of the latest call, unless it works in place.
  std::optional<Blocking> blocking_;
  std::unordered_map<Problem, std::shared_ptr<const Plan>, ProblemHash> plans_;

  std::mutex pinned_mutex_;
  std::map<Size, std::pair<std::shared_ptr<std::byte>, Size>> pinned_;  // With their sizes, by address.
};

std::unique_ptr<HostHandle> make_host_handle(const std::string& selector, const tilefit_options_s& options);

}  // namespace tilefit
