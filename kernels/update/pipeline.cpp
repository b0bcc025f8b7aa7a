#include "embedded/kernels/common/async_copy.cl.hpp"
#include "embedded/kernels/common/device_atomics.cl.hpp"
#include "embedded/kernels/common/hand_over.cl.hpp"
#include "embedded/kernels/common/shuffle.cl.hpp"
#include "embedded/kernels/common/sub_group.cl.hpp"
#include "embedded/kernels/common/warp.cl.hpp"
#include "embedded/kernels/update/pipeline.cl.hpp"
#include "embedded/kernels/update/rotation.cl.hpp"
#include "kernels/common/cooperation.hpp"
#include "kernels/common/hand_over.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/update/update.hpp"

namespace tilefit {
namespace {

constexpr Size strip = 32;

struct Pipeline {
  int movers = 4;  // Warps.
  int stages = 2;  // Tiles in local memory.
  int rank = 16;   // Vectors in one pass over the factor.

  int threads() const { return 32 + 32 * movers; }
  Size pool_numbers() const { return (stages * (strip + 1) + 3 + rank) * strip; }
};

// They go their own way, so they must not share a warp with the strip.
bool has_movers(const DeviceInfo& device) { return device.ptx_level > 0 || device.sub_group_size == strip; }

Size strips_in(const Problem& p) { return ceil_div(p.n, strip) * p.batch; }

class PipelineVariant final : public VariantOf<Pipeline> {
 public:
  PipelineVariant()
      : VariantOf(
            {.name = "update_pipeline",
             .scope = update_scope(),
             .revision = 1,
             .files = {number_source(), embedded::kernels_common_device_atomics, embedded::kernels_common_sub_group,
                       embedded::kernels_common_warp, embedded::kernels_common_shuffle,
                       embedded::kernels_common_async_copy, embedded::kernels_common_hand_over,
                       embedded::kernels_update_rotation, embedded::kernels_update_pipeline},
             .parameters = {axis("movers", &Pipeline::movers, {0, 1, 2, 4}),
                            axis("stages", &Pipeline::stages, {2, 3, 4}),
                            axis("rank", &Pipeline::rank, {4, 16, 64})}}) {}

  bool suits(Setting setting) const override { return setting.device.has_device_ordering && setting.problem.n > 8; }

 private:
  Verdict rules(const Pipeline& t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (const Verdict verdict = check_hand_over(setting); !verdict) return verdict;
    if (p.n == 0 || p.k == 0) return reject("there is nothing to turn");
    if (t.movers > 0 && !has_movers(setting.device)) return reject("a strip is not a warp of its own here");
    if (t.threads() > setting.device.max_group_size) return reject("the work-group is too large");
    if (t.pool_numbers() * bytes_of(p.type) + 1024 > setting.device.pool_bytes)
      return reject("the tiles exceed local memory");
    // A row's number is handed over as an element.
    return p.n < 1 << 24 && strips_in(p) < Size{1} << 31 ? accept() : reject("its rows or tickets are too many");
  }

  Verdict prune(const Pipeline& /*pipeline*/, Setting setting) const override {
    return setting.on_cpu() ? reject("it is made for work-items that run in lockstep") : accept();
  }

  // Each pass reads and writes the factor.
  double estimate(const Pipeline& t, Setting setting) const override {
    const Size k = setting.problem.k;
    return static_cast<double>(k) / static_cast<double>(k + 4 * ceil_div(k, t.rank));
  }

  std::vector<Pipeline> suggest(Setting setting) const override {
    const bool fills_device = setting.problem.batch >= 4 * Size{setting.device.hardware.compute_units};
    const int movers = fills_device || !has_movers(setting.device) ? 0 : 4;
    return {{movers, 2}, {movers, 3, 4}};
  }

  void define_derived(Source& source, const Pipeline& t, Setting setting) const override {
    source.define("downdates", is_downdate(setting.problem) ? 1 : 0);
    source.define("pool_numbers", t.pool_numbers());
    source.define("unrolled", setting.on_cpu() ? 0 : 1);
    define_cooperation(source, setting.device, strip);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Problem& p = parts.setting.problem;
    const Size rank = std::min<Size>(p.k, parts.params.rank);
    const Launcher turn =
        parts.launcher("update_pipeline", parts.params.threads(), {parts.params.pool_numbers() * bytes_of(p.type)});
    const Size bytes = hand_over_bytes(strips_in(p) * (2 * rank + 1) * strip, p.type);
    return plan_of(
        [=](Queue& queue, const Operands& x) {
          const bool is_upper = p.uplo == Uplo::upper;
          const bool is_adjoint = p.transa != Trans::none;
          for (Size first = 0; first < p.k; first += rank) {
            clear_hand_over(queue, x.workspace, bytes);
            turn(queue, strips_in(p), static_cast<int>(p.n), static_cast<int>(std::min(rank, p.k - first)),
                 static_cast<unsigned>(p.batch), x.c, int{is_upper}, block_of(p, x, {.k = first}).a,
                 is_adjoint ? x.a.ld : Size{1}, is_adjoint ? Size{1} : x.a.ld, int{is_upper != is_adjoint}, x.workspace,
                 int{first == 0}, x.info.memory, x.info.offset);
          }
        },
        bytes);
  }
};

}  // namespace

const Variant& update_pipeline() {
  static const PipelineVariant variant;
  return variant;
}

}  // namespace tilefit
