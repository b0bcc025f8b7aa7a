#include "apps/input/problem_selection.hpp"

#include <algorithm>

#include "apps/input/workload.hpp"
#include "apps/output/text_output.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/core/operation.hpp"
#include "tuner/portfolio/shapes.hpp"
#include "tuner/run/default_workload.hpp"

namespace tilefit {
namespace {

template <class Enum>
std::vector<Enum> names_in(const Arguments& arguments, const std::string& option) {
  std::vector<Enum> values;
  for (const std::string& name : arguments.list(option)) values.push_back(parse_name<Enum>(name));
  return values;
}

template <class T>
std::vector<T> or_else(std::vector<T> values, std::vector<T> fallback) {
  return values.empty() ? fallback : values;
}

// One number stands for all of the operation's sizes.
void set_sizes(Problem& p, const std::string& shape) {
  std::vector<Size*> wanted{&p.n};
  if (p.op->has_m) wanted.insert(wanted.begin(), &p.m);
  if (p.op->has_k) wanted.push_back(&p.k);
  std::vector<Size> sizes;
  const std::string lower = lower_case(shape);
  for (const std::string_view part : split(lower, 'x')) sizes.push_back(parse_integer(trim(part)).value_or(0));
  const std::string form =
      wanted.size() == 1 ? "" : fmt::format("{}N{} or ", p.op->has_m ? "Mx" : "", p.op->has_k ? "xK" : "");
  require(std::ranges::min(sizes) >= 1 && (sizes.size() == 1 || sizes.size() == wanted.size()),
          "--shape is '{}'; {} takes {}one number, from 1", printable(shape), name_of(p.op), form);
  for (size_t i = 0; i < wanted.size(); ++i) *wanted[i] = sizes[i % sizes.size()];
}

// Both transposes are one flag.
std::string flag_of(const Attribute& attribute) {
  return attribute.name.starts_with("trans") ? "trans" : std::string(attribute.name);
}

template <class Has>
std::string operations_that(Has has, std::string_view conjunction) {
  std::vector<std::string_view> names;
  for (const Op op : operations()) {
    if (has(op)) names.push_back(name_of(op));
  }
  return listed(names, conjunction);
}

// Each of the problems with each of a flag's values.
template <class Set>
std::vector<Problem> with_each(const std::vector<Problem>& problems, const std::vector<std::string>& values, Set set) {
  if (values.empty()) return problems;
  std::vector<Problem> all;
  for (const Problem& problem : problems) {
    for (const std::string& value : values) set(all.emplace_back(problem), value);
  }
  return all;
}

void set_transposes(Problem& p, const std::string& letters) {
  const bool has_second = p.op->attribute("transb") != nullptr;
  require(letters.size() == 2 || (letters.size() == 1 && !has_second), "--trans is '{}'; give two letters, such as NT",
          printable(letters));
  if (p.op->attribute("transa") != nullptr) attributes::transa.parse_into(p, letters.substr(0, 1));
  if (has_second) attributes::transb.parse_into(p, letters.substr(1));
}

}  // namespace

std::vector<OptionSpec> problem_options(std::vector<OptionSpec> own) {
  std::vector<OptionSpec> options{
      {"op", "NAME", "The operations: " + operations_that([](Op /*op*/) { return true; }, "or"), true},
      {"type", "f32,f64", "The element types, of f32, f64, c32 and c64; for GEMM also f16, bf16, e4m3 and i8", true},
      {"shape", "MxNxK", "Those of the three that the operation has, or one number for all; repeatable", true},
      {"batch", "COUNT", "Matrices in each call"},
      {"trans", "NN,NT", "The transposes of A and B; one letter where only A has one", true}};
  for (const Attribute* attribute : all_attributes()) {
    std::string values;
    for (const std::string_view value : attribute->values)
      values += fmt::format("{}{}", values.empty() ? "" : "|", value);
    if (flag_of(*attribute) != "trans")
      options.push_back({flag_of(*attribute), values, std::string(attribute->help), true});
  }
  options.insert(
      options.end(),
      {{"math", "MODE", "For f32: native, split or tf32"},
       {"workload", "FILE", "Problems, instead of --shape: a CSV file, or a log of another library"},
       {"kernels", "own|any", "Whether vendors' libraries may be chosen; any by default, but own for bench"}});
  options.insert(options.end(), own.begin(), own.end());
  return shared_options(std::move(options));
}

ProblemSelection::ProblemSelection(const Arguments& arguments, Attributes attributes)
    : ops_(names_in<Op>(arguments, "op")),
      types_(names_in<Type>(arguments, "type")),
      math_(parse_name<Math>(arguments.text("math").value_or("native"))) {
  const std::vector<Op> shaped = or_else(ops_, {Problem{}.op});
  require(!arguments.has("batch") || arguments.has("shape"), "--batch describes a --shape, and none is given");
  for (const Attribute* attribute : all_attributes()) {
    const std::string flag = flag_of(*attribute);
    if (!arguments.has(flag)) continue;
    const bool is_of_families = attributes == Attributes::also_of_families &&
                                attribute->kind != Attribute::Kind::basic && !arguments.has("shape") &&
                                !arguments.has("workload");
    if (is_of_families) of_families_.emplace_back(attribute, arguments.list(flag));
    require(is_of_families || arguments.has("shape"), "--{} describes a --shape, and none is given", flag);
    const auto has_flag = [&](Op op) { return op->attribute(flag == "trans" ? "transa" : flag) != nullptr; };
    require(std::ranges::any_of(shaped, has_flag), "--{} is for --op {}", flag, operations_that(has_flag, "and"));
  }
  require(math_ == Math::native || types_.empty() || std::ranges::count(types_, Type::f32) > 0, "--math {} is for f32",
          name_of(math_));

  if (const std::optional<std::string> file = arguments.text("workload")) {
    require(!arguments.has("shape") && !arguments.has("math"),
            "--workload names whole problems; leave out --shape and --math");
    WorkloadFile read = read_workload_file(*file);
    for (const std::string& note : read.notes) warn(note);
    named_ = std::move(read.workload);
    counts_calls_ = read.counts_calls;
    std::erase_if(named_, [&](const WeightedProblem& wanted) { return !passes_filters(wanted.problem); });
    require(!named_.empty(), "no problem of {} has that --op and --type", printable(*file));
    for (const WeightedProblem& wanted : named_) named_set_.insert(wanted.problem);
  }
  for (const Type type : or_else(types_, {Type::f32})) {
    for (const Op op : shaped) {
      for (const std::string& shape : arguments.all("shape")) add_shape(arguments, shape, op, type);
    }
  }
  try {
    for (const Type type : types_) {
      if (std::ranges::none_of(shaped, [&](Op op) { return op->types.has(type); }))
        require_kernels_for(shaped.front(), type);
    }
    for (const WeightedProblem& wanted : named_) require_kernels_for(wanted.problem.op, wanted.problem.type);
  } catch (const Error& error) {
    fail(Fault::invalid_argument, "{}, with --type", error.what());
  }
}

void ProblemSelection::add_shape(const Arguments& arguments, const std::string& shape, Op op, Type type) {
  Problem first = usual_problem(op, type);
  first.math = type == Type::f32 ? math_ : Math::native;
  first.batch = arguments.integer("batch", 1, 1, Size{1} << 40);
  set_sizes(first, shape);
  std::vector<Problem> problems{first};
  for (const Attribute* attribute : all_attributes()) {
    if (flag_of(*attribute) == "trans" || op->attribute(attribute->name) == nullptr) continue;
    problems = with_each(problems, arguments.list(flag_of(*attribute)),
                         [&](Problem& p, const std::string& value) { attribute->parse_into(p, value); });
  }
  for (Problem& p : with_each(problems, arguments.list("trans"), set_transposes)) {
    require_sensible_sizes(p);
    p.align = packed_align(p);
    if (named_set_.insert(p).second) named_.push_back({p});
  }
}

bool ProblemSelection::passes_filters(const Problem& problem) const {
  return (ops_.empty() || std::ranges::count(ops_, problem.op) > 0) &&
         (types_.empty() || std::ranges::count(types_, problem.type) > 0);
}

bool ProblemSelection::includes(const Problem& problem) const {
  return named_.empty() ? passes_filters(problem) : named_set_.contains(problem);
}

Workload ProblemSelection::workload_for(const DeviceInfo& device, const Ceilings& ceilings) const {
  if (!named_.empty()) return named_;
  Workload workload;
  if (!of_families_.empty()) {
    for (const Problem& family : families_for(device)) workload.push_back({family});
    require(!workload.empty(), "{} has no portfolios for that; name the problems with --shape or --workload",
            device.id);
    return workload;
  }
  for (const Type type : or_else(types_, default_types(device))) {
    std::vector<Problem> problems = default_workload(device, ceilings, type);
    for (const Op op : ops_)
      std::ranges::copy(workload_on_request(device, ceilings, type, op), std::back_inserter(problems));
    for (Problem& problem : problems) {
      if (type == Type::f32) problem.math = math_;
      if (passes_filters(problem)) workload.push_back({problem});
    }
  }
  return workload;
}

std::vector<Problem> ProblemSelection::families_for(const DeviceInfo& device) const {
  std::vector<Problem> families;
  if (!named_.empty()) return families;
  for (const Type type : or_else(types_, default_types(device))) {
    for (const Op op : operations()) {
      for (const Problem& family :
           families_of(built_in_variants(), device, op, type, type == Type::f32 ? math_ : Math::native)) {
        if (passes_filters(family) && std::ranges::count(families, family) == 0) families.push_back(family);
      }
    }
  }
  for (const auto& given : of_families_) {
    const Attribute* named = given.first;
    std::erase_if(families, [&](const Problem& family) { return family.op->attribute(named->name) != named; });
    families =
        with_each(families, given.second, [&](Problem& p, const std::string& value) { named->parse_into(p, value); });
  }
  for (const Problem& family : families) require_sensible_sizes(family);
  return families;
}

Workload ProblemSelection::beside_portfolios(const DeviceInfo& device, const Ceilings& ceilings) const {
  const std::vector<Problem> families = families_for(device);
  Workload workload = workload_for(device, ceilings);
  std::erase_if(workload, [&](const WeightedProblem& wanted) {
    const Setting setting{wanted.problem, device};
    return std::ranges::count(families, family_of(setting)) > 0 && is_modelled(built_in_variants(), setting);
  });
  return workload;
}

Workload ProblemSelection::random_workload(const DeviceInfo& device, Size count, std::uint64_t seed) const {
  std::vector<Problem> kinds;
  for (const Type type : or_else(types_, default_types(device))) {
    for (const Op op : or_else(ops_, {Problem{}.op})) {
      const Problem kind{op, type, type == Type::f32 ? math_ : Math::native};
      if (op->families != nullptr && op->types.has(type) && (!needs_f64(type) || device.has_f64) &&
          passes_filters(kind))
        kinds.push_back(kind);
    }
  }
  require(!kinds.empty(), "--random is for --op {}, in a type that {} has",
          operations_that([](Op op) { return op->families != nullptr; }, "and"), device.id);
  Random random(seed);
  Workload workload;
  for (Size i = 0; i < count; ++i) {
    const Problem& kind = kinds[i % kinds.size()];
    workload.push_back({draw_shape(kind.op, kind.type, kind.math, device, {}, random).problem});
  }
  return workload;
}

}  // namespace tilefit
