#include "dispatch/offload/blas_call.hpp"

#include <algorithm>

#include "kernels/cholesky/cholesky.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/inverse/inverse.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit::blas {
namespace {

// Where a letter, in either case, stands among `letters`; -1 if nowhere.
int place_of(char letter, std::string_view letters) {
  return static_cast<int>(
      letters.find(letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter));
}

// The public enumerations are in these orders.
struct Letters {
  explicit Letters(const Request& x)
      : transa(place_of(x.transa, "NTC")),
        transb(place_of(x.transb, "NTC")),
        uplo(place_of(x.uplo, "UL")),
        side(place_of(x.side, "LR")),
        diag(place_of(x.diag, "NU")) {}

  int transa, transb, uplo, side, diag;
};

Type type_of(const Request& x) { return static_cast<Type>(x.precision); }

// The arguments are in their order in the call, with `false` for those that cannot be illegal.
int first_of(std::initializer_list<bool> is_illegal) {
  const auto* found = std::ranges::find(is_illegal, true);
  return found == is_illegal.end() ? 0 : static_cast<int>(found - is_illegal.begin()) + 1;
}

}  // namespace

Op op_of(const Request& x) {
  const Op rank_update = is_complex(type_of(x)) ? ops::herk : ops::syrk;
  return std::array<Op, 10>{ops::gemm, rank_update, ops::trsm,  ops::potrf, ops::potrs,
                            ops::posv, ops::trtri,  ops::potri, ops::trsm,  ops::trsm}
      .at(static_cast<size_t>(x.routine));
}

// With k = 0, a product still scales its output.
bool is_empty(const Problem& p) { return p.n == 0 || (p.op->has_m && p.m == 0) || (p.op == ops::potrs && p.k == 0); }

int first_illegal_argument(const Request& x) {
  const auto [transa, transb, uplo, side, diag] = Letters(x);
  const auto is_short = [](Size ld, Size rows) { return ld < std::max<Size>(1, rows); };
  switch (x.routine) {
    case Routine::gemm:
      return first_of({transa < 0, transb < 0, x.m < 0, x.n < 0, x.k < 0, false, false,
                       is_short(x.lda, transa == 0 ? x.m : x.k), false, is_short(x.ldb, transb == 0 ? x.k : x.n), false,
                       false, is_short(x.ldc, x.m)});
    case Routine::rank_update:
      return first_of({uplo < 0, transa < 0 || (op_of(x) == ops::herk && transa == 1), x.n < 0, x.k < 0, false, false,
                       is_short(x.lda, transa == 0 ? x.n : x.k), false, false, is_short(x.ldc, x.n)});
    case Routine::trsm:
      return first_of({side < 0, uplo < 0, transa < 0, diag < 0, x.m < 0, x.n < 0, false, false,
                       is_short(x.lda, side == 0 ? x.m : x.n), false, is_short(x.ldc, x.m)});
    case Routine::trsv: {
      const Size n = side == 0 ? x.m : x.n;
      return first_of({uplo < 0, transa < 0, diag < 0, n < 0, false, is_short(x.lda, n), false, x.ldc == 0});
    }
    case Routine::trtrs:
      return first_of(
          {uplo < 0, transa < 0, diag < 0, x.m < 0, x.n < 0, false, is_short(x.lda, x.m), false, is_short(x.ldc, x.m)});
    case Routine::trtri: return first_of({uplo < 0, diag < 0, x.n < 0, false, is_short(x.ldc, x.n)});
    case Routine::potri:
    case Routine::potrf: return first_of({uplo < 0, x.n < 0, false, is_short(x.ldc, x.n)});
    case Routine::potrs:
    case Routine::posv: break;
  }
  return first_of({uplo < 0, x.n < 0, x.k < 0, false, is_short(x.lda, x.n), false, is_short(x.ldc, x.n)});
}

Problem problem_of(const Request& x) {
  const Letters letters(x);
  const auto trans = [&](int place) { return place == 2 ? adjoint_in(type_of(x)) : static_cast<Trans>(place); };
  return {.op = op_of(x),
          .type = type_of(x),
          .m = x.m,
          .n = x.n,
          .k = x.k,
          .transa = trans(letters.transa),
          .transb = trans(letters.transb),
          .uplo = x.routine == Routine::gemm ? Uplo::full
                  : letters.uplo == 0        ? Uplo::upper
                                             : Uplo::lower,
          .side = static_cast<Side>(letters.side),
          .diagonal = static_cast<Diagonal>(letters.diag)};
}

Call call_of(const Request& x) {
  Call call = tilefit::call_of(problem_of(x), false,
                               {tilefit_host_matrix(x.a, x.lda, 0), tilefit_host_matrix(x.b, x.ldb, 0),
                                tilefit_host_matrix(x.c, x.ldc, 0), tilefit_host_matrix(x.info, 1, 0)});
  x.routine == Routine::trtrs || x.routine == Routine::trsv ? set_factors(call, 1, 0)
                                                            : read_factors(call, x.alpha, x.beta);
  return call;
}

std::int32_t first_zero_pivot(const Request& x) {
  const bool solves = x.routine == Routine::trtrs;
  if ((!solves && x.routine != Routine::trtri && x.routine != Routine::potri) || Letters(x).diag == 1) return 0;
  return with_element(type_of(x), [&]<class T>(T /*element*/) {
    const T* diagonal = static_cast<const T*>(solves ? x.a : x.c);
    for (std::int32_t i = 0; i < (solves ? x.m : x.n); ++i) {
      if (static_cast<Wide<T>>(diagonal[i * ((solves ? x.lda : x.ldc) + 1)]) == Wide<T>{}) return i + 1;
    }
    return 0;
  });
}

PackedVector::PackedVector(const Request& trsv)
    : given_(trsv), packed_(trsv), elements_(trsv.m * trsv.n * bytes_of(type_of(trsv))) {
  packed_.c = elements_.data();
  packed_.ldc = trsv.m;
  move(false);
}

// With a negative increment, the first element lies last.
void PackedVector::move(bool back) {
  const Size count = given_.m * given_.n;
  const int bytes = bytes_of(type_of(given_));
  for (Size i = 0; i < count; ++i) {
    std::byte* own = static_cast<std::byte*>(given_.c) + (given_.ldc > 0 ? i : i + 1 - count) * given_.ldc * bytes;
    back ? std::copy_n(&elements_[i * bytes], bytes, own) : std::copy_n(own, bytes, &elements_[i * bytes]);
  }
}

}  // namespace tilefit::blas
