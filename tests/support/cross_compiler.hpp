// Compiles for AMD's and Intel's GPUs without one, and reads what came of it from the assembly.
#pragma once

#include "device/binary_cache.hpp"
#include "tests/support/absent_device.hpp"

namespace tilefit::test {

// Of a program's kernels, the largest values.
struct Assembly {
  Size registers = 0;      // Of a work-item.
  Size spilled_bytes = 0;  // With the arrays that stayed in memory.
  Size local_bytes = 0;
  Size occupancy = 0;  // Sub-groups that share one set of registers.
  // The instructions of the inner loop that has the matrix units'.
  Size loop_instructions = 0;
  Size matrix_instructions = 0;
};

class CrossCompiler final : public AbsentDevice {
 public:
  // "gfx942", "dg2" and so on, with all that its vendor's driver offers; or as plain OpenCL 1.2, for Clang 15.
  enum class Driver { current, plain };
  CrossCompiler(const std::string& target, Driver driver);

  std::string_view prelude() const override { return prelude_; }
  std::string build_options(int /*cap*/) const override { return "-cl-fp32-correctly-rounded-divide-sqrt"; }
  std::unique_ptr<Program> compile(const std::string& source, const std::string& options) override;

  // Of the programs that were compiled since the last call. A second try at a source replaces the first.
  std::vector<Assembly> take_assemblies() { return std::exchange(assemblies_, {}); }

 private:
  std::string target_;
  Driver driver_;
  std::string prelude_;
  std::vector<std::string> command_;
  std::string version_;
  BinaryCache kept_;  // The compiler's output, in the build folder. Each run reads it anew.
  std::string last_source_;
  std::vector<Assembly> assemblies_;
};

}  // namespace tilefit::test
