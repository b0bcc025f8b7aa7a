// Lets a variant be written against a struct of named parameters. Each is declared once, by `axis`, and that line
// drives the search, the macro in the device source and the stored text.
#pragma once

#include <algorithm>

#include "kernels/core/fingerprint.hpp"
#include "kernels/core/scope.hpp"

namespace tilefit {

template <class Params>
struct Parameter {
  Axis axis;
  int Params::*member;
};

template <class Params>
Parameter<Params> axis(std::string_view name, int Params::*member, std::vector<int> values) {
  return {{name, std::move(values), true}, member};
}

// A parameter that only the host's side of the plan reads.
template <class Params>
Parameter<Params> launch_axis(std::string_view name, int Params::*member, std::vector<int> values) {
  return {{name, std::move(values), false}, member};
}

// A launch parameter that a cost model chooses for each problem. A variant has one at most.
template <class Params>
Parameter<Params> per_call_axis(std::string_view name, int Params::*member, std::vector<int> values) {
  return {{name, std::move(values), false, true}, member};
}

// A parameter of a variant that was released without it. At its base value, configs keep the text under which their
// trials, quarantines and bans are stored.
template <class Params>
Parameter<Params> optional_axis(std::string_view name, int Params::*member, std::vector<int> values) {
  return {{name, std::move(values), true, false, true}, member};
}

// How many scalars fill one of a CPU's vector registers.
inline int native_lanes(Setting setting) {
  return std::clamp(setting.device.vector_bytes / bytes_of(arithmetic_of(setting.problem.type)), 2, 16);
}

// For a SERIAL_KERNEL.
inline Verdict check_serial_groups(Setting setting) {
  if (!setting.on_cpu()) return reject("work-groups of one need a CPU");
  return setting.device.cuts_loops_short ? reject("the device would cut its long loops short") : accept();
}

// The shapes that pass `admits`, the highest `score` first.
template <class Params, class Admits, class Score>
std::vector<Params> best_of(const std::vector<Params>& shapes, size_t most, Admits admits, Score score) {
  std::vector<std::pair<double, size_t>> scored;
  for (size_t i = 0; i < shapes.size(); ++i) {
    if (admits(shapes[i])) scored.emplace_back(-score(shapes[i]), i);
  }
  std::ranges::sort(scored);
  std::vector<Params> best(std::min(most, scored.size()));
  for (size_t i = 0; i < best.size(); ++i) best[i] = shapes[scored[i].second];
  return best;
}

template <class Params>
class VariantOf : public Variant {
 public:
  struct Description {
    std::string_view name;
    Scope scope;
    int revision;  // Raise it when the host's side of the plan changes what a config does.
    std::vector<std::string_view> files;
    std::vector<std::string_view> helper_files;  // Of the other programs that its plans may run.
    std::vector<Parameter<Params>> parameters;
    CostTerms cost_terms;
  };

  explicit VariantOf(Description description)
      : description_(std::move(description)), hashes_(description_.revision, all_files()) {
    for (const Parameter<Params>& parameter : description_.parameters) axes_.push_back(parameter.axis);
  }

  std::string_view name() const final { return description_.name; }
  Op op() const final { return description_.scope.op(); }
  const std::vector<Axis>& axes() const final { return axes_; }
  Config base_config() const final { return config_of(Params{}); }
  std::string_view source_hash(std::string_view backend) const final { return hashes_.for_backend(backend); }

  Verdict check(const Config& config, Setting setting) const final {
    if (const Verdict verdict = description_.scope.admits(setting.problem); !verdict) return verdict;
    for (size_t i = 0; i < axes_.size(); ++i) {
      if (!axes_[i].has(config.at(i))) return reject("a value is outside the space");
    }
    return rules(params_of(config), setting);
  }

  Verdict check_within_space(const Config& config, Setting setting) const final {
    const Verdict verdict = description_.scope.admits(setting.problem);
    return verdict ? rules(params_of(config), setting) : verdict;
  }

  Config canonical(const Config& config, Setting setting) const final {
    return config_of(simplify(params_of(config), setting));
  }

  Verdict worth_trying(const Config& config, Setting setting) const final {
    return canonical(config, setting) == config
               ? prune(params_of(config), {typical_of(setting.problem), setting.device})
               : reject("another config runs the same way");
  }

  double fit(const Config& config, Setting setting) const final {
    return estimate(params_of(config), {typical_of(setting.problem), setting.device});
  }

  CostTerms cost_terms() const final { return description_.cost_terms; }
  Costs costs(const Config& config, Setting setting) const final { return count(params_of(config), setting); }

  std::vector<Config> suggestions(Setting setting) const final {
    std::vector<Config> configs;
    if (!description_.scope.admits(setting.problem)) return configs;
    for (const Params& params : suggest({typical_of(setting.problem), setting.device})) {
      if (!check(config_of(params), setting)) continue;
      Config config = config_of(simplify(params, setting));
      if (std::ranges::count(configs, config) == 0) configs.push_back(std::move(config));
    }
    return configs;
  }

  Source source(const Config& config, Setting setting) const final {
    Source source = source_for(name(), setting.problem.type, description_.files);
    for (size_t i = 0; i < axes_.size(); ++i) {
      if (axes_[i].compiled) source.define(axes_[i].name, config[i]);
    }
    define_derived(source, params_of(config), setting);
    return source;
  }

  std::unique_ptr<Plan> build(const Choice& choice, const Problem& problem, BuildContext context) const final {
    const Setting setting{problem, context.compiler.device().info()};
    return plan(
        {params_of(choice.config), setting, context.compiler.program(source(choice.config, setting)), choice, context});
  }

 protected:
  struct Parts {
    Params params;
    Setting setting;
    std::shared_ptr<Program> program;
    const Choice& choice;
    BuildContext context;

    Launcher launcher(const std::string& kernel, int group_size, KernelTraits traits = {}) const {
      return {program, kernel, group_size, context.compiler, traits};
    }
  };

  virtual Verdict rules(const Params& params, Setting setting) const = 0;
  virtual Params simplify(Params params, Setting /*setting*/) const { return params; }
  virtual Verdict prune(const Params& /*params*/, Setting /*setting*/) const { return accept(); }
  virtual double estimate(const Params& params, Setting setting) const = 0;
  virtual Costs count(const Params& /*params*/, Setting /*setting*/) const { return {}; }
  virtual std::vector<Params> suggest(Setting setting) const = 0;
  virtual void define_derived(Source& /*source*/, const Params& /*params*/, Setting /*setting*/) const {}
  virtual std::unique_ptr<Plan> plan(const Parts& parts) const = 0;

  Config config_of(const Params& params) const {
    Config config;
    for (const Parameter<Params>& parameter : description_.parameters) config.push_back(params.*parameter.member);
    return config;
  }

 private:
  std::vector<std::string_view> all_files() const {
    std::vector<std::string_view> files{element_source()};
    files.insert(files.end(), description_.files.begin(), description_.files.end());
    files.insert(files.end(), description_.helper_files.begin(), description_.helper_files.end());
    return files;
  }

  Params params_of(const Config& config) const {
    Params params;
    for (size_t i = 0; i < axes_.size(); ++i) params.*description_.parameters[i].member = config[i];
    return params;
  }

  Description description_;
  std::vector<Axis> axes_;
  SourceHashes hashes_;
};

}  // namespace tilefit
