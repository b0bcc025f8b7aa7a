#include "kernels/core/composite.hpp"

#include "kernels/core/choice.hpp"

namespace tilefit {
namespace {

class SequencePlan final : public Plan {
 public:
  void add(std::unique_ptr<Plan> plan, Operands (*operands)(const Operands&)) {
    workspace_bytes_ = std::max(workspace_bytes_, plan->workspace_bytes());
    steps_.emplace_back(std::move(plan), operands);
  }

  void enqueue(Queue& queue, const Operands& x) const override {
    for (const auto& [plan, operands] : steps_) plan->enqueue(queue, operands(x).with(x.workspace));
  }

  Size workspace_bytes() const override { return workspace_bytes_; }

 private:
  std::vector<std::pair<std::unique_ptr<Plan>, Operands (*)(const Operands&)>> steps_;
  Size workspace_bytes_ = 0;
};

}  // namespace

std::vector<Child> Composite::children(const Problem& problem) const {
  std::vector<Child> children(parts_.size());
  std::ranges::transform(parts_, children.begin(), [&](const Part& part) {
    return Child{std::string(part.role), part.problem(problem)};
  });
  return children;
}

std::unique_ptr<Plan> Composite::build(const Choice& choice, const Problem& problem, BuildContext context) const {
  auto plan = std::make_unique<SequencePlan>();
  for (const Part& part : parts_) {
    plan->add(build_plan(choice.children.at(std::string(part.role)), part.problem(problem), context), part.operands);
  }
  return plan;
}

}  // namespace tilefit
