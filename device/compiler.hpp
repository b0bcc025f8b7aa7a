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
  int register_cap = 0;                 // This and the next must follow from the defines.
  std::string options;                  // For the compiler, beyond the device's own.

  void define(std::string_view macro, Size value);
  std::string key() const { return name + '\n' + defines; }
};

// A kernel that a plan may launch.
struct UsedKernel {
  const Program* program;
  const Kernel* kernel;
  std::string name;
  bool operator==(const UsedKernel&) const = default;
};

enum class Compiling { as_needed, forbidden };

class Compiler {
 public:
  Compiler(ProgrammableDevice& device, BinaryCache cache, Compiling compiling = Compiling::as_needed)
      : device_(device), cache_(std::move(cache)), compiling_(compiling) {}

  std::shared_ptr<Program> program(const Source& source);
  const Kernel& kernel(Program& program, const std::string& name, KernelTraits traits);
  // Runs `build`, and gives the kernels that it asked for, but not those within a further call of this.
  std::vector<UsedKernel> kernels_used_by(const std::function<void()>& build);

  // Puts a program that was compiled here into the cache. Launch it first: CPU drivers finish compiling at the first
  // launch. False, with errno, if the cache cannot be written.
  bool save(const Program& program);
  void save_all();
  // Gives another cache what this one has of the program, unless it has that already.
  void copy_to(const BinaryCache& other, const Program& program) const;
  // Names the machine code that other processes get for the program. Empty unless it is in the cache.
  const std::string& binary_hash_of(const Program& program) const { return entries_.at(&program).binary_hash; }

  // Frees the programs that no plan uses.
  void drop_unused();

  // A place for what else is made once for the device and shared by plans, such as a library's handle.
  std::shared_ptr<void>& companion(const std::string& name) { return companions_[name]; }
  int compiled_from_source() const { return compiled_from_source_; }
  ProgrammableDevice& device() const { return device_; }
  const BinaryCache& cache() const { return cache_; }

 private:
  struct CacheEntry {
    std::string key;
    std::string binary_hash;
    bool needs_saving = false;
  };

  std::shared_ptr<Program> make(const Source& source);

  ProgrammableDevice& device_;
  BinaryCache cache_;
  Compiling compiling_;
  std::unordered_map<std::string, std::shared_ptr<Program>> programs_;
  std::unordered_map<const Program*, CacheEntry> entries_;
  std::vector<UsedKernel>* used_ = nullptr;
  std::unordered_map<std::string, std::shared_ptr<void>> companions_;
  int compiled_from_source_ = 0;
};

}  // namespace tilefit
