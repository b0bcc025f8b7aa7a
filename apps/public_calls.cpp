#include "apps/public_calls.hpp"

#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "dispatch/api/call.hpp"
#include "dispatch/select/catalog.hpp"

namespace tilefit {
namespace {

tilefit_transpose public_trans(Trans trans) {
  return static_cast<tilefit_transpose>(TILEFIT_NO_TRANS + static_cast<int>(trans));
}
tilefit_side public_side(Side side) { return side == Side::left ? TILEFIT_LEFT : TILEFIT_RIGHT; }
tilefit_diagonal public_diagonal(Diagonal diagonal) {
  return diagonal == Diagonal::unit ? TILEFIT_UNIT : TILEFIT_NON_UNIT;
}

// Makes the problem's public call, or only prepares it.
tilefit_status call(tilefit_handle handle, const Problem& p, const Operands& x, tilefit_location location,
                    bool prepares) {
  const tilefit_type type = public_type(p.type);
  // Only a row-major call gives a solver its right-hand sides as rows.
  const bool by_rows = p.side == Side::right && p.op != Op::trsm;
  const tilefit_layout layout = by_rows ? TILEFIT_ROW_MAJOR : TILEFIT_COLUMN_MAJOR;
  const tilefit_uplo uplo = (p.uplo == Uplo::lower) != by_rows ? TILEFIT_LOWER : TILEFIT_UPPER;
  const tilefit_transpose transa = public_trans(p.transa);
  const auto [a, b, c, info] = std::array{public_matrix(location, x.a), public_matrix(location, x.b),
                                          public_matrix(location, x.c), public_matrix(location, x.info)};
  const Argument alpha = scalar_argument(p.type, x.alpha);
  const Argument beta = scalar_argument(p.type, x.beta);
  switch (p.op) {
    case Op::gemm:
      if (prepares)
        return tilefit_prepare_gemm(handle, type, layout, transa, public_trans(p.transb), p.m, p.n, p.k, a, b, c,
                                    p.batch);
      return tilefit_gemm(handle, type, layout, transa, public_trans(p.transb), p.m, p.n, p.k, alpha.data(), a, b,
                          beta.data(), c, p.batch, nullptr);
    case Op::potrf:
      if (prepares) return tilefit_prepare_potrf(handle, type, layout, uplo, p.n, c, p.batch);
      return tilefit_potrf(handle, type, layout, uplo, p.n, c, info, p.batch, nullptr);
    case Op::syrk:
      if (prepares) return tilefit_prepare_syrk(handle, type, layout, uplo, transa, p.n, p.k, a, c, p.batch);
      return tilefit_syrk(handle, type, layout, uplo, transa, p.n, p.k, alpha.data(), a, beta.data(), c, p.batch,
                          nullptr);
    case Op::herk:
      if (prepares) return tilefit_prepare_herk(handle, type, layout, uplo, transa, p.n, p.k, a, c, p.batch);
      return tilefit_herk(handle, type, layout, uplo, transa, p.n, p.k, alpha.data(), a, beta.data(), c, p.batch,
                          nullptr);
    case Op::trsm:
      if (prepares)
        return tilefit_prepare_trsm(handle, type, layout, public_side(p.side), uplo, transa,
                                    public_diagonal(p.diagonal), p.m, p.n, a, c, p.batch);
      return tilefit_trsm(handle, type, layout, public_side(p.side), uplo, transa, public_diagonal(p.diagonal), p.m,
                          p.n, alpha.data(), a, c, p.batch, nullptr);
    case Op::potrs:
      if (prepares) return tilefit_prepare_potrs(handle, type, layout, uplo, p.n, p.k, a, c, p.batch);
      return tilefit_potrs(handle, type, layout, uplo, p.n, p.k, a, c, p.batch, nullptr);
    case Op::posv:
      if (prepares) return tilefit_prepare_posv(handle, type, layout, uplo, p.n, p.k, a, c, p.batch);
      return tilefit_posv(handle, type, layout, uplo, p.n, p.k, a, c, info, p.batch, nullptr);
    case Op::logdet: break;
  }
  if (prepares) return tilefit_prepare_logdet(handle, type, p.n, a, c, p.batch);
  return tilefit_logdet(handle, type, p.n, a, c, p.batch, nullptr);
}

}  // namespace

tilefit_location location_of(const DeviceInfo& device) {
  return device.software.backend == "cuda" ? TILEFIT_CUDA_MEMORY : TILEFIT_OPENCL_MEMORY;
}

Handle handle_on(const DeviceInfo& device, void* native_queue, const Options& options) {
  return location_of(device) == TILEFIT_CUDA_MEMORY
             ? Handle::on_stream(static_cast<CUstream_st*>(native_queue), options)
             : Handle::on_queue(static_cast<_cl_command_queue*>(native_queue), options);
}

PublicCalls::PublicCalls(const DeviceInfo& device, Queue& queue, const Path& database, Kernels kernels)
    : location_(location_of(device)),
      handle_(handle_on(device, queue.native(),
                        Options().database(database).kernels(static_cast<tilefit_kernels>(kernels)))) {
  if (const Catalog catalog = load_catalog({database}); catalog.damaged) warn(catalog.status);
}

PublicCalls::PublicCalls(const DeviceInfo& device, Queue& queue)
    : location_(location_of(device)),
      handle_(handle_on(device, queue.native(), Options().database("").site_database("").builtin(false))) {}

void PublicCalls::prepare(const Problem& p, Json& row) {
  const auto [a, b, c] = layouts_for(p);
  const auto without_memory = [](const Layout& layout) { return Matrix{nullptr, 0, layout.ld, layout.stride}; };
  handle_.set_math(static_cast<tilefit_math>(p.math));
  detail::check(call(handle_.get(), p, {without_memory(a), without_memory(b), without_memory(c)}, location_, true));
  const Explanation chosen = handle_.explain();
  add_choice(row, {chosen.kernel, chosen.config, chosen.children}, chosen.origin);
  row["match"] = chosen.match;
  row["reason"] = chosen.reason;
  row["workspace_bytes"] = chosen.workspace_bytes;
}

void PublicCalls::run(const Problem& p, const Operands& x) {
  detail::check(call(handle_.get(), p, x, location_, false));
}

}  // namespace tilefit
