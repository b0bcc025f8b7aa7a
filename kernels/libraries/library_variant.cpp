#include "kernels/libraries/library_variant.hpp"

#include <numeric>

#include "kernels/core/fixed_variant.hpp"
#include "kernels/libraries/adapters.hpp"

namespace tilefit {
namespace {

// A library's plan, with the library that it needs.
class LibraryPlan final : public Plan {
 public:
  LibraryPlan(std::shared_ptr<Library> library, std::unique_ptr<Plan> plan)
      : library_(std::move(library)), plan_(std::move(plan)) {}

  void enqueue(Queue& queue, const Operands& operands) const override { plan_->enqueue(queue, operands); }
  Size workspace_bytes() const override { return plan_->workspace_bytes(); }

 private:
  std::shared_ptr<Library> library_;
  std::unique_ptr<Plan> plan_;
};

class LibraryVariant final : public FixedVariant {
 public:
  // Without `takes_batches`, its batched call allocates, which a prepared call must not, or writes outside the
  // triangle.
  LibraryVariant(std::string_view name, Scope scope, bool takes_batches, std::vector<Axis> axes = {})
      : FixedVariant(name, std::move(scope), std::move(axes)), takes_batches_(takes_batches) {}

  bool is_library() const override { return true; }
  bool suits(Setting /*setting*/) const override { return false; }
  std::vector<Config> suggestions(Setting /*setting*/) const override { return {}; }

  Verdict check(const Config& config, Setting setting) const override {
    const Problem& p = setting.problem;
    if (entry() == nullptr || entry()->backend != setting.device.software.backend) {
      return reject("the library does not run on this back end");
    }
    const bool has_call = FixedVariant::check(config, setting) && p.op->flops(p) > 0;
    if (!has_call || (p.batch > 1 && !takes_batches_)) return reject("the library has no such call");
    if (!axes().empty() && !axes().front().has(config.at(0))) return reject("a value is outside the space");
    return accept();
  }

  Verdict worth_trying(const Config& /*config*/, Setting setting) const override {
    if (setting.on_cpu()) return reject("it is made for GPUs, and compiles slowly on a CPU");
    return accept();
  }

  std::unique_ptr<Plan> build(const Choice& choice, const Problem& problem, BuildContext context) const override {
    std::shared_ptr<void>& loaded = context.compiler.companion(std::string(name()));
    if (!loaded) loaded = load(context.compiler.device());
    const auto library = std::static_pointer_cast<Library>(loaded);
    std::vector<std::unique_ptr<Plan>> plans = library->plans(problem);
    if (plans.empty()) fail(Fault::unsupported, "{} has no call for {}", name(), describe(problem));
    const size_t way = choice.config.empty() ? 0 : choice.config.front();
    if (way >= plans.size()) fail(Fault::unsupported, "{} has only {} suggestions here", name(), plans.size());
    return std::make_unique<LibraryPlan>(library, std::move(plans[way]));
  }

 private:
  const LibraryEntry* entry() const { return find_library(name()); }

  std::shared_ptr<Library> load(Device& device) const {
    try {
      return entry()->load(device, {.keeps_numerics = true});
    } catch (const Error& error) {
      throw error.fault() == Fault::no_device ? Error(Fault::unsupported, error.what()) : Error(error);
    }
  }

  bool takes_batches_;
};

Axis suggestion_axis(int count) {
  Axis axis{"suggestion", std::vector<int>(count), false};
  std::iota(axis.values.begin(), axis.values.end(), 0);
  return axis;
}

}  // namespace

const Variant& cublas_variant() {
  static const LibraryVariant variant("cublas", library_gemm(), true);
  return variant;
}

const Variant& cublaslt_variant() {
  static const LibraryVariant variant("cublaslt", library_gemm(), true, {suggestion_axis(cublaslt_suggestions)});
  return variant;
}

const Variant& cusolver_variant() {
  static const LibraryVariant variant("cusolver", library_potrf(), false);
  return variant;
}

const Variant& clblast_variant() {
  static const LibraryVariant variant("clblast", library_gemm(), false);
  return variant;
}

std::vector<Choice> ways_of(const Variant& library) {
  if (library.axes().empty()) return {{&library}};
  std::vector<Choice> ways;
  for (const int value : library.axes().front().values) ways.push_back({&library, {value}});
  return ways;
}

std::string name_of_way(const Choice& way) {
  if (way.config.empty()) return std::string(way.variant->name());
  return fmt::format("{}_{}", way.variant->name(), way.config.front());
}

std::optional<Choice> find_way(const Registry& registry, std::string_view name) {
  for (const Variant* variant : registry) {
    if (!variant->is_library() || !name.starts_with(variant->name())) continue;
    for (Choice& way : ways_of(*variant)) {
      if (name_of_way(way) == name) return std::move(way);
    }
  }
  return std::nullopt;
}

Choice on_other_sizes(const Choice& choice) {
  return choice.variant->is_library() ? ways_of(*choice.variant).front() : choice;
}

}  // namespace tilefit
