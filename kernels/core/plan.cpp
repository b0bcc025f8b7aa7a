#include "kernels/core/plan.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"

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

Launcher::Launcher(std::shared_ptr<Program> program, const std::string& kernel, int group_size, Compiler& compiler,
                   KernelTraits traits)
    : program_(std::move(program)),
      kernel_(compiler.kernel(*program_, kernel, traits)),
      group_size_(group_size),
      most_groups_(compiler.device().info().max_launch_items / group_size) {
  const int limit = std::min(kernel_.max_group_size, compiler.device().info().max_group_size);
  if (group_size > limit) {
    fail(Fault::unsupported, "{} was compiled for work-groups of at most {}, not {}", kernel, limit, group_size);
  }
}

Launcher Launcher::in_clusters(int groups) const {
  Launcher clustered = *this;
  clustered.kernel_.traits.cluster = groups;
  return clustered;
}

Launcher Launcher::spread_evenly(Size groups, const DeviceInfo& device) const {
  // Beyond this, one more matters little.
  constexpr Size largest_share = 8;
  const Size share = ceil_div(groups, device.hardware.compute_units);
  Launcher spread = *this;
  if (device.overlaps_launches && kernel_.traits.starts_early && share > 0 && share <= largest_share) {
    // Each takes a little more than it asks for, so that one more does not fit.
    const Size bytes = device.unit_local_bytes / (share + 1) / 128 * 128;
    spread.kernel_.traits.pool_bytes += std::max<Size>(0, bytes - kernel_.local_bytes);
  }
  return spread;
}

void Launcher::launch(Queue& queue, Size groups, std::span<Argument> arguments) const {
  for (Size first = 0; first < groups; first += most_groups_) {
    arguments[0] = first;
    queue.launch(kernel_, std::min(most_groups_, groups - first), group_size_, arguments);
  }
}

Launcher launcher_within_limits(const Source& source, const std::string& kernel, int wanted, Compiler& compiler,
                                KernelTraits traits) {
  for (int limit = std::min(wanted, compiler.device().info().max_group_size);;) {
    const auto group_size = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(1, limit))));
    Source sized = source;
    sized.define("group_size", group_size);
    std::shared_ptr<Program> program = compiler.program(sized);
    limit = program->kernel(kernel, traits).max_group_size;
    if (limit >= group_size || group_size == 1) return {std::move(program), kernel, group_size, compiler, traits};
  }
}

}  // namespace tilefit
