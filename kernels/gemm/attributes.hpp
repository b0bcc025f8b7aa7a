// What a GEMM may have beyond BLAS's: C = activation(alpha scales op(A) op(B) + beta C + bias), in a type of its own.
#pragma once

#include "kernels/core/operation.hpp"

namespace tilefit {

// epilogue.cl has these numbers too.
enum class Bias { none, row, column };  // A value for each row of C, or for each column.
enum class Activation { none, relu, gelu, silu };
enum class Scales { none, tensor, vector };  // For each input one value, or one for each row of op(A), column of op(B).

inline Bias bias_of(const Problem& gemm) { return static_cast<Bias>(get_own<0>(gemm)); }
inline Activation activation_of(const Problem& gemm) { return static_cast<Activation>(get_own<1>(gemm)); }
inline Scales scales_of(const Problem& gemm) { return static_cast<Scales>(get_own<2>(gemm)); }

// Of C and of the bias.
Type output_type(const Problem& gemm);
void set_output_type(Problem& gemm, Type type);

constexpr size_t bias_slot = slot::own;
constexpr size_t scale_a_slot = slot::own + 1;
constexpr size_t scale_b_slot = slot::own + 2;

namespace attributes {
extern const Attribute bias;
extern const Attribute activation;
extern const Attribute scales;
extern const Attribute out_type;
}  // namespace attributes

// Throws for attributes that do not go with the types.
void require_valid_gemm(const Problem& p);

}  // namespace tilefit
