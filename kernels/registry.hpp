// The table of variants.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "kernels/core/variant.hpp"

namespace tilefit {

// Whether vendors' libraries may run.
enum class Kernels { own, any };

// In the order in which they are offered as defaults.
using Registry = std::vector<const Variant*>;

const Registry& built_in_variants();

// Null for a name that the registry lacks.
const Variant* find_variant(const Registry& registry, std::string_view name);

// Chooses for a product that another variant hands on.
using Resolver = std::function<Choice(const Problem&)>;

Choice with_children(const Variant& variant, Config config, const Problem& problem, const Resolver& resolve);

// The first that suits the problem and can run it; null if none does.
const Variant* leading_variant(const Registry& registry, Setting setting);
// Whether the variant leads, or has a suggestion that is worth trying.
bool is_contender(const Variant& variant, const Registry& registry, Setting setting);
// Gives each product its first default. It refers to both arguments.
Resolver first_defaults(const Registry& registry, const DeviceInfo& device);

// What to run where nothing was tuned, the best first and the most modest last. Without a resolver, children get
// their own first default.
std::vector<Choice> default_choices(const Registry& registry, Setting setting, const Resolver& resolve = {});

}  // namespace tilefit
