// A variant's default on the tuner's operands.
#pragma once

#include "tests/support/rig.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit::test {

class DefaultRun {
 public:
  DefaultRun(const Rig& rig, Compiler& compiler, const Variant& variant, const Problem& problem)
      : queue_(rig.queue()),
        fixture_(problem, Check::full_size, compiler, rig.queue()),
        plan_(build_plan(with_children(variant, variant.suggestions({problem, rig.device().info()}).at(0), problem,
                                       first_defaults(built_in_variants(), rig.device().info())),
                         problem, {compiler})),
        workspace_(rig.device().allocate(plan_->workspace_bytes())) {}

  std::string bits() {
    const Operands operands = fixture_.operands().with(workspace_.get());
    std::string bytes(fixture_.bytes_in(slot::c), '\0');
    fixture_.reset_output();
    plan_->enqueue(queue_, operands);
    queue_.read(bytes.data(), operands.c.memory, 0, std::ssize(bytes));
    return bytes;
  }

  bool is_right() { return fixture_.error() <= error_limit; }

 private:
  Queue& queue_;
  Fixture fixture_;
  std::unique_ptr<Plan> plan_;
  Buffer workspace_;
};

}  // namespace tilefit::test
