#include <cmath>

#include "embedded/kernels/solve/logdet.cl.hpp"
#include "kernels/check/host_matrix.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

std::array<Shape, 3> shapes(const Problem& p) { return {Shape{p.n, p.n}, Shape{}, Shape{1, 1}}; }
double flops(const Problem& p) { return static_cast<double>(p.n) * static_cast<double>(p.batch); }
double traffic(const Problem& p) {
  return static_cast<double>(p.n + 1) * static_cast<double>(p.batch) * bytes_of(p.type);
}

Problem ragged(const Problem& problem) {
  Problem small = problem;
  small.n = 301;
  small.batch = std::min<Size>(problem.batch, 2);
  return small;
}

Problem fraction(const Problem& problem) {
  Problem part = problem;
  part.batch = ceil_div(problem.batch, 16);
  return part;
}

Mistake check_known_answer(const Plan& plan, const Problem& p, Device& device, Queue& queue) {
  const Layouts layouts = layouts_for(p);
  HostMatrix a(p.type, layouts.a);
  HostMatrix c(p.type, layouts.c);
  HostMatrix expected = c;
  for (Size matrix = 0; matrix < p.batch; ++matrix) {
    double sum = 0;
    for (Size i = 0; i < p.n; ++i) {
      a.set(i, i, matrix, static_cast<double>(2 + (i + matrix) % 7));
      sum += 2 * std::log(a.get(i, i, matrix));
    }
    expected.set(0, 0, matrix, sum);
  }
  run_once(plan, {.a = a.upload(device, queue), .c = c.upload(device, queue)}, device, queue);
  c.download(queue);
  return c.compare(expected, 64 * static_cast<double>(p.n) * epsilon_of(p.type));
}

struct Logdet {
  int group_size = 64;
};

class LogdetVariant final : public VariantOf<Logdet> {
 public:
  LogdetVariant()
      : VariantOf({.name = "logdet_plain",
                   .op = Op::logdet,
                   .revision = 1,
                   .files = {embedded::kernels_solve_logdet},
                   .parameters = {axis("group_size", &Logdet::group_size, {1, 16, 32, 64, 128, 256})}}) {}

  bool suits(Setting /*setting*/) const override { return true; }

 private:
  Verdict rules(const Logdet& t, Setting setting) const override {
    return t.group_size <= setting.device.max_group_size ? accept() : reject("the work-group is too large");
  }

  double estimate(const Logdet& /*logdet*/, Setting /*setting*/) const override { return 1; }
  std::vector<Logdet> suggest(Setting setting) const override {
    return {{setting.problem.n > 256 ? 256 : 32}, {16}, {1}};
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Launcher add_up = parts.launcher("logdet", parts.params.group_size);
    return plan_of([add_up, p = parts.setting.problem](Queue& queue, const Operands& x) {
      add_up(queue, p.batch, p.n, x.a, x.c);
    });
  }
};

}  // namespace

const Operation& logdet_operation() {
  static constexpr Operation operation{shapes, flops, traffic, ragged, fraction, check_known_answer};
  return operation;
}

const Variant& logdet_plain() {
  static const LogdetVariant variant;
  return variant;
}

}  // namespace tilefit
