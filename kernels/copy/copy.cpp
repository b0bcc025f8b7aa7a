#include "kernels/copy/copy.hpp"

#include <algorithm>

#include "device/driver_scope.hpp"
#include "embedded/kernels/copy/copy.cl.hpp"

namespace tilefit {
namespace {

constexpr Size item_elements = 4;  // Of each work-item.
using Bytes = std::vector<std::byte>;

// Ragged, and more than one work-group's.
constexpr Layout checked{23, 23, 25, 25 * 23 + 1, 3};

Launcher launcher_of(Compiler& compiler, Type type, bool for_pointers) {
  Source source = source_for("copy", type, std::array{number_source(), embedded::kernels_copy_copy});
  source.define("item_elements", item_elements);
  source.define("pointers", for_pointers ? 1 : 0);
  return launcher_within_limits(source, for_pointers ? "copy_batch" : "fill_triangle", 256, compiler);
}

Size groups_for(const Layout& sizes, const Launcher& launcher) {
  return ceil_div(sizes.rows * sizes.columns * sizes.batch, item_elements * launcher.group_size());
}

// None is a NaN in any type.
Bytes pattern(Type type, int period) {
  Bytes bytes(checked.stride * checked.batch * bytes_of(type));
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(1 + i % period);
  return bytes;
}

// A queue of its own, as the application's may be waiting for the application.
class CopyCheck {
 public:
  CopyCheck(Compiler& compiler, Type type, bool for_pointers)
      : compiler_(compiler),
        kernel_(compiler.kernels_used_by([&] { launcher_of(compiler, type, for_pointers); }).back()),
        queue_(compiler.device().make_queue()) {}

  Queue& queue() { return *queue_; }

  Matrix upload(std::span<const std::byte> bytes) {
    Memory memory = buffers_.emplace_back(compiler_.device().allocate(std::ssize(bytes))).get();
    queue_->write(memory, 0, bytes.data(), std::ssize(bytes));
    return {memory, 0, checked.ld, checked.stride};
  }

  // The launches are over then, so the program can go into the cache.
  void require_content(const Matrix& matrix, const Bytes& expected) {
    Bytes found(expected.size());
    queue_->read(found.data(), matrix.memory, 0, std::ssize(found));
    if (found != expected) fail(Fault::device, "{} gave a wrong answer in a check", kernel_.name);
    compiler_.save(*kernel_.program);
  }

