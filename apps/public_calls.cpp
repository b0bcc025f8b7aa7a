#include "apps/public_calls.hpp"

#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "dispatch/call.hpp"
#include "dispatch/catalog.hpp"

namespace tilefit {
namespace {

tilefit_transpose public_trans(Trans trans) {
  return static_cast<tilefit_transpose>(TILEFIT_NO_TRANS + static_cast<int>(trans));
}
tilefit_uplo public_uplo(Uplo uplo) { return uplo == Uplo::lower ? TILEFIT_LOWER : TILEFIT_UPPER; }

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

void PublicCalls::prepare(const Problem& p, Json& row) {
  const auto [a, b, c] = layouts_for(p);
  const auto without_memory = [&](const Layout& layout) {
    return public_matrix(location_, {nullptr, 0, layout.ld, layout.stride});
  };
  handle_.set_math(static_cast<tilefit_math>(p.math));
  detail::check(p.op == Op::gemm
                    ? tilefit_prepare_gemm(handle_.get(), public_type(p.type), TILEFIT_COLUMN_MAJOR,
                                           public_trans(p.transa), public_trans(p.transb), p.m, p.n, p.k,
                                           without_memory(a), without_memory(b), without_memory(c), p.batch)
                    : tilefit_prepare_potrf(handle_.get(), public_type(p.type), TILEFIT_COLUMN_MAJOR,
                                            public_uplo(p.uplo), p.n, without_memory(c), p.batch));
  const Explanation chosen = handle_.explain();
  add_choice(row, {chosen.kernel, chosen.config, chosen.children}, chosen.origin);
  row["match"] = chosen.match;
  row["reason"] = chosen.reason;
  row["workspace_bytes"] = chosen.workspace_bytes;
}

void PublicCalls::run(const Problem& p, const Operands& x) {
  if (p.op == Op::potrf) {
    return detail::check(tilefit_potrf(handle_.get(), public_type(p.type), TILEFIT_COLUMN_MAJOR, public_uplo(p.uplo),
                                       p.n, public_matrix(location_, x.c), public_matrix(location_, x.info), p.batch,
                                       nullptr));
  }
  detail::check(tilefit_gemm(handle_.get(), public_type(p.type), TILEFIT_COLUMN_MAJOR, public_trans(p.transa),
                             public_trans(p.transb), p.m, p.n, p.k, scalar_argument(p.type, x.alpha).data(),
                             public_matrix(location_, x.a), public_matrix(location_, x.b),
                             scalar_argument(p.type, x.beta).data(), public_matrix(location_, x.c), p.batch, nullptr));
}

}  // namespace tilefit
