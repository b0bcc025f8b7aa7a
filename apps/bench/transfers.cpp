// Times an f64 GEMM on host memory through CUDA, beside its parts alone and beside plain copies around cuBLAS, and
// checks every element of each result.
//
//   tilefit-transfers [SIZE]
#include <fmt/format.h>

#include "apps/output/json_output.hpp"
#include "apps/public_calls.hpp"
#include "base/text.hpp"
#include "device/backends.hpp"
#include "kernels/libraries/libraries.hpp"
#include "tuner/measure/race.hpp"
#include "tuner/run/budget.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit {
namespace {

// A, B and C on the host.
using HostOperands = std::array<std::shared_ptr<double>, 3>;

class HostProduct {
 public:
  HostProduct(ProgrammableDevice& device, Size n)
      : n_(n),
        queue_(device.make_queue()),
        compiler_(device, BinaryCache()),
        fixture_({.type = Type::f64, .m = n, .n = n, .k = n}, Check::timing, compiler_, *queue_) {}

  Queue& queue() const { return *queue_; }
  const Fixture& fixture() const { return fixture_; }
  Size operand_bytes() const { return n_ * n_ * Size{sizeof(double)}; }

  HostOperands operands_in(const std::function<std::shared_ptr<double>(Size)>& allocate) {
    HostOperands host{allocate(n_ * n_), allocate(n_ * n_), allocate(n_ * n_)};
    queue_->read(host[0].get(), fixture_.operands().a.memory, 0, operand_bytes());
    queue_->read(host[1].get(), fixture_.operands().b.memory, 0, operand_bytes());
    return host;
  }

  void copy_around(const HostOperands& host, const std::function<void()>& work) {
    queue_->write(fixture_.operands().a.memory, 0, host[0].get(), operand_bytes());
    queue_->write(fixture_.operands().b.memory, 0, host[1].get(), operand_bytes());
    work();
    queue_->read(host[2].get(), fixture_.operands().c.memory, 0, operand_bytes());
  }

  void run_on(Handle& handle, const HostOperands& host) const {
    const auto view = [&](size_t i) { return column_major(host[i].get(), n_, n_); };
    handle.gemm(1, view(0), view(1), 0, view(2));
  }

  void check(const std::string& name, const HostOperands& host, const std::function<void()>& work) {
    std::memset(host[2].get(), poison_byte, operand_bytes());
    work();
    queue_->write(fixture_.operands().c.memory, 0, host[2].get(), operand_bytes());
    const double error = fixture_.error();
    require(error <= error_limit, "{}: the scaled error is {:.3g}", name, error);
  }

 private:
  Size n_;
  std::unique_ptr<Queue> queue_;
  Compiler compiler_;
  Fixture fixture_;
};

struct Way {
  std::string name;
  const HostOperands* result;  // Null for a part of the call.
  std::function<void()> work;
};

void check_and_time(HostProduct& product, const std::vector<Way>& ways) {
  std::vector<std::function<double()>> runners;
  for (const Way& way : ways) {
    way.result != nullptr ? product.check(way.name, *way.result, way.work) : way.work();
    runners.emplace_back([&] {
      product.queue().finish();
      const double start = now();
      way.work();
      product.queue().finish();
      return now() - start;
    });
  }
  const std::vector<Samples> samples = race(runners, {7, 7});
  for (size_t i = 0; i < ways.size(); ++i) {
    const Summary time = summarise(samples[i]);
    fmt::print("{:36} {:8.1f} ms, spread {:.1f}%\n", ways[i].name, time.median * 1e3, time.spread * 100);
  }
}

void measure(Size n) {
  const std::unique_ptr<ProgrammableDevice> device = open_device("cuda");
  HostProduct product(*device, n);
  const Problem& problem = product.fixture().problem();
  const Operands on_device = product.fixture().operands();
  PublicCalls calls(device->info(), product.queue(), default_database_path(), Kernels::own);
  Json chosen;
  calls.prepare(problem, chosen);
  const std::unique_ptr<Library> cublas = load_library("cublas", *device);
  const std::unique_ptr<Plan> theirs = std::move(cublas->plans(problem).at(0));
  const Buffer workspace = device->allocate(std::max<Size>(1, theirs->workspace_bytes()));
  Operands for_theirs = on_device;
  for_theirs.workspace = workspace.get();

  const Size limit = product.operand_bytes() * 3 / 4;
  Handle unlimited = Handle::on_host_memory("cuda", Options().kernels(TILEFIT_KERNELS_OWN));
  Handle limited = Handle::on_host_memory("cuda", Options().memory_limit(limit));
  const HostOperands pinned = product.operands_in([&](Size count) { return unlimited.allocate_pinned<double>(count); });
  const HostOperands ordinary = product.operands_in([](Size count) {
    const auto values = std::make_shared<std::vector<double>>(count);
    return std::shared_ptr<double>(values, values->data());
  });

  fmt::print("{}, f64 {}^3\n", device->info().name, n);
  check_and_time(product,
                 {{"compute alone", nullptr, [&] { calls.run(problem, on_device); }},
                  {"transfers alone, pinned", nullptr, [&] { product.copy_around(pinned, [] {}); }},
                  {"pinned", &pinned, [&] { product.run_on(unlimited, pinned); }},
                  {"ordinary", &ordinary, [&] { product.run_on(unlimited, ordinary); }},
                  {"ordinary, copies around cuBLAS", &ordinary,
                   [&] { product.copy_around(ordinary, [&] { theirs->enqueue(product.queue(), for_theirs); }); }},
                  {"pinned, limited to a quarter", &pinned, [&] { product.run_on(limited, pinned); }},
                  {"ordinary, limited to a quarter", &ordinary, [&] { product.run_on(limited, ordinary); }}});
  fmt::print("The limited handle holds {} of its {} MiB; the other {}\n", limited.memory_held() >> 20, limit >> 20,
             unlimited.memory_held() >> 20);
  require(limited.memory_held() <= limit, "the limit was passed");
}

}  // namespace
}  // namespace tilefit

int main(int argc, char** argv) try {
  using namespace tilefit;
  const Size n = argc > 1 ? parse_integer(argv[1]).value_or(0) : 16384;
  require(argc <= 2 && n >= 256 && n <= 32768, "give one size, from 256 to 32768");
  measure(n);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tilefit-transfers: %s\n", error.what());
  return 1;
}
