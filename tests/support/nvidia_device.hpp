// NVIDIA devices as descriptions, for tests that need no GPU.
#pragma once

#include "device/architecture.hpp"

namespace tilefit::test {

inline DeviceInfo nvidia_device(int capability, const std::string& backend) {
  const Size opt_in = (capability == 90 ? 227 : capability == 80 ? 163 : 99) << 10;
  return with_capabilities({.name = "a card",
                            .hardware = {"nvidia", "a card", fmt::format("sm_{}", capability), 132},
                            .software = {backend, "1", "1"},
                            .max_group_size = 1024,
                            .local_bytes = 48 << 10,
                            .pool_bytes = backend == "cuda" ? opt_in : 48 << 10,
                            .memory_bytes = Size{80} << 30,
                            .max_allocation = Size{20} << 30,
                            .has_f64 = true,
                            .caps_registers = true,
                            .cuda_capability = capability,
                            .ptx_level = capability,
                            .overlaps_launches = backend == "cuda" && capability >= 90,
                            .has_warp_groups = backend == "cuda" && capability == 90});
}

}  // namespace tilefit::test
