// What `tune` finds for a device besides kernels. The database keeps them in one table with the device's ceilings.
#pragma once

#include <map>
#include <optional>

#include "kernels/core/problem.hpp"

namespace tilefit {

class TunedSettings {
 public:
  explicit TunedSettings(std::map<std::string, double> stored = {}) : stored_(std::move(stored)) {}

  // The order of the squares into which a product on host memory is cut.
  static std::string block_edge_name(Type type) { return fmt::format("host_blocks_{}_edge", name_of(type)); }
  Size block_edge(Type type) const {
    const Size edge = order(block_edge_name(type)).value_or(0);
    return edge > 0 ? edge : 2048;
  }
  void set_block_edge(Type type, Size edge) { stored_[block_edge_name(type)] = static_cast<double>(edge); }

  // The least order at which the device, transfers included, was faster than the host's BLAS; 0 if it never was.
  static std::string crossover_name(Op op, Type type) {
    return fmt::format("offload_{}_{}_order", name_of(op), name_of(type));
  }
  std::optional<Size> crossover(Op op, Type type) const { return order(crossover_name(op, type)); }

 private:
  // A stored value may be anything.
  std::optional<Size> order(const std::string& name) const {
    const auto found = stored_.find(name);
    if (found == stored_.end()) return std::nullopt;
    return found->second >= 1 && found->second < 1e6 ? static_cast<Size>(found->second) : 0;
  }

  std::map<std::string, double> stored_;
};

}  // namespace tilefit
