// OpenBLAS, or the system's LAPACK and BLAS, through their Fortran symbols.
#include "base/error.hpp"
#include "base/shared_library.hpp"
#include "kernels/libraries/adapters.hpp"

namespace tilefit {
namespace {

template <class T>
using Gemm = void(const char*, const char*, const int*, const int*, const int*, const T*, const T*, const int*,
                  const T*, const int*, const T*, T*, const int*);
template <class T>
using Potrf = void(const char*, const int*, T*, const int*, int*);

class Openblas final : public Library {
 public:
  explicit Openblas(SharedLibrary library) : library_(library) {}

  std::string version() const override {
    return fmt::format("{}, core {}, {} threads", library_.find<const char*()>("openblas_get_config")(),
                       library_.find<const char*()>("openblas_get_corename")(),
                       library_.find<int()>("openblas_get_num_threads")());
  }

  std::vector<std::unique_ptr<Plan>> plans(const Problem& p) override {
    if (!fits_int(p) || !(library_potrf().admits(p) || library_gemm().admits(p))) return {};
    return for_blas_type(p.type, [&]<class T>(T, char letter) {
      const std::string symbol = fmt::format("{}{}_", letter, name_of(p.op));
      return p.op == ops::potrf ? potrf<T>(p, symbol.c_str()) : gemm<T>(p, symbol.c_str());
    });
  }

 private:
  template <class... Sizes>
  static std::array<int, sizeof...(Sizes)> narrow(Sizes... sizes) {
    return {static_cast<int>(sizes)...};
  }

  template <class T>
  std::vector<std::unique_ptr<Plan>> gemm(const Problem& p, const char* symbol) const {
    return one_plan([p, call = library_.find<Gemm<T>>(symbol)](Queue&, const Operands& x) {
      const auto [m, n, k, lda, ldb, ldc] = narrow(p.m, p.n, p.k, x.a.ld, x.b.ld, x.c.ld);
      const auto alpha = element_from<T>(x.alpha);
      const auto beta = element_from<T>(x.beta);
      for (Size i = 0; i < p.batch; ++i) {
        call(attributes::transa.text_in(p).data(), attributes::transb.text_in(p).data(), &m, &n, &k, &alpha,
             pointer_to<T>(x.a, i), &lda, pointer_to<T>(x.b, i), &ldb, &beta, pointer_to<T>(x.c, i), &ldc);
      }
    });
  }

  template <class T>
  std::vector<std::unique_ptr<Plan>> potrf(const Problem& p, const char* symbol) const {
    return one_plan([p, call = library_.find<Potrf<T>>(symbol)](Queue&, const Operands& x) {
      const auto [n, ld] = narrow(p.n, x.c.ld);
      for (Size i = 0; i < p.batch; ++i) {
        call(attributes::uplo.text_in(p).data(), &n, pointer_to<T>(x.c, i), &ld, pointer_to<int>(x.info) + i);
      }
    });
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
