// What the variants for NVIDIA's tensor cores share: which problems the units take, and in which format.
#pragma once

#include "kernels/gemm/grid.hpp"

namespace tilefit {

Verdict check_matrix_units(Setting setting);

// Whether they are far ahead of the ordinary arithmetic in this type.
bool has_fast_matrix_units(Setting setting);
// Whether they are so much faster on this problem that a kernel without them cannot win.
bool needs_matrix_units(Setting setting);

inline bool is_split(const Problem& problem) { return problem.type == Type::f32 && problem.math == Math::split; }
// Of the values that the units read.
inline int input_bytes(const Problem& problem) { return is_split(problem) ? 2 : bytes_of(problem.type); }
// The units keep only about 14 bits of an e4m3 sum, so each step's is added to an f32 one apart.
inline bool promotes(const Problem& problem) { return problem.type == Type::e4m3; }
inline Share share_of(const Problem& problem) { return is_split(problem) ? Share::split_lines : Share::all_lines; }

// INPUT_BYTES, PROMOTES, and INPUT_FORMAT as PTX names it.
void define_inputs(Source& source, const Problem& problem);
// Inline PTX names each register of a product, and the preprocessor cannot count. There are products for each multiple
// of the step, up to the tile's width.
void define_warp_group_operands(Source& source, Type type, int tile_n, int width_step);

std::vector<std::string_view> matrix_unit_helper_files();

}  // namespace tilefit
