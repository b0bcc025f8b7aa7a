// What is done with a choice as a whole, its children included: check, build, hash, write and read.
#pragma once

#include <string>
#include <vector>

#include "kernels/core/operation.hpp"
#include "kernels/registry.hpp"

namespace tilefit {

Verdict check_choice(const Choice& choice, Setting setting);

// Throws Fault::unsupported where a rule, the compiled kernel or the workspace limit refuses; or Fault::build.
std::unique_ptr<Plan> build_plan(const Choice& choice, const Problem& problem, BuildContext context);

// The variants' estimates of their speed, as one figure.
double fit_of(const Choice& choice, Setting setting);

// The programs that the choice needs for this problem.
std::vector<Source> sources_of(const Choice& choice, Setting setting);

std::string source_hash_of(const Choice& choice, std::string_view backend);

// A choice as it is stored. Both objects hold only names and integers.
struct ChoiceText {
  std::string kernel;
  std::string config;    // {"tile_m":128,...}
  std::string children;  // {"panel":{"kernel":...,"config":{...},"children":{}},...}
  std::string joined() const { return kernel + config + children; }
};

ChoiceText text_of(const Choice& choice);

// Throws Fault::invalid_argument for text that names an unknown kernel or parameter, or is not of that form.
Choice parse_choice(const Registry& registry, const ChoiceText& text);

// "tile_m=128 tile_n=64", for people.
std::string describe_config(const Choice& choice);

}  // namespace tilefit
