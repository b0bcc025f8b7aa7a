// The variables under which a process finds one of AMD's or Intel's GPUs in place of the CPU; see fake_gpu.c.
#pragma once

#include "embedded/tests/support/matrix_layouts.cl.hpp"
#include "embedded/tests/support/matrix_stand_ins.cl.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {

// Its compiler lacks the matrix functions.
inline Words fake_gpu(const std::string& target) {
  return {"OPENCL_LAYERS=" + built("../lib/libfake_gpu.so"), "FAKE_GPU=" + target, "TILEFIT_TEST_DEVICE=opencl",
          preloaded_ocl_icd};
}

// With stand-ins for those. `defines` go before them.
inline Words emulated_gpu(const std::string& target, const std::string& defines = "") {
  Words variables = fake_gpu(target);
  variables.push_back(fmt::format("FAKE_GPU_SOURCE=#define {}\n{}\n{}{}", target, defines,
                                  embedded::tests_support_matrix_layouts, embedded::tests_support_matrix_stand_ins));
  return variables;
}

inline Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Of the CPUs' runtimes, only Intel's has sub-groups. Empty if it is not where TILEFIT_INTEL_OPENCL says.
inline Words on_intel_runtime() {
  const std::string root = environment("TILEFIT_INTEL_OPENCL");
  for (const char* driver : {"/lib/libintelocl.so", "/lib/intel-ocl-cpu/libintelocl.so"}) {
    if (!root.empty() && std::filesystem::exists(root + driver))
      return {"OCL_ICD_VENDORS=" + root + driver, "OCL_ICD_FILENAMES=", "LD_LIBRARY_PATH=" + root + "/lib"};
  }
  return {};
}

inline Words on_pocl() { return {"OCL_ICD_VENDORS=libpocl.so.2", "OCL_ICD_FILENAMES=", preloaded_ocl_icd}; }

}  // namespace tilefit::test
