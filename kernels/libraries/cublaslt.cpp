// cuBLASLt's GEMM: one plan for each of the first algorithms that its heuristic suggests.
#include <cublasLt.h>

#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "device/cuda/cuda_device.hpp"
#include "kernels/core/layout.hpp"
#include "kernels/libraries/adapters.hpp"
#include "kernels/libraries/cublas_types.hpp"

namespace tilefit {
namespace {

// No handle that may run a library has a lower limit.
constexpr Size most_workspace_bytes = Size{64} << 20;
// What cudaMalloc gives, and what the heuristic assumes unless it is told otherwise.
constexpr std::uint32_t allocation_align = 256;

struct Api {
  SharedLibrary library{"libcublasLt.so.13", "libcublasLt.so.12", "/usr/local/cuda/lib64/libcublasLt.so"};
  TILEFIT_SYMBOL(cublasLtCreate);
  TILEFIT_SYMBOL(cublasLtDestroy);
  TILEFIT_SYMBOL(cublasLtGetVersion);
  TILEFIT_SYMBOL(cublasLtMatmulDescCreate);
  TILEFIT_SYMBOL(cublasLtMatmulDescDestroy);
  TILEFIT_SYMBOL(cublasLtMatmulDescSetAttribute);
  TILEFIT_SYMBOL(cublasLtMatrixLayoutCreate);
  TILEFIT_SYMBOL(cublasLtMatrixLayoutDestroy);
  TILEFIT_SYMBOL(cublasLtMatrixLayoutSetAttribute);
  TILEFIT_SYMBOL(cublasLtMatmulPreferenceCreate);
  TILEFIT_SYMBOL(cublasLtMatmulPreferenceDestroy);
  TILEFIT_SYMBOL(cublasLtMatmulPreferenceSetAttribute);
  TILEFIT_SYMBOL(cublasLtMatmulAlgoGetHeuristic);
  TILEFIT_SYMBOL(cublasLtMatmulAlgoCheck);
  TILEFIT_SYMBOL(cublasLtMatmul);
};

const Api& api() { return loaded_once<Api>(); }

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) fail(Fault::device, "cuBLASLt failed with status {}", static_cast<int>(status));
}

template <class Opaque>
using Owned = std::unique_ptr<Opaque, cublasStatus_t (*)(Opaque*)>;

template <class Opaque, class Create, class... Values>
Owned<Opaque> make(Create create, cublasStatus_t (*destroy)(Opaque*), Values... values) {
  Opaque* made = nullptr;
  check(create(&made, values...));
  return {made, destroy};
}

// Each attribute has the one type that the header's comment names.
template <class Value, class Setter, class Opaque, class Attribute>
void set(Setter setter, const Owned<Opaque>& owner, Attribute attribute, std::type_identity_t<Value> value) {
  check(setter(owner.get(), attribute, &value, sizeof value));
}

// How A, B or C lies in memory, which an algorithm may depend on and a problem leaves open.
struct Placement {
  Size ld = 0;
  Size stride = 0;          // 0 without a batch.
  std::uint32_t align = 0;  // Of its first element.
  bool operator==(const Placement&) const = default;
};
using Placements = std::array<Placement, 3>;

Placements typical_placements(const Problem& p, std::uint32_t align) {
  const BySlot<Layout> layouts = layouts_for(p);
  Placements placements;
  for (size_t i = 0; i < placements.size(); ++i)
    placements[i] = {layouts[i].ld, p.batch > 1 ? layouts[i].stride : 0, align};
  return placements;
}

using Suggestion = cublasLtMatmulHeuristicResult_t;

// As a peer it takes more than as a candidate, which must also treat NaN and rounding as our own kernels do.
bool has_call(const Problem& p) {
  const Scope scope(ops::gemm, ops::gemm.types, {"transa", "transb", "bias", "activation", "scales", "out_type"});
  const bool has_scales = scales_of(p) == Scales::none || (p.type == Type::e4m3 && p.batch == 1);
  // Scales for rows and columns came with release 12.9.
  return scope.admits(p) && fits_int(p) && p.op->flops(p) > 0 && bias_of(p) != Bias::column &&
         activation_of(p) != Activation::silu && has_scales &&
         (CUBLAS_VERSION >= 120900 || scales_of(p) != Scales::vector);
}

cublasLtEpilogue_t epilogue_of(const Problem& p) {
  constexpr std::array alone{CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_RELU, CUBLASLT_EPILOGUE_GELU};
  constexpr std::array biased{CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU_BIAS, CUBLASLT_EPILOGUE_GELU_BIAS};
  return (bias_of(p) == Bias::none ? alone : biased).at(static_cast<size_t>(activation_of(p)));
}

