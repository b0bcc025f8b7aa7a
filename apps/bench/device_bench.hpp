// Measures problems on one device: the library's public call, beside its default, the peers and other devices' winners.
#pragma once

#include "apps/bench/foreign_winners.hpp"
#include "apps/bench/peers.hpp"
#include "apps/output/json_output.hpp"
#include "apps/public_calls.hpp"
#include "tuner/measure/ceilings.hpp"

namespace tilefit {

class DeviceBench {
 public:
  struct Settings {
    Path database;
    Kernels kernels;
    std::vector<std::string> peers;
    LibraryOptions options;
  };

  struct Result {
    Json row;
    std::vector<db::BenchmarkRow> sides;  // As they are stored. Empty unless our own kernel ran, and was right.
  };

  // Measures the ceilings if none are given.
  DeviceBench(const DeviceInfo& info, const Settings& settings, Ceilings ceilings);

  const Ceilings& ceilings() const { return ceilings_; }

  // Throws if the library's own call fails.
  Result measure(const Problem& problem, const std::vector<ForeignWinner>& foreign_winners);

 private:
  std::optional<DeviceTiming> timing_for(const Problem& problem);

  std::unique_ptr<ProgrammableDevice> device_;
  std::unique_ptr<Queue> queue_;
  Compiler compiler_;
  PublicCalls calls_;
  PublicCalls defaults_;
  Peers peers_;
  Ceilings ceilings_;
  std::optional<Stopwatch> stopwatch_;
  std::optional<OperandPool> pool_;
};

}  // namespace tilefit
