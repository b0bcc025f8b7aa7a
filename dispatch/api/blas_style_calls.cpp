// The C functions that take their arguments as CBLAS and LAPACKE do. Each only names its problem and its operands.
// Newer operations and attributes are reached through plans.
#include "dispatch/api/boundary.hpp"
#include "dispatch/api/handle.hpp"
#include "kernels/cholesky/cholesky.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/solve/solve.hpp"

using namespace tilefit;

namespace {

bool is_row_major(Op op, tilefit_layout layout) {
  require(layout == TILEFIT_ROW_MAJOR || layout == TILEFIT_COLUMN_MAJOR, "{}: layout is {}, not a tilefit_layout",
          op->name, int{layout});
  return layout == TILEFIT_ROW_MAJOR;
}

// Conjugating a real number changes nothing.
Trans trans_of(const Problem& p, std::string_view name, tilefit_transpose trans) {
  require(trans >= TILEFIT_NO_TRANS && trans <= TILEFIT_CONJ_TRANS, "{}: {} is {}, not a tilefit_transpose", p.op->name,
          name, int{trans});
  return trans == TILEFIT_NO_TRANS ? Trans::none : trans == TILEFIT_TRANS ? Trans::transpose : adjoint_in(p.type);
}

Call gemm_call(tilefit_type type, tilefit_layout layout, tilefit_transpose transa, tilefit_transpose transb, Size m,
               Size n, Size k, const tilefit_matrix& a, const tilefit_matrix& b, const tilefit_matrix& c, Size batch) {
  Problem p{ops::gemm, type_of("gemm", type), Math::native, m, n, k, batch};
  p.transa = trans_of(p, "transa", transa);
  p.transb = trans_of(p, "transb", transb);
  return call_of(p, is_row_major(p.op, layout), {a, b, c});
}

// What the calls on a triangle begin with.
struct Triangular {
  tilefit_type type;
  tilefit_layout layout;
  tilefit_uplo uplo;
  Size batch;

  Problem problem(Op op, Size m, Size n, Size k) const {
    require(uplo == TILEFIT_LOWER || uplo == TILEFIT_UPPER, "{}: uplo is {}, not a tilefit_uplo", op->name, int{uplo});
    return {.op = op,
            .type = type_of(op->name, type),
            .m = m,
            .n = n,
            .k = k,
            .batch = batch,
            .uplo = uplo == TILEFIT_LOWER ? Uplo::lower : Uplo::upper};
  }

  Call call(const Problem& p, const BySlot<tilefit_matrix>& matrices) const {
    return call_of(p, is_row_major(p.op, layout), matrices);
  }
};

Call potrf_call(const Triangular& x, Size n, const tilefit_matrix& a, const tilefit_matrix& info) {
  return x.call(x.problem(ops::potrf, 0, n, 0), {{{}, {}, a, info}});
}

Call rank_update_call(Op op, const Triangular& x, tilefit_transpose trans, Size n, Size k, const tilefit_matrix& a,
                      const tilefit_matrix& c) {
  Problem p = x.problem(op, 0, n, k);
  require_kernels_for(op, p.type);
  p.transa = trans_of(p, "trans", trans);
  require(p.transa == Trans::none || p.transa == adjoint_in(p.type),
          "herk: trans is TILEFIT_TRANS; give TILEFIT_CONJ_TRANS");
  return x.call(p, {a, {}, c});
}

Call trsm_call(const Triangular& x, tilefit_side side, tilefit_transpose trans, tilefit_diagonal diagonal, Size m,
               Size n, const tilefit_matrix& a, const tilefit_matrix& b) {
  require(side == TILEFIT_LEFT || side == TILEFIT_RIGHT, "trsm: side is {}, not a tilefit_side", int{side});
  require(diagonal == TILEFIT_UNIT || diagonal == TILEFIT_NON_UNIT, "trsm: diagonal is {}, not a tilefit_diagonal",
          int{diagonal});
  Problem p = x.problem(ops::trsm, m, n, 0);
  p.transa = trans_of(p, "trans", trans);
  p.side = side == TILEFIT_LEFT ? Side::left : Side::right;
  p.diagonal = diagonal == TILEFIT_UNIT ? Diagonal::unit : Diagonal::stored;
  return x.call(p, {a, {}, b});
}

Call solver_call(Op op, const Triangular& x, Size n, Size nrhs, const BySlot<tilefit_matrix>& matrices) {
  require(nrhs >= 0, "{}: nrhs is {}, and must not be negative", op->name, nrhs);
  return x.call(x.problem(op, 0, n, nrhs), matrices);
}

Call logdet_call(tilefit_type type, Size n, const tilefit_matrix& a, const tilefit_matrix& result, Size batch) {
  return call_of({.op = ops::logdet, .type = type_of("logdet", type), .n = n, .batch = batch}, false, {a, {}, result});
}

tilefit_handle_s& handle_for(const Call& call, tilefit_handle handle) {
  require(handle != nullptr, "{}: handle is null", call.problem.op->name);
  return *handle;
}

template <class MakeCall>
tilefit_status run(tilefit_handle handle, const void* alpha, const void* beta, const tilefit_events* events,
                   MakeCall make_call) {
  return guarded([&] {
    Call call = make_call();
    tilefit_handle_s& target = handle_for(call, handle);
    read_factors(call, alpha, beta);
    target.run(call, events);
  });
}

template <class MakeCall>
tilefit_status prepare(tilefit_handle handle, MakeCall make_call) {
  return guarded([&] {
    const Call call = make_call();
    handle_for(call, handle).prepare(call);
  });
}

}  // namespace

