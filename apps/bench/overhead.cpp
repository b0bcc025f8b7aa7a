// Measures what a warm call adds to its kernel launches: the public call, and a plan's execution, against the same
// launches made directly.
//
//   tilefit-overhead [DEVICE]
#include <fmt/format.h>

#include "apps/output/json_output.hpp"
#include "apps/public_calls.hpp"
#include "device/backends.hpp"
#include "device/forwarding_queue.hpp"
#include "device/opencl/api.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/core/layout.hpp"
#include "tuner/measure/race.hpp"
#include "tuner/run/budget.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit {
namespace {

// Notes a plan's launches and fills, to make them again with nothing but OpenCL's own calls.
class LaunchList final : public ForwardingQueue {
 public:
  using ForwardingQueue::ForwardingQueue;

  void launch(const Kernel& kernel, Size groups, int group_size, std::span<const Argument> given) override {
    commands_.emplace_back([handle = static_cast<cl_kernel>(kernel.handle),
                            queue = static_cast<cl_command_queue>(native()),
                            global = static_cast<size_t>(groups * group_size), local = static_cast<size_t>(group_size),
                            arguments = std::vector(given.begin(), given.end())] {
      const opencl::Api& cl = opencl::api();
      for (cl_uint i = 0; i < arguments.size(); ++i)
        opencl::check(cl.clSetKernelArg(handle, i, arguments[i].size(), arguments[i].data()), "clSetKernelArg");
      opencl::check(cl.clEnqueueNDRangeKernel(queue, handle, 1, nullptr, &global, &local, 0, nullptr, nullptr),
                    "clEnqueueNDRangeKernel");
    });
  }

  void fill(Memory to, std::uint8_t value, Size bytes) override {
    commands_.emplace_back([this, to, value, bytes] { ForwardingQueue::fill(to, value, bytes); });
  }

  void replay() const {
    for (const std::function<void()>& command : commands_) command();
  }

  size_t size() const { return commands_.size(); }

 private:
  std::vector<std::function<void()>> commands_;
};

using PublicCall = tilefit_status (*)(tilefit_handle, const Problem&, const Operands&);

tilefit_matrix given(const Matrix& matrix) { return public_matrix(TILEFIT_OPENCL_MEMORY, matrix); }

tilefit_status multiply(tilefit_handle handle, const Problem& p, const Operands& x) {
  const float alpha = 1;
  const float beta = 0;
  return tilefit_gemm(handle, TILEFIT_F32, TILEFIT_COLUMN_MAJOR, TILEFIT_NO_TRANS, TILEFIT_NO_TRANS, p.m, p.n, p.k,
                      &alpha, given(x.a), given(x.b), &beta, given(x.c), 1, nullptr);
}

tilefit_status factor(tilefit_handle handle, const Problem& p, const Operands& x) {
  return tilefit_potrf(handle, TILEFIT_F32, TILEFIT_COLUMN_MAJOR, TILEFIT_LOWER, p.n, given(x.c), given(x.info), 1,
                       nullptr);
}

void measure(const Problem& problem, PublicCall public_call, ProgrammableDevice& device) {
  const std::unique_ptr<Queue> queue = device.make_queue();
  Compiler compiler(device, BinaryCache());
  Fixture fixture(problem, Check::timing, compiler, *queue);
  PublicCalls calls(device.info(), *queue, {}, Kernels::own);
  Json row;
  calls.prepare(problem, row);

  const Choice choice =
      parse_choice(built_in_variants(), {row["kernel"], row["config"].dump(), row["children"].dump()});
  const std::unique_ptr<Plan> plan = build_plan(choice, problem, {compiler});
  const Buffer workspace = device.allocate(plan->workspace_bytes());
  const Operands operands = fixture.operands().with(workspace.get());
  LaunchList launches(*queue);
  plan->enqueue(launches, operands);

  // Only the enqueuing is timed, in bursts that are too short to fill the driver's queue.
  const auto runner = [&](const std::function<void()>& call) -> std::function<double()> {
    return [&, call] {
      constexpr int burst = 16;
      fixture.reset_output();
      queue->finish();
      const double start = now();
      for (int i = 0; i < burst; ++i) call();
      return (now() - start) / burst * 1e6;
    };
  };
  const std::vector<Samples> samples =
      race({runner([&] { launches.replay(); }),
            runner([&] { detail::check(public_call(calls.handle().get(), problem, operands)); }),
            runner([&] { calls.run(problem, operands); })},
           {1001, 1001});
  const auto added_by = [&](Samples times) {
    for (size_t i = 0; i < times.size(); ++i) times[i] -= samples[0][i];
    return summarise(times).median;
  };
  fmt::print("{}: {} commands alone {:.2f} us; a call adds {:.2f} us, a plan {:.2f} us\n", describe(problem),
             launches.size(), summarise(samples[0]).median, added_by(samples[1]), added_by(samples[2]));
}

}  // namespace
}  // namespace tilefit

int main(int argc, char** argv) try {
  using namespace tilefit;
  const std::unique_ptr<ProgrammableDevice> device = open_device(argc > 1 ? argv[1] : "opencl");
  require(device->info().software.backend == "opencl", "it compares with OpenCL's own launches; name an OpenCL device");
  fmt::print("{}\n", device->info().name);
  measure({.m = 32, .n = 32, .k = 32}, multiply, *device);
  measure({.op = ops::potrf, .n = 64, .uplo = Uplo::lower}, factor, *device);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tilefit-overhead: %s\n", error.what());
  return 1;
}
