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
                                {Family::mma, "tf32", 16, 8, 8, is_fast},
                                device.ptx_level >= 90 ? MatrixInstruction{Family::mma, "f64", 16, 8, 8, is_fast}
                                                       : MatrixInstruction{Family::mma, "f64", 8, 8, 4, is_fast}};
  if (!device.has_warp_groups) return;
  for (const auto& [inputs, depth] : {std::pair("f16", 16), {"bf16", 16}, {"tf32", 8}})
    device.matrix_instructions.push_back({Family::wgmma, inputs, 64, 256, depth, true});
}

}  // namespace

DeviceInfo with_capabilities(DeviceInfo device) {
  const std::string& architecture = device.hardware.architecture;
  device.unit_local_bytes = device.pool_bytes + (device.ptx_level > 0 ? 1024 : 0);
  if (device.ptx_level > 0) add_nvidia_capabilities(device);
  // RDNA's names have four digits.
  if (architecture.starts_with("gfx"))
    device.sub_group_sizes = architecture.size() < 7 ? std::vector{64} : std::vector{32, 64};
  // Intel's compiler takes half for itself.
  if (device.hardware.vendor == "intel" && device.kind != DeviceKind::cpu) device.item_registers = 64;
  return device;
}

std::string describe(const MatrixInstruction& instruction) {
  return fmt::format("{} {} {}x{}x{}", instruction.family == Family::mma ? "mma" : "wgmma", instruction.inputs,
                     instruction.m, instruction.n, instruction.k);
}

}  // namespace tilefit
