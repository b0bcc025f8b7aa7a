#include "embedded/kernels/gemm/plain.cl.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/gemm/epilogue.hpp"
#include "kernels/gemm/gemm.hpp"

namespace tilefit {
namespace {

struct Plain {
  int group_size = 64;
};

class PlainVariant final : public VariantOf<Plain> {
 public:
  PlainVariant()
      : VariantOf({.name = "gemm_plain",
                   .scope = gemm_scope(ops::gemm.types),
                   .revision = 1,
                   .files = with_epilogue_files({embedded::kernels_gemm_plain}),
                   .parameters = {axis("group_size", &Plain::group_size, {1, 16, 32, 64, 128, 256})}}) {}

  bool suits(Setting /*setting*/) const override { return true; }

 private:
  Verdict rules(const Plain& plain, Setting setting) const override {
    return plain.group_size <= setting.device.max_group_size ? accept() : reject("the work-group is too large");
  }

  Verdict prune(const Plain& /*plain*/, Setting setting) const override {
    const Problem& p = setting.problem;
    return std::min({p.m, p.n, p.k}) <= 32 ? accept() : reject("large products need operands that are used again");
  }

  double estimate(const Plain& /*plain*/, Setting /*setting*/) const override { return 0.03; }

  std::vector<Plain> suggest(Setting /*setting*/) const override { return {{64}, {16}, {1}}; }

  void define_derived(Source& source, const Plain& /*plain*/, Setting setting) const override {
    define_epilogue(source, setting.problem);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Launcher multiply = parts.launcher("gemm_plain", parts.params.group_size);
    return plan_of([multiply, p = parts.setting.problem](Queue& queue, const Operands& x) {
      multiply(queue, ceil_div(p.m * p.n * p.batch, multiply.group_size()), p.m, p.n, p.k, p.batch,
               factor_argument(p, x.alpha), x.a, int{a_is_along_k(p)}, int{p.transa == Trans::conjugate}, x.b,
               int{b_is_along_k(p)}, int{p.transb == Trans::conjugate}, factor_argument(p, x.beta), x.c,
               static_cast<int>(p.uplo), epilogue_arguments(p, x));
    });
  }
};

}  // namespace

const Variant& gemm_plain() {
  static const PlainVariant variant;
  return variant;
}

}  // namespace tilefit