 private:
  Compiler& compiler_;
  UsedKernel kernel_;
  CompilerScope scope_{compiler_.device().info()};
  std::unique_ptr<Queue> queue_;
  std::vector<Buffer> buffers_;
};

template <class Copy>
void for_each_run(void* const* pointers, Size ld, std::byte* first, const Layout& strided, Uplo part, Type type,
                  Copy copy) {
  const Size bytes = bytes_of(type);
  for (Size matrix = 0; matrix < strided.batch; ++matrix) {
    for (Size column = 0; column < strided.columns; ++column) {
      const Size top = part == Uplo::lower ? std::min(column, strided.rows) : 0;
      const Size end = part == Uplo::upper ? std::min(column + 1, strided.rows) : strided.rows;
      copy(static_cast<std::byte*>(pointers[matrix]) + (top + column * ld) * bytes,
           first + strided.index(top, column, matrix) * bytes, (end - top) * bytes);
    }
  }
}

}  // namespace

// The check gathers a triangle in reverse order, and scatters all of that.
BatchCopier::BatchCopier(Compiler& compiler, Type type) : launcher_(launcher_of(compiler, type, true)) {
  const auto reversed = [&](void* first) {
    std::array<void*, checked.batch> pointers{};
    for (Size i = 0; i < checked.batch; ++i)
      pointers[checked.batch - 1 - i] = static_cast<std::byte*>(first) + i * checked.stride * bytes_of(type);
    return pointers;
  };
  Bytes apart = pattern(type, 61);
  Bytes together = pattern(type, 59);
  CopyCheck check(compiler, type, true);
  const Matrix targets = check.upload(apart);
  const Matrix strided = check.upload(together);
  const auto addresses = reversed(targets.memory);
  const Matrix pointers = check.upload(std::as_bytes(std::span(addresses)));
  gather(check.queue(), pointers, strided, checked, Uplo::lower);
  scatter(check.queue(), pointers, strided, checked, Uplo::full);
  gather_on_host(reversed(apart.data()).data(), checked.ld, together.data(), checked, Uplo::lower, type);
  scatter_on_host(reversed(apart.data()).data(), checked.ld, together.data(), checked, Uplo::full, type);
  check.require_content(strided, together);
  check.require_content(targets, apart);
}

void BatchCopier::copy(Queue& queue, const Matrix& pointers, const Matrix& strided, const Layout& sizes, Uplo part,
                       bool scatters) const {
  launcher_(queue, groups_for(sizes, launcher_), pointers.memory, pointers.offset, pointers.ld, strided,
            static_cast<unsigned>(sizes.rows), static_cast<unsigned>(sizes.columns), sizes.batch,
            static_cast<int>(part), int{scatters});
}

TriangleFiller::TriangleFiller(Compiler& compiler, Type type) : launcher_(launcher_of(compiler, type, false)) {
  Bytes expected = pattern(type, 61);
  CopyCheck check(compiler, type, false);
  const Matrix a = check.upload(expected);
  for (const auto& [given, with] :
       {std::pair(Uplo::lower, OtherTriangle::adjoint), {Uplo::upper, OtherTriangle::zero}}) {
    fill(check.queue(), a, checked, given, with);
    fill_on_host(expected.data(), checked, given, with, type);
  }
  check.require_content(a, expected);
}

void TriangleFiller::fill(Queue& queue, const Matrix& a, const Layout& sizes, Uplo given, OtherTriangle with) const {
  launcher_(queue, groups_for(sizes, launcher_), a, static_cast<unsigned>(sizes.rows), sizes.batch,
            static_cast<int>(given), int{with == OtherTriangle::adjoint});
}

void gather_on_host(void* const* pointers, Size ld, std::byte* first, const Layout& strided, Uplo part, Type type) {
  for_each_run(pointers, ld, first, strided, part, type,
               [](const std::byte* apart, std::byte* together, Size bytes) { std::copy_n(apart, bytes, together); });
}

void scatter_on_host(void* const* pointers, Size ld, std::byte* first, const Layout& strided, Uplo part, Type type) {
  for_each_run(pointers, ld, first, strided, part, type,
               [](std::byte* apart, const std::byte* together, Size bytes) { std::copy_n(together, bytes, apart); });
}

// In strips of rows, so that the mirrored elements stay in the cache.
void fill_on_host(std::byte* first, const Layout& layout, Uplo given, OtherTriangle with, Type type) {
  constexpr Size strip = 64;
  const Size n = layout.rows;
  const Size parts = parts_of(type);
  const auto fill = [&]<class Real>(Real* all) {
    for (Size matrix = 0; matrix < layout.batch; ++matrix) {
      for (Size top = 0; top < n; top += strip) {
        for (Size column = 0; column < n; ++column) {
          const Size end = std::min(top + strip, given == Uplo::lower ? column : n);
          for (Size row = std::max(top, given == Uplo::lower ? 0 : column + 1); row < end; ++row) {
            Real* to = all + layout.index(row, column, matrix) * parts;
            const Real* from = all + layout.index(column, row, matrix) * parts;  // NOLINT(*-suspicious-call-argument)
            to[0] = with == OtherTriangle::adjoint ? from[0] : 0;
            if (parts == 2) to[1] = with == OtherTriangle::adjoint ? -from[1] : 0;
          }
        }
      }
    }
  };
  needs_f64(type) ? fill(reinterpret_cast<double*>(first)) : fill(reinterpret_cast<float*>(first));
}

}  // namespace tilefit
