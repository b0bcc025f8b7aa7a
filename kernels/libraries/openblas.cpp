// OpenBLAS, or the system's LAPACK and BLAS, through their Fortran symbols.
#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/inverse/inverse.hpp"
#include "kernels/libraries/adapters.hpp"
#include "kernels/solve/solve.hpp"

namespace tilefit {
namespace {

// Fortran takes everything by its address, and the length of each letter at the end.
class FortranRoutine {
 public:
  FortranRoutine(const SharedLibrary& library, const std::string& symbol)
      : routine_(library.find<void()>(symbol.c_str())) {}

  template <class... Arguments>
  void operator()(const Arguments&... arguments) const {
    constexpr size_t one = 1;
    call(address_of(narrow(arguments))..., one, one, one, one);
  }

 private:
  template <class... Words>
  void call(Words... words) const {
    reinterpret_cast<void (*)(Words...)>(routine_)(words...);
  }

  template <class Value>
  static auto narrow(const Value& value) {
    if constexpr (std::is_same_v<Value, Size>) return static_cast<int>(value);
    if constexpr (!std::is_same_v<Value, Size>) return value;
  }
  template <class Value>
  static const void* address_of(const Value& value) {
    if constexpr (std::is_pointer_v<Value>) return value;
    if constexpr (!std::is_pointer_v<Value>) return &value;
  }

  void (*routine_)();
};

// One matrix of a batch, in the words of the routines' arguments.
template <class T>
struct Call {
  Call(const Problem& p, const Operands& x, Size matrix)
      : transa(attributes::transa.text_in(p)[0]),
        transb(attributes::transb.text_in(p)[0]),
        uplo(p.uplo == Uplo::upper ? 'U' : 'L'),
        side(attributes::side.text_in(p)[0]),
        diag(attributes::diag.text_in(p)[0]),
        alpha(element_from<T>(x.alpha)),
        beta(element_from<T>(x.beta)),
        a(pointer_to<T>(x.a, matrix)),
        b(pointer_to<T>(x.b, matrix)),
        c(pointer_to<T>(x.c, matrix)),
        lda(x.a.ld),
        ldb(x.b.ld),
        ldc(x.c.ld),
        info(x.info.memory != nullptr ? pointer_to<int>(x.info) + matrix : &unwanted_info) {}

  char transa, transb, uplo, side, diag;
  T alpha, beta;  // A real factor is the first part of a complex one.
  T *a, *b, *c;
  Size lda, ldb, ldc;
  int unwanted_info = 0;
  int* info;
};

class Openblas final : public Library {
 public:
  explicit Openblas(SharedLibrary library) : library_(library) {}

  std::string version() const override {
    return fmt::format("{}, core {}, {} threads", library_.find<const char*()>("openblas_get_config")(),
                       library_.find<const char*()>("openblas_get_corename")(),
                       library_.find<int()>("openblas_get_num_threads")());
  }

  std::vector<std::unique_ptr<Plan>> plans(const Problem& p) override {
    if (!fits_int(p)) return {};
    return for_blas_type(p.type, [&]<class T>(T, char letter) { return plans_in<T>(p, letter); });
  }

 private:
  // With one right-hand side, trsv is a further way.
  template <class T>
  std::vector<std::unique_ptr<Plan>> plans_in(const Problem& p, char letter) const {
    using X = const Call<T>&;
    std::vector<std::unique_ptr<Plan>> plans;
    const auto routine = [&](std::string_view name) {
      return FortranRoutine(library_, fmt::format("{}{}_", letter, name));
    };
    const auto add = [&](auto run) {
      plans.push_back(plan_of_call([p, run](Queue&, const Operands& x) {
        for (Size matrix = 0; matrix < p.batch; ++matrix) run(Call<T>(p, x, matrix));
      }));
    };
    const auto add_if = [&](const Scope& scope, auto run) {
      if (scope.admits(p)) add([run, f = routine(name_of(p.op))](X x) { run(f, x); });
    };
    using F = const FortranRoutine&;
    add_if(library_gemm(), [p](F f, X x) {
      f(x.transa, x.transb, p.m, p.n, p.k, x.alpha, x.a, x.lda, x.b, x.ldb, x.beta, x.c, x.ldc);
    });
    if (is_library_rank_update(p))
      add([p, f = routine(name_of(p.op))](X x) {
        f(x.uplo, x.transa, p.n, p.k, x.alpha, x.a, x.lda, x.beta, x.c, x.ldc);
      });
    for (const Op op : {Op(ops::potrf), Op(ops::potri)})
      add_if({op, blas_types, {"uplo"}}, [p](F f, X x) { f(x.uplo, p.n, x.c, x.ldc, x.info); });
    add_if({ops::trtri, blas_types, {"uplo", "diag"}}, [p](F f, X x) { f(x.uplo, x.diag, p.n, x.c, x.ldc, x.info); });
    add_if(trsm_scope(),
           [p](F f, X x) { f(x.side, x.uplo, x.transa, x.diag, p.m, p.n, x.alpha, x.a, x.lda, x.c, x.ldc); });
    for (const Op op : {Op(ops::potrs), Op(ops::posv)})
      add_if({op, blas_types, {"uplo"}}, [p](F f, X x) { f(x.uplo, p.n, p.k, x.a, x.lda, x.c, x.ldc, x.info); });

    const bool solves = p.op == ops::trsm || p.op == ops::potrs || p.op == ops::posv;
    if (!solves || plans.empty() || p.side != Side::left || count_of_sides(p) != 1) return plans;
    add([p, trsv = routine("trsv"), potrf = routine("potrf"), n = order_of(p), is_trsm = p.op == ops::trsm,
         factors = p.op == ops::posv](X x) {
      if (is_trsm) {
        for (Size i = 0; x.alpha != T{1} && i < n; ++i) x.c[i] *= x.alpha;
        return trsv(x.uplo, x.transa, x.diag, n, x.a, x.lda, x.c, 1);
      }
      if (factors) potrf(x.uplo, n, x.a, x.lda, x.info);
      for (const bool is_first : {true, false})
        trsv(x.uplo, is_first == (p.uplo == Uplo::lower) ? 'N' : 'C', 'N', n, x.a, x.lda, x.c, 1);
    });
    return plans;
  }

  SharedLibrary library_;
};

}  // namespace

std::unique_ptr<Library> load_openblas(Device& /*device*/, const LibraryOptions& /*options*/) {
  return std::make_unique<Openblas>(SharedLibrary{"libopenblas.so.0", "libopenblas.so"});
}

std::unique_ptr<Library> load_system_lapack() {
  return std::make_unique<Openblas>(SharedLibrary{"liblapack.so.3", "libopenblas.so.0"});
}

}  // namespace tilefit
