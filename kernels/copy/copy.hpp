// The copies around a plan: for a batch that is an array of pointers, and for the triangle that it leaves alone. They
// have nothing to tune. Making one checks its kernel on the device, and throws Fault::device if that is wrong.
#pragma once

#include "device/compiler.hpp"
#include "kernels/core/layout.hpp"

namespace tilefit {

enum class OtherTriangle { keep, zero, adjoint };

// On the device, the memory of `pointers` is an array of addresses, and its offset counts those.
class BatchCopier {
 public:
  BatchCopier(Compiler& compiler, Type type);

  void gather(Queue& queue, const Matrix& pointers, const Matrix& strided, const Layout& sizes, Uplo part) const {
    copy(queue, pointers, strided, sizes, part, false);
  }
  void scatter(Queue& queue, const Matrix& pointers, const Matrix& strided, const Layout& sizes, Uplo part) const {
    copy(queue, pointers, strided, sizes, part, true);
  }

 private:
  void copy(Queue& queue, const Matrix& pointers, const Matrix& strided, const Layout& sizes, Uplo part,
            bool scatters) const;

  Launcher launcher_;
};

class TriangleFiller {
 public:
  TriangleFiller(Compiler& compiler, Type type);

  // `given` is the triangle that stays.
  void fill(Queue& queue, const Matrix& a, const Layout& sizes, Uplo given, OtherTriangle with) const;

 private:
  Launcher launcher_;
};

// The same three in host memory, where `first` is the first element.
void gather_on_host(void* const* pointers, Size ld, std::byte* first, const Layout& strided, Uplo part, Type type);
void scatter_on_host(void* const* pointers, Size ld, std::byte* first, const Layout& strided, Uplo part, Type type);
void fill_on_host(std::byte* first, const Layout& layout, Uplo given, OtherTriangle with, Type type);

}  // namespace tilefit
