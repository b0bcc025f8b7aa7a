#include "kernels/inverse/inverse.hpp"

#include "kernels/check/patterns.hpp"
#include "kernels/cholesky/cholesky.hpp"

namespace tilefit {
namespace {

constexpr std::array trtri_attributes{&attributes::uplo, &attributes::diag};
constexpr std::array potri_attributes{&attributes::uplo};

BySlot<OperandShape> shapes(const Problem& p) {
  const DiagonalUse diagonal = p.diagonal == Diagonal::unit ? DiagonalUse::without : DiagonalUse::with;
  return {{{}, {}, {Dimension::n, Dimension::n, p.uplo, diagonal}, one_per_matrix}};
}

double flops(const Problem& p) {
  const auto n = static_cast<double>(p.n);
  return n * (n * n + 2) / 3 * (p.op == ops::potri ? 2 : 1) * operations_in(p.type) * static_cast<double>(p.batch);
}

Problem ragged(const Problem& problem) {
  Problem small = problem;
  small.n = with_rest_of(problem.n, 148);
  small.batch = std::min<Size>(problem.batch, 2);
  return small;
}

// A dense lower triangle whose element (i, j), with i > j, is down[i] across[j]. Its inverse has that form too.
struct RankOneTriangle {
  std::vector<double> down;
  std::vector<double> across;
  std::vector<double> diagonal;

  RankOneTriangle inverse() const {
    RankOneTriangle result = *this;
    double decay = 1;
    for (size_t i = 0; i < diagonal.size(); ++i) {
      result.down[i] = -down[i] / diagonal[i] * decay;
      decay *= 1 - down[i] * across[i] / diagonal[i];
      result.across[i] = across[i] / diagonal[i] / decay;
      result.diagonal[i] = 1 / diagonal[i];
    }
    return result;
  }

  // The lower triangle of X^T X.
  RankOneTriangle gram() const {
    RankOneTriangle result = *this;
    double below = 0;
    for (size_t i = diagonal.size(); i-- > 0;) {
      result.down[i] = diagonal[i] * down[i] + across[i] * below;
      result.diagonal[i] = diagonal[i] * diagonal[i] + across[i] * across[i] * below;
      below += down[i] * down[i];
    }
    return result;
  }

  // Signs and phases are a unitary, diagonal similarity, which inverting keeps.
  Fill fill(const Problem& p, const Signs& signs, int weight_power) const {
    return fill_in(p.type, [*this, p, signs, weight_power]<class T>(T* column, Size j, Size matrix) {
      const float weight = p.diagonal == Diagonal::stored ? weight_of(matrix, weight_power) : 1;
      for (auto [i, end] = rows_of(p.uplo, p.n, j); i < end; ++i) {
        if (i != j)
          column[i] = with_phase<T>(down[std::max(i, j)] * across[std::min(i, j)],
                                    weight * signs(i, matrix) * signs(j, matrix), i - j);
      }
      if (p.diagonal == Diagonal::stored) column[j] = element_from<T>(weight * diagonal[j]);
    });
  }
};

std::vector<Case> cases(const Problem& p, Check check) {
  Random random(8);
  const Signs signs(random);
  const double scale = std::min(0.125, 4 / static_cast<double>(p.n));
  RankOneTriangle triangle;
  for (Size i = 0; i < p.n; ++i) {
    triangle.down.push_back(scale * random.real());
    triangle.across.push_back(random.real());
    triangle.diagonal.push_back(p.diagonal == Diagonal::unit ? 1 : 1.5 + random.real() / 2);
  }
  const OperandCase inverting{
      .before = triangle.fill(p, signs, -1),
      .after = p.op == ops::potri ? triangle.inverse().gram().fill(p, signs, 2) : triangle.inverse().fill(p, signs, 1),
      .least_scale = scale,
      .unit = rounding_unit(p.type, p.n)};
  std::vector<Case> all{{{{{}, {}, inverting, info_case(p)}}}};
  if (check != Check::small || p.diagonal == Diagonal::unit) return all;
  const Size first_zero = p.n / 3;
  const Fill singular = with_pivot(with_pivot(inverting.before, p, first_zero, 0), p, p.n - 1, 0);
  all.push_back({{{{}, {}, {singular}, info_case(p, first_zero + 1)}}});
  return all;
}

template <const Operation& op>
std::vector<Problem> workload(const DeviceInfo& /*device*/, Type type, Size s) {
  return {{.op = op, .type = type, .n = s / 2, .uplo = Uplo::lower}};
}

constexpr Operation inverse(std::string_view name, std::span<const Attribute* const> its_attributes,
                            std::string_view label, std::string_view info_label,
                            decltype(Operation::workload) its_workload) {
  return {.name = name,
          .types = blas_types,
          .attributes = its_attributes,
          .operands =
              {{{}, {}, {"a", label, Access::update}, {"info", info_label, Access::write, OperandSpec::Kind::info}}},
          .shapes = shapes,
          .flops = flops,
          .traffic = [](const Problem& p) { return ops::potrf.traffic(p); },
          .cases = cases,
          .ragged = ragged,
          .fraction = fraction_of_order,
          .workload = its_workload};
}

}  // namespace

constexpr Operation ops::trtri = inverse("trtri", trtri_attributes, "trtri: A", "trtri: info", workload<ops::trtri>);
constexpr Operation ops::potri = inverse("potri", potri_attributes, "potri: A", "potri: info", workload<ops::potri>);

}  // namespace tilefit
