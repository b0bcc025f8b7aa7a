// Cholesky's families. Its kernels are compiled for their triangle and for whether 16-byte accesses are possible.
#include "kernels/check/random.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/core/layout.hpp"

namespace tilefit {
namespace {

Problem typical(Type type, Uplo uplo, bool is_aligned) {
  return {.op = ops::potrf,
          .type = type,
          .n = is_aligned ? 48 : 49,
          .batch = 64,
          .uplo = uplo,
          .align = is_aligned ? max_align : bytes_of(type)};
}

// A math mode only changes the products of a large factorisation.
Problem family_of(const Problem& p, const DeviceInfo& /*device*/) {
  return typical(p.type, p.uplo, p.align == max_align);
}

std::vector<Problem> all_families(const DeviceInfo& /*device*/, Type type, Math /*math*/) {
  std::vector<Problem> families;
  for (const bool is_aligned : {true, false}) {
    for (const Uplo uplo : {Uplo::lower, Uplo::upper}) families.push_back(typical(type, uplo, is_aligned));
  }
  return families;
}

std::string name_of_family(const Problem& family) {
  return fmt::format("{} {}", attributes::uplo.text_in(family), family.align == max_align ? "aligned" : "unaligned");
}

Problem draw(Type type, Math math, Random& random) {
  Problem p{.op = ops::potrf, .type = type, .math = math, .uplo = random.fraction() < 0.5 ? Uplo::lower : Uplo::upper};
  const double kind = random.fraction();
  if (kind < 0.25) {
    p.n = random.size_between(16, 4096);
  } else if (kind < 0.45) {  // A few larger matrices.
    p.n = random.size_between(64, 1536);
    p.batch = random.size_between(2, 512);
  } else {
    p.n = random.size_between(3, 256);
    p.batch = random.size_between(64, 1 << 19);
  }
  const double padding = random.fraction();
  p.n = round_up(p.n, padding < 0.5 ? 1 : padding < 0.8 || p.n < 32 ? 4 : 32);
  p.align = packed_align(p);
  return p;
}

}  // namespace

constexpr Families cholesky_families{all_families, family_of, name_of_family, draw, 0.5};

}  // namespace tilefit
