#include "kernels/core/choice.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"

namespace tilefit {

Verdict check_choice(const Choice& choice, Setting setting) {
  if (const Verdict verdict = choice.variant->check(choice.config, setting); !verdict) return verdict;
  for (const Child& child : choice.variant->children(setting.problem)) {
    const auto chosen = choice.children.find(child.role);
    if (chosen == choice.children.end()) return reject("no kernel is chosen for one of its products");
    if (chosen->second.variant->is_library()) return reject("a library cannot run one of its products");
    if (const Verdict verdict = check_choice(chosen->second, {child.problem, setting.device}); !verdict) return verdict;
  }
  return accept();
}

std::unique_ptr<Plan> build_plan(const Choice& choice, const Problem& problem, BuildContext context) {
  const Verdict verdict = check_choice(choice, {problem, context.compiler.device().info()});
  if (!verdict) fail(Fault::unsupported, "{}", verdict.reason);
  std::unique_ptr<Plan> plan;
  std::vector<UsedKernel> kernels =
      context.compiler.kernels_used_by([&] { plan = choice.variant->build(choice, problem, context); });
  if (context.parts != nullptr) context.parts->push_back({choice, problem, std::move(kernels)});
  if (plan->workspace_bytes() > context.workspace_limit) {
    fail(Fault::unsupported, "it needs {} bytes of workspace, and the limit is {}", plan->workspace_bytes(),
         context.workspace_limit);
  }
  return plan;
}

double fit_of(const Choice& choice, Setting setting) {
  double fit = choice.variant->fit(choice.config, setting);
  const std::vector<Child> children = choice.variant->children(setting.problem);
  for (const Child& child : children) {
    fit *= std::pow(fit_of(choice.children.at(child.role), {child.problem, setting.device}),
                    1 / static_cast<double>(children.size()));
  }
  return fit;
}

std::vector<Source> sources_of(const Choice& choice, Setting setting) {
  std::vector<Source> sources{choice.variant->source(choice.config, setting)};
  for (const Child& child : choice.variant->children(setting.problem)) {
    std::ranges::move(sources_of(choice.children.at(child.role), {child.problem, setting.device}),
                      std::back_inserter(sources));
  }
  return sources;
}

std::string source_hash_of(const Choice& choice, std::string_view backend) {
  std::string hash(choice.variant->source_hash(backend));
  for (const auto& [role, child] : choice.children) hash = hash_of(hash.append(source_hash_of(child, backend)));
  return hash;
}

std::string describe_config(const Choice& choice) {
  std::string text;
  for (size_t i = 0; i < choice.config.size(); ++i) {
    text += fmt::format("{}{}={}", i > 0 ? " " : "", choice.variant->axes()[i].name, choice.config[i]);
  }
  return text;
}

}  // namespace tilefit