// A problem in cuBLASLt's descriptors. They are made once, and only changed afterwards.
class Matmul {
 public:
  Matmul(cublasLtHandle_t handle, const Problem& p, const Placements& placements, bool keeps_numerics)
      : handle_(handle),
        problem_(p),
        operation_(make(api().cublasLtMatmulDescCreate, api().cublasLtMatmulDescDestroy, cublas_arithmetic(p),
                        cublas_type(arithmetic_of(output_type(p))))),
        preference_(make(api().cublasLtMatmulPreferenceCreate, api().cublasLtMatmulPreferenceDestroy)) {
    ask<std::int32_t>(CUBLASLT_MATMUL_DESC_TRANSA, cublas_operation(p.transa));
    ask<std::int32_t>(CUBLASLT_MATMUL_DESC_TRANSB, cublas_operation(p.transb));
    ask<std::uint32_t>(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue_of(p));
    if (bias_of(p) != Bias::none) ask<std::int32_t>(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, cublas_type(output_type(p)));
#if CUBLAS_VERSION >= 120900
    if (scales_of(p) == Scales::vector) {
      ask<std::int32_t>(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
      ask<std::int32_t>(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
    }
#endif
    // The heuristic looks at the vectors' addresses, and reads nothing there.
    Operands aligned;
    for (Matrix& vector : aligned.own) vector.memory = std::bit_cast<Memory>(std::uintptr_t{allocation_align});
    point_at_vectors(aligned);
    const BySlot<Layout> shapes = layouts_for(p);
    for (size_t i = 0; i < placements.size(); ++i) {
      layouts_.push_back(make(api().cublasLtMatrixLayoutCreate, api().cublasLtMatrixLayoutDestroy,
                              cublas_type(operand_type(p, i)), shapes[i].rows, shapes[i].columns, placements[i].ld));
      describe<std::int32_t>(i, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(p.batch));
    }
    // It would otherwise add up slices of k in 16 bits.
    prefer<std::uint32_t>(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    // A complex product from three real ones has a weaker bound on its error.
    if (keeps_numerics && is_complex(p.type))
      prefer<std::uint64_t>(CUBLASLT_MATMUL_PREF_IMPL_MASK, ~CUBLASLT_NUMERICAL_IMPL_FLAGS_GAUSSIAN);
    place(placements);
  }

  const Placements& placements() const { return placements_; }

  void place(const Placements& placements) {
    placements_ = {};  // Until all of it is set.
    for (size_t i = 0; i < placements.size(); ++i) {
      describe<std::int64_t>(i, CUBLASLT_MATRIX_LAYOUT_LD, placements[i].ld);
      describe<std::int64_t>(i, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, placements[i].stride);
    }
    prefer<std::uint32_t>(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, placements[slot::a].align);
    prefer<std::uint32_t>(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, placements[slot::b].align);
    prefer<std::uint32_t>(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, placements[slot::c].align);
    prefer<std::uint32_t>(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, placements[slot::c].align);
    placements_ = placements;
  }

  // The part of `room` that it fills, with the one that it expects to be fastest first.
  std::span<Suggestion> suggest(std::span<Suggestion> room, Size workspace_bytes) {
    prefer<std::uint64_t>(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes);
    int count = 0;
    const cublasStatus_t status = api().cublasLtMatmulAlgoGetHeuristic(
        handle_, operation_.get(), layout(slot::a), layout(slot::b), layout(slot::c), layout(slot::c),
        preference_.get(), static_cast<int>(room.size()), room.data(), &count);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) return {};
    check(status);
    const auto is_void = [](const Suggestion& one) { return one.state != CUBLAS_STATUS_SUCCESS; };
    return {room.begin(), std::remove_if(room.begin(), room.begin() + count, is_void)};
  }

  // It knows nothing of the operands' addresses.
  bool admits(const Suggestion& suggestion) const {
    Suggestion needs{};
    return api().cublasLtMatmulAlgoCheck(handle_, operation_.get(), layout(slot::a), layout(slot::b), layout(slot::c),
                                         layout(slot::c), &suggestion.algo, &needs) == CUBLAS_STATUS_SUCCESS &&
           needs.workspaceSize <= suggestion.workspaceSize;
  }

  void run(const Suggestion& suggestion, const Operands& x, cudaStream_t stream) {
    const Type type = problem_.type;
    const Argument alpha = factor_argument(problem_, x.alpha);
    const Argument beta = factor_argument(problem_, x.beta);
    void* const c = first_element(x.c, output_type(problem_));
    point_at_vectors(x);
    check(api().cublasLtMatmul(handle_, operation_.get(), alpha.data(), first_element(x.a, type), layout(slot::a),
                               first_element(x.b, type), layout(slot::b), beta.data(), c, layout(slot::c), c,
                               layout(slot::c), &suggestion.algo, suggestion.workspaceSize > 0 ? x.workspace : nullptr,
                               suggestion.workspaceSize, stream));
  }

 private:
  cublasLtMatrixLayout_t layout(size_t i) const { return layouts_[i].get(); }

  void point_at_vectors(const Operands& x) {
    const auto point = [&](cublasLtMatmulDescAttributes_t attribute, size_t i) {
      ask<const void*>(attribute, first_element(x[i], operand_type(problem_, i)));
    };
    if (bias_of(problem_) != Bias::none) {
      point(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias_slot);
      ask<std::int64_t>(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, problem_.batch > 1 ? x[bias_slot].stride : 0);
    }
    if (scales_of(problem_) == Scales::none) return;
    point(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, scale_a_slot);
    point(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, scale_b_slot);
  }

  template <class Value>
  void ask(cublasLtMatmulDescAttributes_t attribute, std::type_identity_t<Value> value) {
    set<Value>(api().cublasLtMatmulDescSetAttribute, operation_, attribute, value);
  }

  template <class Value>
  void describe(size_t i, cublasLtMatrixLayoutAttribute_t attribute, std::type_identity_t<Value> value) {
    set<Value>(api().cublasLtMatrixLayoutSetAttribute, layouts_[i], attribute, value);
  }

  template <class Value>
  void prefer(cublasLtMatmulPreferenceAttributes_t attribute, std::type_identity_t<Value> value) {
    set<Value>(api().cublasLtMatmulPreferenceSetAttribute, preference_, attribute, value);
  }

  cublasLtHandle_t handle_;
  Problem problem_;
  Owned<cublasLtMatmulDescOpaque_t> operation_;
  Owned<cublasLtMatmulPreferenceOpaque_t> preference_;
  std::vector<Owned<cublasLtMatrixLayoutOpaque_t>> layouts_;
  Placements placements_;
};

// Runs one suggestion. On operands that this cannot take, it runs the first for those that fits the same workspace.
class SuggestedCall {
 public:
  SuggestedCall(Matmul matmul, const Problem& problem, const Suggestion& suggestion)
      : matmul_(std::move(matmul)),
        problem_(problem),
        typical_(matmul_.placements()),
        suggestion_(suggestion),
        current_(suggestion) {}

  void run(Queue& queue, const Operands& x) {
    if (const Placements placements = placements_of(x); placements != matmul_.placements() || !current_) {
      current_.reset();
      matmul_.place(placements);
      current_ = suggestion_for_placements();
    }
    matmul_.run(*current_, x, static_cast<cudaStream_t>(queue.native()));
  }

 private:
  // More alignment than the suggestion was made for changes nothing.
  Placements placements_of(const Operands& x) const {
    Placements placements;
    for (size_t i = 0; i < placements.size(); ++i) {
      const auto bits =
          reinterpret_cast<std::uintptr_t>(first_element(x[i], operand_type(problem_, i))) | typical_[i].align;
      placements[i] = {x[i].ld, problem_.batch > 1 ? x[i].stride : 0, static_cast<std::uint32_t>(bits & -bits)};
    }
    return placements;
  }

  Suggestion suggestion_for_placements() {
    const bool is_aligned =
        std::ranges::equal(matmul_.placements(), typical_, {}, &Placement::align, &Placement::align);
    if (matmul_.placements() == typical_ || (is_aligned && matmul_.admits(suggestion_))) return suggestion_;
    Suggestion other{};
    if (matmul_.suggest({&other, 1}, static_cast<Size>(suggestion_.workspaceSize)).empty())
      fail(Fault::unsupported, "cuBLASLt has no algorithm for these operands of {}", describe(problem_));
    return other;
  }

  Matmul matmul_;
  Problem problem_;
  Placements typical_;
  Suggestion suggestion_;
  std::optional<Suggestion> current_;  // For the placements that `matmul_` has now.
};

class CublasLt final : public Library {
 public:
  CublasLt(cuda::Context context, bool keeps_numerics) : context_(std::move(context)), keeps_numerics_(keeps_numerics) {
    const cuda::Current current(context_);
    cublasLtHandle_t handle = nullptr;
    check(api().cublasLtCreate(&handle));
    handle_ = cuda::own_within(context_, handle, api().cublasLtDestroy);
  }

  std::string version() const override {
    const size_t number = api().cublasLtGetVersion();
    return fmt::format("{}.{}.{}", number / 10000, number / 100 % 100, number % 100);
  }

  std::vector<std::unique_ptr<Plan>> plans(const Problem& p) override {
    if (!has_call(p)) return {};
    const cuda::Current current(context_);
    // A candidate serves any operands that have the problem's alignment. A peer gets whole allocations.
    const Placements placements = typical_placements(p, keeps_numerics_ ? p.align : allocation_align);
    const auto matmul = [&] { return Matmul(handle_.get(), p, placements, keeps_numerics_); };
    std::array<Suggestion, cublaslt_suggestions> room{};
    std::vector<std::unique_ptr<Plan>> plans;
    for (const Suggestion& suggestion : matmul().suggest(room, most_workspace_bytes)) {
      const auto call = std::make_shared<SuggestedCall>(matmul(), p, suggestion);
      plans.push_back(plan_of_call([call](Queue& queue, const Operands& x) { call->run(queue, x); },
                                   static_cast<Size>(suggestion.workspaceSize)));
    }
    return plans;
  }

 private:
  cuda::Context context_;
  bool keeps_numerics_;
  std::shared_ptr<cublasLtContext> handle_;
};

}  // namespace

std::unique_ptr<Library> load_cublaslt(Device& device, const LibraryOptions& options) {
  return std::make_unique<CublasLt>(dynamic_cast<cuda::CudaDevice&>(device).context(), options.keeps_numerics);
}

}  // namespace tilefit
