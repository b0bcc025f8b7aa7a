#include "apps/public_calls.hpp"

#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "dispatch/call.hpp"
#include "dispatch/catalog.hpp"

namespace tilefit {
namespace {

tilefit_matrix without_memory(const Layout& layout) { return public_matrix({nullptr, 0, layout.ld, layout.stride}); }
tilefit_transpose public_trans(Trans trans) {
  return static_cast<tilefit_transpose>(TILEFIT_NO_TRANS + static_cast<int>(trans));
}
tilefit_uplo public_uplo(Uplo uplo) { return uplo == Uplo::lower ? TILEFIT_LOWER : TILEFIT_UPPER; }

}  // namespace

PublicCalls::PublicCalls(Queue& queue, const Path& database)
    : handle_(Handle::on_queue(static_cast<_cl_command_queue*>(queue.native()), Options().database(database))) {
  if (const Catalog catalog = load_catalog({database}); catalog.damaged) warn(catalog.status);
}

void PublicCalls::prepare(const Problem& p, Json& row) {
  const auto [a, b, c] = layouts_for(p);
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
                                       p.n, public_matrix(x.c), public_matrix(x.info), p.batch, nullptr));
  }
  detail::check(tilefit_gemm(handle_.get(), public_type(p.type), TILEFIT_COLUMN_MAJOR, public_trans(p.transa),
                             public_trans(p.transb), p.m, p.n, p.k, scalar_argument(p.type, x.alpha).data(),
                             public_matrix(x.a), public_matrix(x.b), scalar_argument(p.type, x.beta).data(),
                             public_matrix(x.c), p.batch, nullptr));
}

}  // namespace tilefit
