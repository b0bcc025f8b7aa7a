#include "kernels/gemm/matrix_units.hpp"

#include "kernels/gemm/split_f32.hpp"
#include "kernels/gemm/tiled.hpp"

namespace tilefit {

Verdict check_matrix_units(Setting setting) {
  const Problem& p = setting.problem;
  if (setting.device.ptx_level < 80) return reject("the device has no such matrix units");
  if (p.k == 0) return reject("there is nothing to multiply");
  if (p.type == Type::f32 && p.math == Math::native) return reject("the matrix units have no native f32");
  if (is_split(p) && p.k < least_split_depth) return reject("so short a sum is more accurate in native arithmetic");
  return accept();
}

bool needs_matrix_units(Setting setting) {
  const Problem& p = setting.problem;
  // Only on these two are the units far ahead in every type. GeForce cards have no more tf32 than f32, and little f64.
  const bool are_faster = bytes_of(p.type) == 2 || setting.device.ptx_level == 80 || setting.device.ptx_level == 90;
  const Size least = needs_f64(p.type) || is_split(p) ? 1024 : 128;
  return are_faster && check_matrix_units(setting) && std::min({p.m, p.n, p.k}) >= least;
}

void define_inputs(Source& source, const Problem& p) {
  const std::string_view format = p.type != Type::f32 ? name_of(p.type) : is_split(p) ? "f16" : "tf32";
  source.define("input_bytes", input_bytes(p));
  source.defines += fmt::format("#define INPUT_FORMAT \"{}\"\n", format);
}

void define_warp_group_operands(Source& source, int tile_n) {
  std::string names;
  std::string operands;
  const int count = tile_n / 2;
  for (int index = 0; index < count; ++index) {
    const char* comma = index > 0 ? "," : "";
    names += fmt::format("{}%{}", comma, index);
    operands += fmt::format("{}\"+f\"(sums[{}][i + {}])", comma, index / 4 * 2 + index % 2, index / 2 % 2);
  }
  source.defines += fmt::format("#define SUM_NAMES \"{}\"\n#define SUM_OPERANDS(sums, i) {}\n", names, operands);
  for (int next = 0; next < 6; ++next) source.defines += fmt::format("#define NEXT_{} \"%{}\"\n", next, count + next);
}

std::vector<std::string_view> matrix_unit_helper_files() {
  std::vector<std::string_view> files = tiled_files();
  files.insert(files.end(), {split_k_file(), repack_file(), split_f32_file()});
  return files;
}

}  // namespace tilefit
