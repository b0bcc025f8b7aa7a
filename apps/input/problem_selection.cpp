#include "apps/input/problem_selection.hpp"

#include <algorithm>

#include "apps/input/workload.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/core/operation.hpp"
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
  const Fields has = fields_of(p.op);
  std::vector<Size*> wanted{&p.n};
  if (has.m) wanted.insert(wanted.begin(), &p.m);
  if (has.k) wanted.push_back(&p.k);
  std::vector<Size> sizes;
  const std::string lower = lower_case(shape);
  for (const std::string_view part : split(lower, 'x')) sizes.push_back(parse_integer(trim(part)).value_or(0));
  const std::string form = wanted.size() == 1 ? "" : fmt::format("{}N{} or ", has.m ? "Mx" : "", has.k ? "xK" : "");
  require(std::ranges::min(sizes) >= 1 && (sizes.size() == 1 || sizes.size() == wanted.size()),
          "--shape is '{}'; {} takes {}one number, from 1", printable(shape), name_of(p.op), form);
  for (size_t i = 0; i < wanted.size(); ++i) *wanted[i] = sizes[i % sizes.size()];
}

}  // namespace

std::vector<OptionSpec> problem_options(std::vector<OptionSpec> own) {
  own.insert(own.begin(),
             {{"op", "NAME", "The operations: gemm, potrf, syrk, herk, trsm, potrs, posv or logdet", true},
              {"type", "f32,f64", "The element types, of f32, f64, c32 and c64; for GEMM also f16 and bf16", true},
              {"shape", "MxNxK", "Those of the three that the operation has, or one number for all; repeatable", true},
              {"batch", "COUNT", "Matrices in each call"},
              {"trans", "NN,NT", "The transposes of A and B; one letter for syrk, herk and trsm", true},
              {"uplo", "L|U", "The triangle", true},
              {"side", "L|R", "Where A stands in a solve"},
              {"diag", "N|U", "Whether trsm takes the diagonal as ones"},
              {"math", "MODE", "For f32: native, split or tf32"},
              {"workload", "FILE", "A CSV file of problems, instead of --shape"},
              {"kernels", "own|any", "Whether vendors' libraries may be chosen; any by default, but own for bench"}});
  return shared_options(std::move(own));
}

ProblemSelection::ProblemSelection(const Arguments& arguments)
    : ops_(names_in<Op>(arguments, "op")),
      types_(names_in<Type>(arguments, "type")),
      math_(parse_name<Math>(arguments.text("math").value_or("native"))) {
  const auto wants = [&](bool Fields::*field) {
    return std::ranges::any_of(or_else(ops_, {Op::gemm}), [&](Op op) { return fields_of(op).*field; });
  };
  for (const char* option : {"batch", "trans", "uplo", "side", "diag"}) {
    require(!arguments.has(option) || arguments.has("shape"), "--{} describes a --shape, and none is given", option);
  }
  require(!arguments.has("trans") || wants(&Fields::transa), "--trans is for gemm, syrk, herk and trsm");
  require(!arguments.has("uplo") || wants(&Fields::uplo), "--uplo is for --op potrf, syrk, herk and the solves");
  require(!arguments.has("side") || wants(&Fields::side), "--side is for --op trsm, potrs and posv");
  require(!arguments.has("diag") || wants(&Fields::diagonal), "--diag is for --op trsm");
  require(math_ == Math::native || types_.empty() || std::ranges::count(types_, Type::f32) > 0, "--math {} is for f32",
          name_of(math_));

  if (const std::optional<std::string> file = arguments.text("workload")) {
    require(!arguments.has("shape") && !arguments.has("math"),
            "--workload names whole problems; leave out --shape and --math");
    named_ = read_workload(*file);
    std::erase_if(named_, [&](const WeightedProblem& wanted) { return !passes_filters(wanted.problem); });
    require(!named_.empty(), "no problem of {} has that --op and --type", printable(*file));
    for (const WeightedProblem& wanted : named_) named_set_.insert(wanted.problem);
  }
  for (const Type type : or_else(types_, {Type::f32})) {
    for (const Op op : or_else(ops_, {Op::gemm})) {
      for (const std::string& shape : arguments.all("shape")) add_shape(arguments, shape, op, type);
    }
  }
  try {
    const bool has_gemm = ops_.empty() || std::ranges::count(ops_, Op::gemm) > 0;
    for (const Type type : types_) require_kernels_for(has_gemm ? Op::gemm : ops_.front(), type);
    for (const WeightedProblem& wanted : named_) require_kernels_for(wanted.problem.op, wanted.problem.type);
  } catch (const Error& error) {
    fail(Fault::invalid_argument, "{}, with --type", error.what());
  }
}

void ProblemSelection::add_shape(const Arguments& arguments, const std::string& shape, Op op, Type type) {
  const Fields has = fields_of(op);
  Problem p{.op = op,
            .type = type,
            .math = type == Type::f32 ? math_ : Math::native,
            .batch = arguments.integer("batch", 1, 1, Size{1} << 40)};
  set_sizes(p, shape);
  if (has.side) p.side = parse_name<Side>(arguments.text("side").value_or("L"));
  if (has.diagonal) p.diagonal = parse_name<Diagonal>(arguments.text("diag").value_or("N"));
  for (const Uplo uplo : or_else(names_in<Uplo>(arguments, "uplo"), {Uplo::lower})) {
    for (const std::string& trans : or_else(arguments.list("trans"), {"NN"})) {
      require(trans.size() == 2 || (trans.size() == 1 && !has.transb), "--trans is '{}'; give two letters, such as NT",
              printable(trans));
      if (has.uplo) p.uplo = uplo;
      if (has.transa) p.transa = parse_transpose(trans.substr(0, 1), type);
      if (has.transb) p.transb = parse_transpose(trans.substr(1), type);
      require_sensible_sizes(p);
      p.align = packed_align(p);
      if (named_set_.insert(p).second) named_.push_back({p});
    }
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

}  // namespace tilefit
