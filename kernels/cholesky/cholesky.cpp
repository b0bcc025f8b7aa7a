#include "kernels/cholesky/cholesky.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "kernels/cholesky/known_factor.hpp"

namespace tilefit {
namespace {

std::array<Shape, 3> shapes(const Problem& p) { return {Shape{}, Shape{}, Shape{p.n, p.n}}; }

double flops(const Problem& p) {
  const auto n = static_cast<double>(p.n);
  return n * (n + 1) * (2 * n + 1) / 6 * operations_in(p.type) * static_cast<double>(p.batch);
}

double traffic(const Problem& p) {
  const auto n = static_cast<double>(p.n);
  return n * (n + 1) * static_cast<double>(p.batch) * bytes_of(p.type);
}

Problem ragged(const Problem& problem) {
  Problem small = problem;
  small.n = with_rest_of(problem.n, 204);
  small.batch = std::min<Size>(problem.batch, 2);
  return small;
}

// Has rows below the widest panel.
Problem beyond_one_panel(const Problem& problem) {
  Problem larger = problem;
  larger.n = with_rest_of(problem.n, 284);
  larger.batch = 1;
  return larger;
}

Problem fraction(const Problem& problem) {
  Problem part = problem;
  if (problem.batch >= 16) {
    part.batch /= 16;
  } else {
    part.n = std::max<Size>(1, with_rest_of(problem.n, problem.n / 32 * 4));
  }
  return part;
}

Mistake check_known_answer(const Plan& plan, const Problem& p, Device& device, Queue& queue) {
  HostMatrix input(p.type, layouts_for(p).c);
  HostMatrix expected = input;
  Random random(2);
  for (Size matrix = 0; matrix < p.batch; ++matrix)
    KnownFactor(p.type, p.n, random).store(p.uplo, matrix, expected, input);
  std::vector<std::int32_t> info(p.batch);
  const Size info_bytes = p.batch * Size{sizeof(std::int32_t)};
  const Buffer info_buffer = device.allocate(info_bytes);

  // First as it is; then with a bad pivot in the last matrix.
  for (const double bad_value : {0.0, -1.0, double{NAN}}) {
    const Size bad_pivot = bad_value == 0 ? 0 : p.n * 2 / 3 + 1;
    HostMatrix c = input;
    if (bad_pivot > 0) c.set(bad_pivot - 1, bad_pivot - 1, p.batch - 1, bad_value);
    queue.fill(info_buffer.get(), poison_byte, info_bytes);
    run_once(plan, {.c = c.upload(device, queue), .info = {info_buffer.get()}}, device, queue);
    queue.read(info.data(), info_buffer.get(), 0, info_bytes);
    for (Size matrix = 0; matrix < p.batch; ++matrix) {
      const Size right = matrix == p.batch - 1 ? bad_pivot : 0;
      if (info[matrix] != right) return fmt::format("info is {}, not {}", info[matrix], right);
    }
    if (bad_pivot > 0) continue;
    c.download(queue);
    if (Mistake mistake = c.compare(expected, 32 * epsilon_of(p.type))) return mistake;
  }
  return std::nullopt;
}

}  // namespace

const Operation& cholesky_operation() {
  static constexpr Operation operation{shapes, flops, traffic, ragged, fraction, check_known_answer, beyond_one_panel};
  return operation;
}

}  // namespace tilefit