tilefit_status tilefit_gemm(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_transpose transa,
                            tilefit_transpose transb, int64_t m, int64_t n, int64_t k, const void* alpha,
                            tilefit_matrix a, tilefit_matrix b, const void* beta, tilefit_matrix c, int64_t batch,
                            const tilefit_events* events) {
  return run(handle, alpha, beta, events,
             [&] { return gemm_call(type, layout, transa, transb, m, n, k, a, b, c, batch); });
}

tilefit_status tilefit_prepare_gemm(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                    tilefit_transpose transa, tilefit_transpose transb, int64_t m, int64_t n, int64_t k,
                                    tilefit_matrix a, tilefit_matrix b, tilefit_matrix c, int64_t batch) {
  return prepare(handle, [&] { return gemm_call(type, layout, transa, transb, m, n, k, a, b, c, batch); });
}

tilefit_status tilefit_potrf(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                             int64_t n, tilefit_matrix a, tilefit_matrix info, int64_t batch,
                             const tilefit_events* events) {
  return run(handle, nullptr, nullptr, events, [&] { return potrf_call({type, layout, uplo, batch}, n, a, info); });
}

tilefit_status tilefit_prepare_potrf(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                                     int64_t n, tilefit_matrix a, int64_t batch) {
  return prepare(handle, [&] { return potrf_call({type, layout, uplo, batch}, n, a, {}); });
}

tilefit_status tilefit_syrk(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                            tilefit_transpose trans, int64_t n, int64_t k, const void* alpha, tilefit_matrix a,
                            const void* beta, tilefit_matrix c, int64_t batch, const tilefit_events* events) {
  return run(handle, alpha, beta, events, [&] {
    return rank_update_call(ops::syrk, {type, layout, uplo, batch}, trans, n, k, a, c);
  });
}

tilefit_status tilefit_prepare_syrk(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                                    tilefit_transpose trans, int64_t n, int64_t k, tilefit_matrix a, tilefit_matrix c,
                                    int64_t batch) {
  return prepare(handle, [&] { return rank_update_call(ops::syrk, {type, layout, uplo, batch}, trans, n, k, a, c); });
}

tilefit_status tilefit_herk(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                            tilefit_transpose trans, int64_t n, int64_t k, const void* alpha, tilefit_matrix a,
                            const void* beta, tilefit_matrix c, int64_t batch, const tilefit_events* events) {
  return run(handle, alpha, beta, events, [&] {
    return rank_update_call(ops::herk, {type, layout, uplo, batch}, trans, n, k, a, c);
  });
}

tilefit_status tilefit_prepare_herk(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                                    tilefit_transpose trans, int64_t n, int64_t k, tilefit_matrix a, tilefit_matrix c,
                                    int64_t batch) {
  return prepare(handle, [&] { return rank_update_call(ops::herk, {type, layout, uplo, batch}, trans, n, k, a, c); });
}

tilefit_status tilefit_trsm(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_side side,
                            tilefit_uplo uplo, tilefit_transpose trans, tilefit_diagonal diagonal, int64_t m, int64_t n,
                            const void* alpha, tilefit_matrix a, tilefit_matrix b, int64_t batch,
                            const tilefit_events* events) {
  return run(handle, alpha, nullptr, events, [&] {
    return trsm_call({type, layout, uplo, batch}, side, trans, diagonal, m, n, a, b);
  });
}

tilefit_status tilefit_prepare_trsm(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_side side,
                                    tilefit_uplo uplo, tilefit_transpose trans, tilefit_diagonal diagonal, int64_t m,
                                    int64_t n, tilefit_matrix a, tilefit_matrix b, int64_t batch) {
  return prepare(handle, [&] { return trsm_call({type, layout, uplo, batch}, side, trans, diagonal, m, n, a, b); });
}

tilefit_status tilefit_potrs(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                             int64_t n, int64_t nrhs, tilefit_matrix a, tilefit_matrix b, int64_t batch,
                             const tilefit_events* events) {
  return run(handle, nullptr, nullptr, events, [&] {
    return solver_call(ops::potrs, {type, layout, uplo, batch}, n, nrhs, {a, {}, b});
  });
}

tilefit_status tilefit_prepare_potrs(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                                     int64_t n, int64_t nrhs, tilefit_matrix a, tilefit_matrix b, int64_t batch) {
  return prepare(handle, [&] { return solver_call(ops::potrs, {type, layout, uplo, batch}, n, nrhs, {a, {}, b}); });
}

tilefit_status tilefit_posv(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                            int64_t n, int64_t nrhs, tilefit_matrix a, tilefit_matrix b, tilefit_matrix info,
                            int64_t batch, const tilefit_events* events) {
  return run(handle, nullptr, nullptr, events, [&] {
    return solver_call(ops::posv, {type, layout, uplo, batch}, n, nrhs, {a, {}, b, info});
  });
}

tilefit_status tilefit_prepare_posv(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                                    int64_t n, int64_t nrhs, tilefit_matrix a, tilefit_matrix b, int64_t batch) {
  return prepare(handle, [&] { return solver_call(ops::posv, {type, layout, uplo, batch}, n, nrhs, {a, {}, b, {}}); });
}

tilefit_status tilefit_logdet(tilefit_handle handle, tilefit_type type, int64_t n, tilefit_matrix a,
                              tilefit_matrix result, int64_t batch, const tilefit_events* events) {
  return run(handle, nullptr, nullptr, events, [&] { return logdet_call(type, n, a, result, batch); });
}

tilefit_status tilefit_prepare_logdet(tilefit_handle handle, tilefit_type type, int64_t n, tilefit_matrix a,
                                      tilefit_matrix result, int64_t batch) {
  return prepare(handle, [&] { return logdet_call(type, n, a, result, batch); });
}
