#include "kernels/update/update.hpp"

#include "base/error.hpp"
#include "kernels/cholesky/known_factor.hpp"
#include "kernels/gemm/gemm.hpp"

namespace tilefit {
namespace {

constexpr std::array<std::string_view, 2> signs{"1", "-1"};
constexpr std::array<std::string_view, 2> sign_marks{"", " downdate"};
constexpr Attribute sign{.name = "sign",
                         .meaning = "sign",
                         .help = "Whether a factor's update adds or subtracts",
                         .values = signs,
                         .marks = sign_marks,
                         .get = get_own<0>,
                         .set = set_own<0>};
constexpr std::array update_attributes{&attributes::transa, &attributes::uplo, &sign};

BySlot<OperandShape> shapes(const Problem& p) {
  using enum Dimension;
  return {{p.transa == Trans::none ? OperandShape{n, k} : OperandShape{k, n}, {}, {n, n, p.uplo}, one_per_matrix}};
}

void require_valid(const Problem& p) {
  require(p.transa == Trans::none || p.transa == adjoint_in(p.type),
          "potrf_update takes the transposes N and C in a complex type");
}

// Each vector turns each element once.
double flops(const Problem& p) {
  const auto n = static_cast<double>(p.n);
  return 3 * n * (n + 1) * static_cast<double>(p.k) * operations_in(p.type) * static_cast<double>(p.batch);
}

double traffic(const Problem& p) {
  const auto n = static_cast<double>(p.n);
  return n * (n + 1 + static_cast<double>(p.k)) * static_cast<double>(p.batch) * bytes_of(p.type);
}

// It has rows below the widest panel.
Problem ragged(const Problem& problem) {
  Problem small = problem;
  small.n = with_rest_of(problem.n, 148);
  small.k = with_rest_of(problem.k, 4);
  small.batch = std::min<Size>(problem.batch, 2);
  return small;
}

// The rows of V repeat with the factor's period, and so do those of the updated factor.
void add_square(KnownFactor& factor, std::vector<double> vector) {
  for (Size j = 0; j < std::ssize(factor.diagonal); ++j) {
    const double radius = std::hypot(factor.diagonal[j], vector[j % factor.period]);
    const double cosine = std::exchange(factor.diagonal[j], radius) / radius;
    const double sine = vector[j % factor.period] / radius;
    for (Size place = 0; place < factor.period; ++place) {
      double& element = factor.lines[j * factor.period + place];
      const double before = std::exchange(element, cosine * element + sine * vector[place]);
      vector[place] = cosine * vector[place] - sine * before;
    }
  }
}

std::vector<Case> cases(const Problem& p, Check check) {
  Random random(9);
  KnownFactor smaller(p.n, random);
  KnownFactor larger = smaller;
  std::vector<std::vector<double>> vectors(p.k, std::vector<double>(smaller.period));
  for (std::vector<double>& vector : vectors) {
    std::ranges::generate(vector, [&] { return std::sqrt(smaller.scale / static_cast<double>(p.k)) * random.real(); });
    add_square(larger, vector);
  }
  const Fill fill_v = fill_in(p.type, [p, vectors, row_signs = smaller.signs]<class T>(T* column, Size j, Size matrix) {
    const bool is_plain = p.transa == Trans::none;
    for (Size i = 0; i < (is_plain ? p.n : p.k); ++i) {
      const auto [row, vector] = is_plain ? std::pair(i, j) : std::pair(j, i);
      column[i] = with_phase<T>(vectors[vector][row % vectors[vector].size()],
                                weight_of(matrix) * row_signs(row, matrix), (is_plain ? 1 : -1) * (row + 3 * vector));
    }
  });
  if (is_downdate(p)) std::swap(smaller, larger);
  const OperandCase updating{.before = smaller.fill(p.type, p.uplo),
                             .after = larger.fill(p.type, p.uplo),
                             .least_scale = smaller.scale,
                             .unit = rounding_unit(p.type, p.n) + epsilon_of(p.type) * static_cast<double>(p.k) / 4};
  std::vector<Case> all{{{{{fill_v}, {}, updating, info_case(p)}}}};
  if (check != Check::small || p.k == 0) return all;
  const Size bad = p.n * 2 / 3;
  const Fill failing = with_pivot(updating.before, p, bad, is_downdate(p) ? 1e-20 : NAN);
  all.push_back({{{{fill_v}, {}, {failing}, info_case(p, bad + 1)}}});
  return all;
}

std::vector<Problem> workload(const DeviceInfo& /*device*/, Type type, Size s) {
  return {{.op = ops::potrf_update, .type = type, .n = s, .k = 1, .uplo = Uplo::lower}};
}

}  // namespace

constexpr Operation ops::potrf_update{
    .name = "potrf_update",
    .types = blas_types,
    .has_k = true,
    .attributes = update_attributes,
    .operands = {{{"v", "potrf_update: V"},
                  {},
                  {"a", "potrf_update: A", Access::update},
                  {"info", "potrf_update: info", Access::write, OperandSpec::Kind::info}}},
    .shapes = shapes,
    .require_valid = require_valid,
    .transpose = [](Request& request) { ops::herk.transpose(request); },
    .flops = flops,
    .traffic = traffic,
    .cases = cases,
    .ragged = ragged,
    .fraction = fraction_of_order,
    .workload = workload,
};

}  // namespace tilefit
