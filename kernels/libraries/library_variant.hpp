// Vendors' libraries as variants, so that they are verified, timed and run as our kernels are. A library has one
// parameter at most, which numbers its ways to run a problem.
#pragma once

#include <optional>

#include "kernels/registry.hpp"

namespace tilefit {

// Building a plan throws Fault::unsupported where the library is not installed, or has no such way for the problem.
const Variant& cublas_variant();
const Variant& cublaslt_variant();
const Variant& cusolver_variant();
const Variant& clblast_variant();

// All that the library may have, the one that it recommends first.
std::vector<Choice> ways_of(const Variant& library);

// As it is stored beside a winner: "cublas", "cublaslt_3".
std::string name_of_way(const Choice& way);
std::optional<Choice> find_way(const Registry& registry, std::string_view name);

// What stands for a choice on the sizes of a check. A library's ways for one problem have nothing to do with those for
// another, of which there may be fewer, so its first stands for all. Any other choice stands for itself.
Choice on_other_sizes(const Choice& choice);

}  // namespace tilefit
