// Turns sources into programs for one device, once each: from memory, else from the binary cache, else by compiling.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "device/binary_cache.hpp"
#include "device/device.hpp"

namespace tilefit {

struct Source {
  std::string name;                     // Stands for the files: sources with one name have the same files.
  std::string defines;                  // Preprocessor lines that go before the files.
  std::vector<std::string_view> files;  // Embedded text, in order.
  int register_cap = 0;                 // Must follow from the defines.

  void define(std::string_view macro, Size value);
  std::string key() const { return name + '\n' + defines; }
};

class Compiler {
 public:
  Compiler(ProgrammableDevice& device, BinaryCache cache) : device_(device), cache_(std::move(cache)) {}

  std::shared_ptr<Program> program(const Source& source);

  // Puts the programs that were compiled since the last call into the cache. Launch them first: CPU drivers finish
  // compiling at the first launch.
  void save();
  void skip_saving() { unsaved_.clear(); }
  bool has_unsaved() const { return !unsaved_.empty(); }

  // Frees the programs that no plan uses.
  void drop_unused();

  // A place for what else is made once for the device and shared by plans, such as a library's handle.
  std::shared_ptr<void>& companion(const std::string& name) { return companions_[name]; }
  int compiled_from_source() const { return compiled_from_source_; }
  ProgrammableDevice& device() const { return device_; }
  const BinaryCache& cache() const { return cache_; }

 private:
  std::shared_ptr<Program> make(const Source& source);

  ProgrammableDevice& device_;
  BinaryCache cache_;
  std::unordered_map<std::string, std::shared_ptr<Program>> programs_;
  std::vector<std::pair<std::string, std::shared_ptr<Program>>> unsaved_;
  std::unordered_map<std::string, std::shared_ptr<void>> companions_;
  int compiled_from_source_ = 0;
};

}  // namespace tilefit
