#include "kernels/gemm/matrix_units.hpp"

#include "kernels/gemm/split_f32.hpp"
#include "kernels/gemm/tiled.hpp"

namespace tilefit {

namespace {

// Null if the device has none for this type.
const MatrixInstruction* mma_for(Setting setting) {
  const std::string_view inputs = setting.problem.type == Type::f32 ? "tf32" : name_of(real_of(setting.problem.type));
  for (const MatrixInstruction& instruction : setting.device.matrix_instructions) {
    if (instruction.family == MatrixInstruction::Family::mma && instruction.inputs == inputs) return &instruction;
  }
  return nullptr;
}

}  // namespace

Verdict check_matrix_units(Setting setting) {
  const Problem& p = setting.problem;
  if (mma_for(setting) == nullptr) return reject("the device has no such tensor cores");
  if (has_nothing_to_multiply(p)) return reject("there is nothing to multiply");
  if (p.type == Type::f32 && p.math == Math::native) return reject("the tensor cores have no native f32");
  if (is_split(p) && p.k < least_split_depth) return reject("so short a sum is more accurate in native arithmetic");
  const bool reads_in_place =
      !is_split(p) && (input_bytes(p) > 1 || (a_is_along_k(p) && b_is_along_k(p) && p.align >= 4));
  return reads_in_place || !p.is_variable ? accept() : reject("a variable batch is not repacked");
}

bool has_fast_matrix_units(Setting setting) { return mma_for(setting) != nullptr && mma_for(setting)->is_far_ahead; }

bool needs_matrix_units(Setting setting) {
  const Problem& p = setting.problem;
  const Size least = needs_f64(p.type) || is_split(p) ? 1024 : 128;
  return check_matrix_units(setting) && has_fast_matrix_units(setting) && std::min({p.m, p.n, p.k}) >= least;
}

void define_inputs(Source& source, const Problem& p) {
  const std::string_view format = p.type == Type::i8    ? "s8"
                                  : p.type != Type::f32 ? name_of(p.type)
                                  : is_split(p)         ? "f16"
                                                        : "tf32";
  source.define("input_bytes", input_bytes(p));
  source.define("promotes", promotes(p) ? 1 : 0);
  source.defines += fmt::format("#define INPUT_FORMAT \"{}\"\n", format);
}

void define_warp_group_operands(Source& source, Type type, int tile_n, int width_step) {
  std::string names;
  std::string widths;
  std::string operands;
  const int count = tile_n / 2;
  for (int index = 0; index < count; ++index) {
    const char* comma = index > 0 ? "," : "";
    names += fmt::format("{}%{}", comma, index);
    operands += fmt::format("{}SUM(sums[{}][i + {}])", comma, index / 4 * 2 + index % 2, index / 2 % 2);
    if (2 * (index + 1) % width_step == 0) widths += fmt::format(" X({}, \"{}\")", 2 * (index + 1), names);
  }
  source.defines += fmt::format("#define SUM \"+{}\"\n", is_integer(type) ? 'r' : 'f');
  source.defines += fmt::format("#define EACH_WIDTH(X){}\n#define SUM_OPERANDS(sums, i) {}\n", widths, operands);
  for (int next = 0; next < 6; ++next) source.defines += fmt::format("#define NEXT_{} \"%{}\"\n", next, count + next);
}

std::vector<std::string_view> matrix_unit_helper_files() {
  std::vector<std::string_view> files = tiled_files();
  files.insert(files.end(), {split_k_file(), repack_file(), split_f32_file()});
  return files;
}

}  // namespace tilefit
