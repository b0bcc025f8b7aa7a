#include "kernels/plan.hpp"

#include <algorithm>

#include "device/error.hpp"

namespace tilefit {
namespace {

class FunctionPlan final : public Plan {
 public:
  FunctionPlan(std::function<void(Queue&, const Operands&)> enqueue, Size workspace_bytes)
      : enqueue_(std::move(enqueue)), workspace_bytes_(workspace_bytes) {}
  void enqueue(Queue& queue, const Operands& operands) const override { enqueue_(queue, operands); }
  Size workspace_bytes() const override { return workspace_bytes_; }

 private:
  std::function<void(Queue&, const Operands&)> enqueue_;
  Size workspace_bytes_;
};

}  // namespace

std::unique_ptr<Plan> plan_of(std::function<void(Queue&, const Operands&)> enqueue, Size workspace_bytes) {
  return std::make_unique<FunctionPlan>(std::move(enqueue), workspace_bytes);
}

Launcher::Launcher(std::shared_ptr<Program> program, const std::string& kernel, int group_size,
                   const DeviceInfo& device, KernelTraits traits)
    : program_(std::move(program)), kernel_(&program_->kernel(kernel, traits)), group_size_(group_size) {
  const int limit = std::min(kernel_->max_group_size, device.max_group_size);
  if (group_size > limit) {
    fail(Fault::unsupported, "{} was compiled for work-groups of at most {}, not {}", kernel, limit, group_size);
  }
}

void Launcher::launch(Queue& queue, Size groups, std::span<Argument> arguments) const {
  const Size most = (Size{1} << 30) / group_size_;  // Some devices count work-items in 32 bits.
  for (Size first = 0; first < groups; first += most) {
    arguments[0] = first;
    queue.launch(*kernel_, std::min(most, groups - first), group_size_, arguments);
  }
}

}  // namespace tilefit
