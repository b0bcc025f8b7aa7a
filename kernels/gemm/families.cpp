// GEMM's families. A GPU's kernels are compiled for their transposes and for whether 16-byte accesses are possible. A
// CPU's kernels have one program for all of them.
#include "kernels/check/random.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/gemm/gemm.hpp"

namespace tilefit {
namespace {

// Few tiles and a long k, so that k is cut into slices.
Problem aligned(Type type, Math math, Trans transa, Trans transb) {
  return {ops::gemm, type, math, 64, 64, 4096, 1, transa, transb};
}

Problem unaligned(Type type, Math math, Trans transa, Trans transb) {
  return {ops::gemm, type, math, 65, 67, 4097, 1, transa, transb, Uplo::full, bytes_of(type)};
}

constexpr Size cpu_order = 131;

Problem whole_type(Type type) {
  return {.type = type, .m = cpu_order, .n = cpu_order, .k = cpu_order, .align = bytes_of(type)};
}

Problem family_of(const Problem& p, const DeviceInfo& device) {
  if (device.kind == DeviceKind::cpu) return whole_type(p.type);
  // A vector must not straddle the matrix's edge either.
  const int lanes = std::min(4, max_align / bytes_of(p.type));
  const bool has_vectors = p.align == max_align && p.m % lanes == 0 && (b_is_along_k(p) || p.n % lanes == 0);
  const auto plain = [](Trans trans) { return trans == Trans::none ? trans : Trans::transpose; };
  return (has_vectors ? aligned : unaligned)(p.type, p.math, plain(p.transa), plain(p.transb));
}

std::vector<Problem> all_families(const DeviceInfo& device, Type type, Math math) {
  if (device.kind == DeviceKind::cpu) return {whole_type(type)};
  std::vector<Problem> families;
  for (const auto make : {aligned, unaligned}) {
    for (const Trans transa : {Trans::none, Trans::transpose}) {
      for (const Trans transb : {Trans::none, Trans::transpose}) families.push_back(make(type, math, transa, transb));
    }
  }
  return families;
}

std::string name_of_family(const Problem& family) {
  if (family.m == cpu_order) return "any";
  return fmt::format("{}{} {}", attributes::transa.text_in(family), attributes::transb.text_in(family),
                     family.align == max_align ? "aligned" : "unaligned");
}

// Applications pad sizes to multiples of a vector or of a tile more often than not.
Problem draw(Type type, Math math, Random& random) {
  const double padding = random.fraction();
  const auto size = [&](double least, double most) {
    const Size drawn = random.size_between(least, most);
    return round_up(drawn, padding < 0.4 ? 1 : padding < 0.75 || drawn < 64 ? 8 : drawn < 512 ? 64 : 128);
  };
  const auto trans = [&] { return random.fraction() < 0.5 ? Trans::none : adjoint_in(type); };

  Problem p{ops::gemm, type, math, size(12, 16384), size(12, 16384), size(12, 16384), 1, trans(), trans()};
  const double kind = random.fraction();
  if (kind < 0.14) {  // A batch.
    for (Size* each : {&p.m, &p.n, &p.k}) *each = size(6, 640);
    p.batch = random.size_between(2, 16384);
  } else if (kind < 0.24) {  // A few vectors.
    (kind < 0.17 ? p.m : p.n) = random.size_between(1, 12);
    p.k = size(128, 16384);
  } else if (kind < 0.28) {  // A long sum.
    for (Size* each : {&p.m, &p.n}) *each = size(4, 256);
    p.k = size(8192, 262144);
  } else if (kind < 0.33) {  // Very many tiny matrices.
    for (Size* each : {&p.m, &p.n, &p.k}) *each = size(3, 32);
    p.batch = random.size_between(2048, 1 << 20);
  } else if (kind < 0.47) {  // Bound by arithmetic.
    for (Size* each : {&p.m, &p.n, &p.k}) *each = size(400, 12000);
  }
  p.align = packed_align(p);
  return p;
}

}  // namespace

constexpr Families gemm_families{all_families, family_of, name_of_family, draw};

}  // namespace tilefit
