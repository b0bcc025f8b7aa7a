// Other people's implementations, loaded where they are installed, behind the same Plan as ours.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kernels/core/plan.hpp"

namespace tilefit {

// A library that is bound to one device. Its plans run on any queue of that.
class Library {
 public:
  virtual ~Library() = default;
  virtual std::string version() const = 0;

  // Each way in which the library can run the problem; none if it cannot. The plans must not outlive the library.
  virtual std::vector<std::unique_ptr<Plan>> plans(const Problem& problem) = 0;
};

// As a peer: its own ways, and those in which a program would use it on a variable batch. Those take the sizes to be
// the assumed ones.
std::vector<std::unique_ptr<Plan>> peer_plans(Library& library, const Problem& problem);

// A result of CLBlast's own tuner.
struct ClblastTuning {
  std::string kernel;
  int precision = 0;
  std::map<std::string, size_t> parameters;
};

struct LibraryOptions {
  std::vector<ClblastTuning> clblast;
  bool keeps_numerics = false;  // Whether it must give up what is faster than our promises allow.
};

struct LibraryEntry {
  std::string_view name;
  std::string_view backend;  // On whose queues and memory it runs.
  // That back end's view of a device of another; null if there is none.
  std::unique_ptr<Device> (*open_device)(const DeviceInfo&);
  std::unique_ptr<Library> (*load)(Device&, const LibraryOptions&);
};

// Both functions of an entry throw Fault::no_device where the library or its device is missing.
const std::vector<LibraryEntry>& known_libraries();

// Null in a build without that adapter.
const LibraryEntry* find_library(std::string_view name);
// For a device of the library's own back end.
std::unique_ptr<Library> load_library(std::string_view name, Device& device);

// What a program on this host gets for BLAS and LAPACK. It may have no version.
std::unique_ptr<Library> load_system_lapack();

}  // namespace tilefit
