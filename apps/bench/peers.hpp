// The libraries that `bench` compares with, each on its own view of the device and with a copy of the operands.
#pragma once

#include "apps/bench/side_by_side.hpp"
#include "base/files.hpp"
#include "kernels/libraries/libraries.hpp"

namespace tilefit {

class Peers {
 public:
  // Loads those of `names` that are installed and reach the device; all known ones if it is empty.
  Peers(Device& device, Queue& queue, const std::vector<std::string>& names, const LibraryOptions& options);

  // A peer may have several. They must not outlive the fixture or this object.
  std::vector<Contender> contenders(Fixture& fixture);

  std::string version_of(const std::string& name) const;

 private:
  struct Peer {
    std::string name;
    std::unique_ptr<Device> device;  // These two are null for a peer that shares ours.
    std::unique_ptr<Queue> queue;
    std::unique_ptr<Library> library;
  };

  Device& device_;
  Queue& queue_;
  std::vector<Peer> peers_;
};

// Reads the JSON file that one of CLBlast's tuners wrote.
ClblastTuning read_clblast_tuning(const Path& path);

}  // namespace tilefit
