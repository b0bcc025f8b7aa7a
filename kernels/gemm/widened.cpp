// An e4m3 product on matrix units that lack the type: both inputs are copied into bf16, and a child multiplies those.
#include "embedded/kernels/gemm/widened.cl.hpp"
#include "kernels/core/choice.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/gemm/repack.hpp"

namespace tilefit {
namespace {

constexpr int wide_bytes = bytes_of(Type::bf16);
constexpr int run = max_align / wide_bytes;

// It has the whole epilogue.
Problem wide_product(const Problem& p) {
  Problem wide = p;
  wide.type = Type::bf16;
  wide.align = std::max(p.align, wide_bytes);
  set_output_type(wide, output_type(p));
  return wide;
}

std::array<Layout, 2> copies_for(const Problem& p) {
  return {workspace_layout(p.m, p.k, a_is_along_k(p), p.batch, wide_bytes),
          workspace_layout(p.n, p.k, b_is_along_k(p), p.batch, wide_bytes)};
}

Size bytes_of_copies(const Problem& p) {
  const auto [a, b] = copies_for(p);
  return bytes_in_workspace(a, wide_bytes) + bytes_in_workspace(b, wide_bytes);
}

// The copies follow the product's own workspace.
std::unique_ptr<Plan> widening(const Problem& p, const Launcher& widen, std::shared_ptr<const Plan> product) {
  const Size first_byte = round_up(product->workspace_bytes(), 256);
  return plan_of(
      [=, copies = copies_for(p), product = std::move(product)](Queue& queue, const Operands& x) {
        Operands wide = x;
        Size byte = first_byte;
        for (const size_t i : {slot::a, slot::b}) {
          const auto& [rows, columns, ld, stride, batch] = copies[i];
          const Size matrices = x[i].stride == 0 ? 1 : batch;
          wide[i] = {x.workspace, byte / wide_bytes, ld, x[i].stride == 0 ? 0 : stride};
          widen(queue, ceil_div(ceil_div(rows, run) * columns * matrices, widen.group_size()), rows, columns, matrices,
                x[i], wide[i]);
          byte += bytes_in_workspace(copies[i], wide_bytes);
        }
        product->enqueue(queue, wide);
      },
      first_byte + bytes_of_copies(p));
}

struct Widened {
  int group_size = 128;
};

class WidenedVariant final : public VariantOf<Widened> {
 public:
  WidenedVariant()
      : VariantOf({.name = "gemm_widened",
                   .scope = gemm_scope({Type::e4m3}),
                   .revision = 1,
                   .files = {embedded::kernels_gemm_widened},
                   .parameters = {axis("group_size", &Widened::group_size, {16, 64, 128, 256})}}) {}

  // With a short side, the copy of the other operand takes longer than the product without matrix units.
  bool suits(Setting setting) const override {
    const auto is_fast = [](const MatrixInstruction& one) { return one.inputs == "bf16" && one.is_far_ahead; };
    return std::min(setting.problem.m, setting.problem.n) > 32 &&
           std::ranges::any_of(setting.device.matrix_instructions, is_fast);
  }

  std::vector<Child> children(const Problem& p) const override { return {{"product", wide_product(p)}}; }

 private:
  Verdict rules(const Widened& t, Setting setting) const override {
    if (setting.problem.k == 0) return reject("there is nothing to multiply");
    return t.group_size <= setting.device.max_group_size ? accept() : reject("the work-group is too large");
  }

  Verdict prune(const Widened& /*widened*/, Setting setting) const override {
    return suits(setting) ? accept() : reject("no matrix unit would repay the copies");
  }

  double estimate(const Widened& /*widened*/, Setting /*setting*/) const override { return 1; }
  std::vector<Widened> suggest(Setting /*setting*/) const override { return {{128}, {16}}; }

  void define_derived(Source& source, const Widened& /*widened*/, Setting /*setting*/) const override {
    source.define("run", run);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Launcher widen = parts.launcher("gemm_widen", parts.params.group_size);
    return in_blocks(
        parts.setting.problem, parts.context.workspace_limit, bytes_of_copies, [&](const Problem& block, Size limit) {
          BuildContext context = parts.context;
          context.workspace_limit = (limit - bytes_of_copies(block)) / 256 * 256;
          return widening(block, widen, build_plan(parts.choice.children.at("product"), wide_product(block), context));
        });
  }
};

}  // namespace

const Variant& gemm_widened() {
  static const WidenedVariant variant;
  return variant;
}

}  // namespace tilefit
