// CLBlast's C interface is declared here, so that building tilefit does not need its header.
#include "base/error.hpp"
#include "device/opencl/api.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/libraries/adapters.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

constexpr int column_major = 102;
constexpr int no_transpose = 111;  // The other two follow it.
constexpr int upper = 121;         // Each of these three has its opposite next.
constexpr int non_unit = 131;
constexpr int left = 141;

template <class T>
using Gemm = int(int, int, int, size_t, size_t, size_t, T, Memory, size_t, size_t, Memory, size_t, size_t, T, Memory,
                 size_t, size_t, cl_command_queue*, cl_event*, Memory);
using GemmScratch = int(int, int, int, size_t, size_t, size_t, size_t, size_t, size_t, size_t, size_t, size_t,
                        cl_command_queue*, size_t*);
template <class T>
using GemmBatched = int(int, int, int, size_t, size_t, size_t, T, Memory, size_t, size_t, size_t, Memory, size_t,
                        size_t, size_t, T, Memory, size_t, size_t, size_t, size_t, cl_command_queue*, cl_event*);
using Override = int(cl_device_id, const char*, int, size_t, const char**, const size_t*);

void check(int status) {
  if (status != 0) fail(Fault::device, "CLBlast failed with status {}", status);
}

cl_command_queue native(const Queue& queue) { return static_cast<cl_command_queue>(queue.native()); }

class Clblast final : public Library {
 public:
  Clblast(Device& device, const std::vector<ClblastTuning>& tunings)
      : queue_(device.make_queue()), tuned_(!tunings.empty()) {
    for (const ClblastTuning& tuning : tunings) apply(tuning);
  }

  std::string version() const override { return library_.file_name() + (tuned_ ? ", with its tuner's result" : ""); }

  std::vector<std::unique_ptr<Plan>> plans(const Problem& p) override {
    if (!library_gemm().admits(p) && !is_library_rank_update(p) && !trsm_scope().admits(p)) return {};
    return for_blas_type(p.type, [&]<class T>(T, char letter) {
      if (p.op != ops::gemm) return on_triangle<T>(p);
      return gemm<T>(p, std::string("CLBlast") + static_cast<char>(letter - 'a' + 'A'));
    });
  }

 private:
  void apply(const ClblastTuning& tuning) {
    std::vector<const char*> names;
    std::vector<size_t> values;
    for (const auto& [name, value] : tuning.parameters) {
      names.push_back(name.c_str());
      values.push_back(value);
    }
    auto* device = opencl::query<cl_device_id>(opencl::api().clGetCommandQueueInfo, native(*queue_), CL_QUEUE_DEVICE);
    const int status = library_.find<Override>("CLBlastOverrideParameters")(
        device, tuning.kernel.c_str(), tuning.precision, names.size(), names.data(), values.data());
    require(status == 0, "CLBlast refuses the tuning result with status {}; it needs every parameter of the kernel",
            status);
  }

  // A loop of syrk, herk or trsm.
  template <class T>
  std::vector<std::unique_ptr<Plan>> on_triangle(const Problem& p) const {
    return one_plan(
        [p, routine = TypedRoutine(library_, "CLBlast", p.type, name_of(p.op))](Queue& queue, const Operands& x) {
          using Real = decltype(std::real(T{}));
          const int triangle = upper + int{p.uplo == Uplo::lower};
          const int transa = no_transpose + static_cast<int>(p.transa);
          cl_command_queue target = native(queue);
          for (Size matrix = 0; matrix < p.batch; ++matrix) {
            const Matrix a = x.a.from(0, 0, matrix);
            const Matrix c = x.c.from(0, 0, matrix);
            if (p.op == ops::trsm) {
              routine(column_major, left + int{p.side == Side::right}, triangle, transa,
                      non_unit + int{p.diagonal == Diagonal::unit}, p.m, p.n, element_from<T>(x.alpha), a.memory,
                      a.offset, a.ld, c.memory, c.offset, c.ld, &target, Memory{});
            } else {
              routine(column_major, triangle, transa, p.n, p.k, element_from<Real>(x.alpha), a.memory, a.offset, a.ld,
                      element_from<Real>(x.beta), c.memory, c.offset, c.ld, &target, Memory{});
            }
          }
        });
  }

  template <class T>
  std::vector<std::unique_ptr<Plan>> gemm(const Problem& p, const std::string& prefix) {
    const int transa = no_transpose + static_cast<int>(p.transa);
    const int transb = no_transpose + static_cast<int>(p.transb);
    if (p.batch > 1) {
      auto* call = library_.find<GemmBatched<T>>((prefix + "gemmStridedBatched").c_str());
      return one_plan([=](Queue& queue, const Operands& x) {
        cl_command_queue target = native(queue);
        check(call(column_major, transa, transb, p.m, p.n, p.k, element_from<T>(x.alpha), x.a.memory, x.a.offset,
                   x.a.ld, x.a.stride, x.b.memory, x.b.offset, x.b.ld, x.b.stride, element_from<T>(x.beta), x.c.memory,
                   x.c.offset, x.c.ld, x.c.stride, p.batch, &target, nullptr));
      });
    }
    // It is given its scratch buffer, or it would allocate one in every call.
    auto* call = library_.find<Gemm<T>>((prefix + "gemmWithTempBuffer").c_str());
    auto* measure = library_.find<GemmScratch>((prefix + "GemmTempBufferSize").c_str());
    // Operands at an offset need the most.
    const BySlot<Layout> layouts = layouts_for(p);
    cl_command_queue own = native(*queue_);
    size_t bytes = 0;
    check(measure(column_major, transa, transb, p.m, p.n, p.k, 1, layouts[slot::a].ld, 1, layouts[slot::b].ld, 1,
                  layouts[slot::c].ld, &own, &bytes));
    return one_plan(
        [=](Queue& queue, const Operands& x) {
          cl_command_queue target = native(queue);
          check(call(column_major, transa, transb, p.m, p.n, p.k, element_from<T>(x.alpha), x.a.memory, x.a.offset,
                     x.a.ld, x.b.memory, x.b.offset, x.b.ld, element_from<T>(x.beta), x.c.memory, x.c.offset, x.c.ld,
                     &target, nullptr, bytes > 0 ? x.workspace : nullptr));
        },
        static_cast<Size>(bytes));
  }

  SharedLibrary library_{"libclblast.so.1", "libclblast.so"};
  std::unique_ptr<Queue> queue_;  // Only to name the device.
  bool tuned_;
};

}  // namespace

std::unique_ptr<Library> load_clblast(Device& device, const LibraryOptions& options) {
  return std::make_unique<Clblast>(device, options.clblast);
}

}  // namespace tilefit
