#include "device/dialect.hpp"

#include "embedded/device/cuda/prelude.cu.hpp"
#include "embedded/device/opencl/prelude.cl.hpp"

namespace tilefit {

constexpr Dialect cuda_dialect{.backend = "cuda",
                               .prelude = embedded::device_cuda_prelude,
                               .usual_options = "-std=c++17 -w",
                               .register_cap_option = "-DREGISTER_LIMIT="};

// Without -w, some compilers print a count of their warnings on the application's standard error.
constexpr Dialect opencl_dialect{.backend = "opencl",
                                 .prelude = embedded::device_opencl_prelude,
                                 .usual_options = "-w",
                                 .rounding_option = "-cl-fp32-correctly-rounded-divide-sqrt",
                                 .spill_report_option = "-cl-nv-verbose",
                                 .register_cap_option = "-cl-nv-maxrregcount="};

}  // namespace tilefit
