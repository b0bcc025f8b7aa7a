#include "kernels/gemm/schedule.hpp"

#include "embedded/kernels/gemm/schedule.cl.hpp"
#include "kernels/common/variable.hpp"
#include "kernels/gemm/grid.hpp"

namespace tilefit {
namespace {

constexpr Size entry_bytes = 32;

// As schedule.cl numbers them.
enum class SizeUse { fixed, bounded, grouped };

// With alpha = 0 the bound of k has become 0, and says nothing of the caller's sizes.
SizeUse use_of(const Problem& p, Dimension size) {
  if (!varies(p, size) || (size == Dimension::k && p.k == 0)) return SizeUse::fixed;
  return size == p.grouped ? SizeUse::grouped : SizeUse::bounded;
}

}  // namespace

std::vector<std::string_view> with_schedule_files(std::vector<std::string_view> own) {
  own.insert(own.begin(), {variable_file(), embedded::kernels_gemm_schedule});
  return own;
}

// Each group may end with a tile that has one line.
Size most_tiles(const Problem& p, Size height, Size width) {
  const auto of_groups = [&](Size total, Size tile) { return (total + std::min(total, p.batch) * (tile - 1)) / tile; };
  if (p.grouped == Dimension::m) return of_groups(p.m, height) * ceil_div(p.n, width);
  return ceil_div(p.m, height) * (p.grouped == Dimension::n ? of_groups(p.n, width) : ceil_div(p.n, width) * p.batch);
}

Size schedule_bytes(const Problem& p) { return p.is_variable ? round_up((p.batch + 1) * entry_bytes, 256) : 0; }

std::unique_ptr<Plan> after_schedule(const Problem& p, Size height, Size width, Compiler& compiler,
                                     std::unique_ptr<Plan> product) {
  if (!p.is_variable) return product;
  Source source = source_for("gemm_schedule", Type::i32, with_schedule_files({}));
  define_batching(source, p);
  source.define("writes_schedule", 1);
  const Size bytes = std::max(schedule_bytes(p), product->workspace_bytes());
  return plan_of(
      [=, write = helper_launcher(source, "gemm_schedule", compiler), product = std::shared_ptr(std::move(product))](
          Queue& queue, const Operands& x) {
        const auto i = [](Size size) { return static_cast<int>(size); };
        const auto [m, n, k] = all_sizes;
        const auto sizes = [&](Dimension size) { return x[slot_of_sizes(size)]; };
        write(queue, 1, i(p.m), i(p.n), i(p.k), p.batch, i(height), i(width), use_of(p, m), sizes(m).memory,
              sizes(m).offset, use_of(p, n), sizes(n).memory, sizes(n).offset, use_of(p, k), sizes(k).memory,
              sizes(k).offset, x.info.memory, x.info.offset, x.workspace);
        product->enqueue(queue, x);
      },
      bytes);
}

}  // namespace tilefit
