#include "kernels/gemm/gemm.hpp"

#include <algorithm>

#include "kernels/check/case.hpp"

namespace tilefit {
namespace {

constexpr std::array gemm_attributes{&attributes::transa,   &attributes::transb,     &attributes::written_triangle,
                                     &attributes::bias,     &attributes::activation, &attributes::scales,
                                     &attributes::out_type, &attributes::batching,   &attributes::grouped};

BySlot<OperandShape> shapes(const Problem& p) {
  using enum Dimension;
  constexpr std::array bias_shapes{OperandShape{}, OperandShape{m, one}, OperandShape{one, n}};
  constexpr std::array a_scales{OperandShape{}, one_per_matrix, OperandShape{m, one}};
  constexpr std::array b_scales{OperandShape{}, one_per_matrix, OperandShape{one, n}};
  return with_own_sizes(p, {a_is_along_k(p) ? OperandShape{k, m} : OperandShape{m, k},
                            b_is_along_k(p) ? OperandShape{k, n} : OperandShape{n, k},
                            OperandShape{m, n, p.uplo},
                            {},
                            bias_shapes[static_cast<size_t>(bias_of(p))],
                            a_scales[static_cast<size_t>(scales_of(p))],
                            b_scales[static_cast<size_t>(scales_of(p))]});
}

Type type_in(const Problem& p, size_t i) {
  if (i == slot::a || i == slot::b) return p.type;
  return i == slot::c || i == bias_slot ? output_type(p) : arithmetic_of(output_type(p));
}

// The transpose of a product is the product of the transposes, the other way round.
void transpose(Request& request) {
  Problem& p = request.problem;
  std::swap(request.sources[slot::a], request.sources[slot::b]);
  std::swap(request.sources[scale_a_slot], request.sources[scale_b_slot]);
  std::swap(request.sources[slot_of_sizes(Dimension::m)], request.sources[slot_of_sizes(Dimension::n)]);
  std::swap(p.m, p.n);
  if (p.grouped == Dimension::m || p.grouped == Dimension::n)
    p.grouped = p.grouped == Dimension::m ? Dimension::n : Dimension::m;
  std::swap(p.transa, p.transb);
  if (bias_of(p) != Bias::none)
    attributes::bias.set(p, static_cast<int>(bias_of(p) == Bias::row ? Bias::column : Bias::row));
}

double written_elements(const Problem& p) {
  const auto across = static_cast<double>(p.uplo == Uplo::upper ? p.n : p.m);
  const auto along = static_cast<double>(p.uplo == Uplo::upper ? p.m : p.n);
  if (p.uplo == Uplo::full) return across * along;
  const double diagonal = std::min(across, along);
  return diagonal * across - diagonal * (diagonal - 1) / 2;
}

double flops(const Problem& p) {
  if (p.is_variable) return summed_over_batch(p, flops);
  return 2 * operations_in(p.type) * written_elements(p) * static_cast<double>(p.k) * static_cast<double>(p.batch);
}

double traffic(const Problem& p) {
  if (p.is_variable) return summed_over_batch(p, traffic);
  const double read = static_cast<double>(p.m + p.n) * static_cast<double>(p.k);
  return (read * bytes_of(p.type) + written_elements(p) * bytes_of(output_type(p))) * static_cast<double>(p.batch);
}

Problem ragged(const Problem& problem) {
  Problem small = problem;
  small.m = with_rest_of(problem.m, 276);
  small.n = with_rest_of(problem.n, problem.uplo == Uplo::upper ? 268 : 140);
  small.k = 139;
  small.batch = ragged_batch(problem);
  // Its groups then end in each quarter of the widest tile, and the first also has a whole one.
  if (problem.grouped == Dimension::n) small.n += 1060;
  return small;
}

// Has no more tiles than the problem, so that k is cut into slices wherever the problem's is.
Problem few_tiles(const Problem& problem) {
  Problem deep = problem;
  deep.m = std::min(problem.m, with_rest_of(problem.m, 20));
  deep.n = std::min(problem.n, with_rest_of(problem.n, 20));
  deep.k = std::min<Size>(problem.k, 4099);
  deep.batch = 1;
  return deep;
}

Problem fraction(const Problem& problem) {
  Problem part = problem;
  const bool is_grouped = problem.grouped != Dimension::none;  // Its first groups may have most of the work.
  if (problem.batch >= 16 && !is_grouped) {
    part.batch /= 16;
  } else if (problem.k >= 1024 && problem.grouped != Dimension::k) {
    part.k /= 16;
  } else {
    Size& longer = (is_grouped ? problem.grouped != Dimension::m : problem.m > problem.n) ? part.m : part.n;
    longer = std::max<Size>(1, with_rest_of(longer, longer / 64 * 4));
  }
  return part;
}

// Square, skinny, deep, unaligned and batched problems, with all transposes.
std::vector<Problem> workload(const DeviceInfo& device, Type type, Size s) {
  constexpr Trans n = Trans::none;
  const Trans t = adjoint_in(type);
  std::vector<Problem> problems;
  const auto add = [&](Size rows, Size columns, Size depth, Trans transa = Trans::none, Trans transb = Trans::none,
                       Size batch = 1) {
    problems.push_back({ops::gemm, type, Math::native, rows, columns, depth, batch, transa, transb});
  };
  add(s, s, s);
  add(s / 4, s / 4, s / 4);
  add(s, s, s, n, t);
  add(s, s, s, t, n);
  add(s / 2, s / 2, s / 2, t, t);
  add(s - 1, s + 1, s - 3);
  add(s, 16, s);
  add(128, 128, 16 * s);
  add(32, 32, 32, n, n, s);
  // A CPU compiles and measures on the same cores, so it gets through far fewer trials. Its winners also vary less.
  // Complex products are real ones, which have their own winners.
  if (device.kind == DeviceKind::cpu || is_complex(type)) return problems;

  for (const Size size : {s / 2, s / 8, s / 16}) add(size, size, size);
  add(s / 4, s / 4, s / 4, n, t);
  add(s / 4, s / 4, s / 4, t, n);
  // Unaligned operands compile to other programs, in each transposition.
  add(s - 1, s + 1, s / 2 - 3, n, t);
  add(s - 1, s + 1, s / 2 - 3, t, n);
  // The narrowest are bound by memory. They must exceed the caches, or their winners would suit only what fits.
  for (const Size width : {2, 32}) add(2 * s, width, s);
  add(256, 8, 64 * s);
  add(s, 128, s / 2);
  add(s, 64, s, t, n);
  add(45, s + 1, s);
  add(128, s / 2, s / 2);
  add(s, s, 128);
  add(8, 8, 8, n, n, 16 * s);
  return problems;
}

}  // namespace

void only_scale_c(Request& request) {
  if (request.alpha != 0.0 && request.problem.k != 0) return;
  request.alpha = 0;
  request.problem.k = 0;
  attributes::scales.set(request.problem, 0);
  request.has_work =
      request.beta != 1.0 || request.problem.is_variable || request.problem != without_epilogue(request.problem);
}

constexpr Operation ops::gemm{
    .name = "gemm",
    .types = blas_types | narrow_types | byte_types,
    .has_m = true,
    .has_k = true,
    .attributes = gemm_attributes,
    .operands = {{{"a", "gemm: A"},
                  {"b", "gemm: B"},
                  {"c", "gemm: C", Access::accumulate},
                  {"info", "gemm: info", Access::write, OperandSpec::Kind::info},
                  {"bias", "gemm: the bias", Access::read, OperandSpec::Kind::vector},
                  {"scale_a", "gemm: the scale of A", Access::read, OperandSpec::Kind::vector},
                  {"scale_b", "gemm: the scale of B", Access::read, OperandSpec::Kind::vector},
                  {"sizes_m", "gemm: sizes_m", Access::read, OperandSpec::Kind::sizes},
                  {"sizes_n", "gemm: sizes_n", Access::read, OperandSpec::Kind::sizes},
                  {"sizes_k", "gemm: sizes_k", Access::read, OperandSpec::Kind::sizes}}},
    .factors = Operation::Factors::alpha_and_beta,
    .shapes = shapes,
    .type_in = type_in,
    .require_valid = require_valid_gemm,
    .transpose = transpose,
    .simplify = only_scale_c,
    .flops = flops,
    .traffic = traffic,
    .cases =
        [](const Problem& p, Check check) {
          return p.is_variable ? variable_cases(p, check) : product_cases(p, Inputs::two, check);
        },
    .ragged = ragged,
    .further_ragged = few_tiles,
    .fraction = fraction,
    // Only a C in the type of the sums can hold them between blocks of k.
    .cuts =
        [](const Problem& p) {
          return Cuts{!p.is_variable, arithmetic_of(p.type) == output_type(p)};
        },
    .workload = workload,
    .families = &gemm_families,
};

}  // namespace tilefit
