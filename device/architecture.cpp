#include "device/architecture.hpp"

#include <algorithm>

namespace tilefit {
namespace {

using Family = MatrixInstruction::Family;

// From this compute capability on, up to the next row's.
struct NvidiaGeneration {
  int level;
  bool has_ampere_features;  // mma.sync in all our types, cp.async, and acquire and release.
  bool needs_more_registers;
  bool has_fast_wide_cores;  // GeForce cards have no more tf32 than f32, and little f64.
  int unit_local_kib;        // 0 where it is the largest pool, and 1 KiB.
};

constexpr auto nvidia_generations = std::to_array<NvidiaGeneration>({
    {1, false, true, false, 0},
    {80, true, false, true, 0},
    {86, true, false, false, 0},
    {90, true, false, true, 228},
    {100, true, true, false, 0},
});

void add_nvidia_capabilities(DeviceInfo& device) {
  const NvidiaGeneration& generation =
      *(std::ranges::upper_bound(nvidia_generations, device.ptx_level, {}, &NvidiaGeneration::level) - 1);
  device.sub_group_sizes = {32};
  device.item_registers = 255;
  device.needs_more_registers = generation.needs_more_registers;
  if (generation.unit_local_kib > 0) device.unit_local_bytes = Size{generation.unit_local_kib} << 10;
  if (!generation.has_ampere_features) return;

  device.has_async_copy = true;
  device.has_device_ordering = true;
  const bool is_fast = generation.has_fast_wide_cores;
  device.matrix_instructions = {{Family::mma, "f16", 16, 8, 16, true},
                                {Family::mma, "bf16", 16, 8, 16, true},
                                {Family::mma, "i8", 16, 8, 32, true},
                                {Family::mma, "tf32", 16, 8, 8, is_fast},
                                device.ptx_level >= 90 ? MatrixInstruction{Family::mma, "f64", 16, 8, 8, is_fast}
                                                       : MatrixInstruction{Family::mma, "f64", 8, 8, 4, is_fast}};
  if (device.ptx_level >= 89)
    device.matrix_instructions.insert(device.matrix_instructions.begin() + 2, {Family::mma, "e4m3", 16, 8, 32, true});
  if (!device.has_warp_groups) return;
  for (const auto& [inputs, depth] : {std::pair("f16", 16), {"bf16", 16}, {"e4m3", 32}, {"i8", 32}, {"tf32", 8}})
    device.matrix_instructions.push_back({Family::wgmma, inputs, 64, 256, depth, true});
}

// Sums run down a column in fours, but in f64 one by one.
std::vector<MatrixInstruction> cdna_instructions(const std::string& target) {
  std::vector<MatrixInstruction> all{
      target == "gfx90a"
          ? MatrixInstruction{Family::mfma, "i8", 16, 16, 16, true, "__builtin_amdgcn_mfma_i32_16x16x16i8", "int", 4}
          : MatrixInstruction{Family::mfma, "i8", 16, 16, 32, true, "__builtin_amdgcn_mfma_i32_16x16x32_i8", "long", 4},
      {Family::mfma, "f64", 16, 16, 4, target != "gfx950", "__builtin_amdgcn_mfma_f64_16x16x4f64", "double", 1},
      {Family::mfma, "f32", 16, 16, 4, false, "__builtin_amdgcn_mfma_f32_16x16x4f32", "float", 4},
      {Family::mfma, "f32", 32, 32, 2, false, "__builtin_amdgcn_mfma_f32_32x32x2f32", "float", 4}};
  if (target == "gfx950") {
    all.insert(all.end(),
               {{Family::mfma, "f16", 16, 16, 32, true, "__builtin_amdgcn_mfma_f32_16x16x32_f16", "_Float16", 4},
                {Family::mfma, "f16", 32, 32, 16, true, "__builtin_amdgcn_mfma_f32_32x32x16_f16", "_Float16", 4},
                {Family::mfma, "bf16", 16, 16, 32, true, "__builtin_amdgcn_mfma_f32_16x16x32_bf16", "__bf16", 4},
                {Family::mfma, "bf16", 32, 32, 16, true, "__builtin_amdgcn_mfma_f32_32x32x16_bf16", "__bf16", 4}});
  } else {
    all.insert(all.end(),
               {{Family::mfma, "f16", 16, 16, 16, true, "__builtin_amdgcn_mfma_f32_16x16x16f16", "_Float16", 4},
                {Family::mfma, "f16", 32, 32, 8, true, "__builtin_amdgcn_mfma_f32_32x32x8f16", "_Float16", 4},
                {Family::mfma, "bf16", 16, 16, 16, true, "__builtin_amdgcn_mfma_f32_16x16x16bf16_1k", "short", 4},
                {Family::mfma, "bf16", 32, 32, 8, true, "__builtin_amdgcn_mfma_f32_32x32x8bf16_1k", "short", 4}});
  }
  return all;
}

// For waves of 32.
std::vector<MatrixInstruction> rdna_instructions(const std::string& target) {
  if (target.starts_with("gfx11")) {
    return {{Family::wmma, "i8", 16, 16, 16, true, "__builtin_amdgcn_wmma_i32_16x16x16_iu8_w32", "int", 1, 2},
            {Family::wmma, "f16", 16, 16, 16, true, "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32", "_Float16", 1, 2},
            {Family::wmma, "bf16", 16, 16, 16, true, "__builtin_amdgcn_wmma_f32_16x16x16_bf16_w32", "short", 1, 2}};
  }
  if (!target.starts_with("gfx120")) return {};
  return {{Family::wmma, "i8", 16, 16, 16, true, "__builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12", "int", 8},
          {Family::wmma, "f16", 16, 16, 16, true, "__builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12", "_Float16", 8},
          {Family::wmma, "bf16", 16, 16, 16, true, "__builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12", "short", 8}};
}

void add_amd_capabilities(DeviceInfo& device) {
  const std::string& target = device.hardware.architecture;
  const bool is_rdna = target.size() >= 7;  // Its names have four digits.
  const bool is_cdna = target == "gfx90a" || target == "gfx942" || target == "gfx950";
  device.sub_group_sizes = is_rdna ? std::vector{32, 64} : std::vector{64};
  device.most_item_registers = is_cdna ? 512 : 256;
  if (!device.has_matrix_functions) return;
  if (is_cdna && device.sub_group_size == 64) device.matrix_instructions = cdna_instructions(target);
  if (is_rdna && device.sub_group_size == 32) device.matrix_instructions = rdna_instructions(target);
}

// Its drivers name no architecture. The XMX units have a column for each lane of the least sub-group.
void add_intel_capabilities(DeviceInfo& device) {
  device.item_registers = 64;  // The compiler takes half for itself.
  // All take that, and release 22.43 cannot compile OpenCL C 3.0 for the Max series.
  if (!device.language_option.empty()) device.language_option = "-cl-std=CL2.0";
  const int lanes = device.sub_group_size;
  if (!device.has_matrix_functions || (lanes != 8 && lanes != 16)) return;
  device.more_registers_option = "-cl-intel-256-GRF-per-thread";
  device.item_registers = 128;
  const std::string_view element = lanes == 8 ? "int" : "short";
  device.matrix_instructions = {
      {Family::dpas, "i8", 8, lanes, 32, true, "intel_sub_group_i8_i8_matrix_mad_k32", element, 8},
      {Family::dpas, "f16", 8, lanes, 16, true, "intel_sub_group_f16_f16_matrix_mad_k16", element, 8},
      {Family::dpas, "bf16", 8, lanes, 16, true, "intel_sub_group_bf16_bf16_matrix_mad_k16", element, 8}};
}

}  // namespace

DeviceInfo with_capabilities(DeviceInfo device) {
  device.unit_local_bytes = device.pool_bytes + (device.ptx_level > 0 ? 1024 : 0);
  device.has_device_ordering = device.has_device_atomics;
  if (device.ptx_level > 0) add_nvidia_capabilities(device);
  if (device.hardware.architecture.starts_with("gfx")) add_amd_capabilities(device);
  if (device.hardware.vendor == "intel" && device.kind != DeviceKind::cpu) add_intel_capabilities(device);
  return device;
}

std::string describe(const MatrixInstruction& instruction) {
  constexpr std::array families{"mma", "wgmma", "mfma", "wmma", "dpas"};
  return fmt::format("{} {} {}x{}x{}", families.at(static_cast<size_t>(instruction.family)), instruction.inputs,
                     instruction.m, instruction.n, instruction.k);
}

}  // namespace tilefit
