// One algorithm with its parameter space, its rules, its source and its plan builder: the only description of it.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "device/compiler.hpp"
#include "kernels/core/cost.hpp"
#include "kernels/core/plan.hpp"
#include "kernels/core/problem.hpp"

namespace tilefit {

class Variant;

struct Axis {
  std::string_view name;
  std::vector<int> values;   // Ascending.
  bool compiled = true;      // Whether it is a macro of the source. Other parameters cost no new program.
  bool per_call = false;     // Whether a cost model chooses its value for each problem. No rule may depend on it.
  bool is_optional = false;  // Whether the stored text leaves its base value out.

  bool has(int value) const { return std::ranges::binary_search(values, value); }
};

// One value for each axis of a variant.
using Config = std::vector<int>;

// A variant, its config, and the choices for the products that it hands to other variants, by role.
struct Choice {
  const Variant* variant = nullptr;
  Config config;
  std::map<std::string, Choice> children;
  bool operator==(const Choice&) const = default;
};

// A role in a variant's algorithm, and a problem that is typical of it.
struct Child {
  std::string role;
  Problem problem;
};

// Why a config is refused; empty if it is not.
struct Verdict {
  std::string_view reason;
  explicit operator bool() const { return reason.empty(); }
};
constexpr Verdict accept() { return {}; }
constexpr Verdict reject(std::string_view reason) { return {reason}; }

// A problem on a device: what rules, defaults and sources depend on.
struct Setting {
  const Problem& problem;
  const DeviceInfo& device;

  bool on_cpu() const { return device.kind == DeviceKind::cpu; }
};

// A cap, of which a handle allocates only what its plans use. Repacked operands are what needs much.
inline Size default_workspace_limit(const DeviceInfo& device) {
  constexpr Size least = Size{64} << 20;
  if (device.kind == DeviceKind::cpu) return least;
  return std::clamp(std::min(device.memory_bytes / 32, device.max_allocation), least, Size{1} << 30);
}

// What one variant adds to a plan.
struct PlanPart {
  Choice choice;
  Problem problem;
  std::vector<UsedKernel> kernels;  // Without those of its children, which are parts too.
};

struct BuildContext {
  Compiler& compiler;
  Size workspace_limit = default_workspace_limit(compiler.device().info());
  std::vector<PlanPart>* parts = nullptr;  // If there is one, it receives each part, after its children.
};

class Variant {
 public:
  virtual ~Variant() = default;

  virtual std::string_view name() const = 0;
  virtual Op op() const = 0;
  // A vendor's library. It is never a default, a child or a winner, but may be stored beside a winner that it beat.
  virtual bool is_library() const { return false; }
  virtual const std::vector<Axis>& axes() const = 0;

  // The values for parameters that a stored config lacks, because it is older than they are.
  virtual Config base_config() const = 0;

  // Changes with the device source, the back end's dialect and the variant's revision, which makes its trials stale.
  virtual std::string_view source_hash(std::string_view backend) const = 0;

  // Whether the config lies in the space and gives right results here.
  virtual Verdict check(const Config& config, Setting setting) const = 0;
  // The same, but sooner, for a config that is known to lie in the space.
  virtual Verdict check_within_space(const Config& config, Setting setting) const { return check(config, setting); }

  // For an accepted config: the one that stands for all that run the same way on this problem.
  virtual Config canonical(const Config& config, Setting setting) const = 0;

  // For an accepted config: whether the search should spend time on it.
  virtual Verdict worth_trying(const Config& config, Setting setting) const = 0;

  // Whether this variant should be the default, if no earlier one in the registry is.
  virtual bool suits(Setting setting) const = 0;
  // Whether a portfolio that has no other variant should still be used.
  virtual bool may_stand_in(Setting setting) const { return suits(setting); }

  // Accepted configs to start from. The first is safe on any device of the kind, and is the variant's default.
  virtual std::vector<Config> suggestions(Setting setting) const = 0;

  // A rough estimate of the share of the device's speed that a config reaches on this shape.
  virtual double fit(const Config& config, Setting setting) const = 0;

  // Only a variant that has cost terms can be in a portfolio.
  virtual CostTerms cost_terms() const { return {}; }
  // For an accepted config: how often each of them occurs. All are 0 for a problem that it is far too slow for.
  virtual Costs costs(const Config& /*config*/, Setting /*setting*/) const { return {}; }

  virtual std::vector<Child> children(const Problem& /*problem*/) const { return {}; }

  virtual Source source(const Config& config, Setting setting) const = 0;

  // For a choice that `check` accepts. Throws Fault::build or Fault::unsupported.
  virtual std::unique_ptr<Plan> build(const Choice& choice, const Problem& problem, BuildContext context) const = 0;
};

}  // namespace tilefit
