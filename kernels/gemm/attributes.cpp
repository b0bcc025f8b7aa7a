#include "kernels/gemm/attributes.hpp"

#include "base/error.hpp"

namespace tilefit {
namespace {

constexpr auto bias_names = std::to_array<std::string_view>({"none", "row", "column"});
constexpr auto activation_names = std::to_array<std::string_view>({"none", "relu", "gelu", "silu"});
constexpr auto scales_names = std::to_array<std::string_view>({"none", "tensor", "vector"});

// The first stands for the usual one, and the others are in the order of Type.
constexpr auto out_type_names = [] {
  std::array<std::string_view, 1 + type_facts.size()> names{"default"};
  for (size_t i = 0; i < type_facts.size(); ++i) names[1 + i] = type_facts[i].name;
  return names;
}();

Type usual_output_type(Type inputs) {
  return inputs == Type::e4m3 ? Type::bf16 : inputs == Type::i8 ? Type::i32 : inputs;
}

// Naming the usual type gives the same problem as naming none.
void set_out_type(Problem& p, int value) {
  set_own<3>(p, value > 0 && static_cast<Type>(value - 1) == usual_output_type(p.type) ? 0 : value);
}

}  // namespace

constexpr Attribute attributes::bias{.name = "bias",
                                     .meaning = "bias",
                                     .help = "Adds a value for each row or column of C",
                                     .kind = Attribute::Kind::epilogue,
                                     .values = bias_names,
                                     .distance = 0.25,
                                     .get = get_own<0>,
                                     .set = set_own<0>};
constexpr Attribute attributes::activation{.name = "activation",
                                           .meaning = "activation",
                                           .help = "Is applied to each element of C, last of all",
                                           .kind = Attribute::Kind::epilogue,
                                           .values = activation_names,
                                           .distance = 0.25,
                                           .get = get_own<1>,
                                           .set = set_own<1>};
// Every part of k has them, so they are no epilogue.
constexpr Attribute attributes::scales{.name = "scales",
                                       .meaning = "kind of scales",
                                       .help = "Factors for A and B, or for each row and column of their product",
                                       .values = scales_names,
                                       .distance = 0.25,
                                       .get = get_own<2>,
                                       .set = set_own<2>};
constexpr Attribute attributes::out_type{.name = "out_type",
                                         .meaning = "type",
                                         .help = "The type of C, for inputs of 8 or 16 bits",
                                         .values = out_type_names,
                                         .distance = 0.5,
                                         .get = get_own<3>,
                                         .set = set_out_type};

Type output_type(const Problem& gemm) {
  return get_own<3>(gemm) == 0 ? usual_output_type(gemm.type) : static_cast<Type>(get_own<3>(gemm) - 1);
}

void set_output_type(Problem& gemm, Type type) { set_out_type(gemm, 1 + static_cast<int>(type)); }

void require_valid_gemm(const Problem& p) {
  require(p.is_variable || p.grouped == Dimension::none, "gemm: grouped is {}, which needs batching to be variable",
          attributes::grouped.text_in(p));
  require(!p.is_variable || std::max({p.m, p.n, p.k, p.batch}) <= INT32_MAX,
          "gemm: a variable batch counts in 32 bits, and has a size of {}", std::max({p.m, p.n, p.k, p.batch}));
  const Type out = output_type(p);
  if (out != usual_output_type(p.type)) {
    require(bytes_of(p.type) <= 2, "gemm: out_type is {}, and only inputs of 8 or 16 bits give another type than {}",
            name_of(out), name_of(p.type));
    require(narrow_types.has(out) || out == Type::f32, "gemm: out_type is {}, and inputs in {} give {}f32, f16 or bf16",
            name_of(out), name_of(p.type), p.type == Type::i8 ? "i32, " : "");
  }
  const bool has_scales = scales_of(p) != Scales::none;
  require(!is_complex(p.type) || (!has_scales && activation_of(p) == Activation::none),
          "gemm: an activation and scales are for real types, not {}", name_of(p.type));
  require(out != Type::i32 || (!has_scales && activation_of(p) <= Activation::relu),
          "gemm: scales, gelu and silu give no integers; set out_type to f32, f16 or bf16");
}

}  // namespace tilefit
