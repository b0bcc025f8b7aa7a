// What other tools call our columns and their values.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kernels/core/type.hpp"

namespace tilefit {

// Our name for a column such as "batch_count" or "Trans A". A name that is not known stays as it is.
std::string our_column(std::string_view name);

// The column that an unknown one may stand for, by its name; empty if it is like none.
std::string_view column_like(std::string_view name);

// From such as "bf16", "torch.bfloat16", "bf16_r" or "CUDA_R_16BF". "tf32" is f32.
std::optional<Type> type_named(std::string_view name);

// "N", "T" or "C" from such as "true" or "CUBLAS_OP_T". Other text stays as it is.
std::string our_transpose(std::string_view text);

}  // namespace tilefit
