// A part of <tilefit/tilefit.hpp>: handles and their calls, on typed matrix views.
#pragma once

#include <tilefit/tilefit.h>

#include <complex>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace tilefit {

class Exception : public std::runtime_error {
 public:
  Exception(tilefit_status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  tilefit_status status() const { return status_; }

 private:
  tilefit_status status_;
};

// Elements of the 16-bit types, as their bits. They have the layout of CUDA's __half and __nv_bfloat16.
struct Float16 {
  std::uint16_t bits;
};

struct Bfloat16 {
  std::uint16_t bits;
};

namespace detail {

inline void check(tilefit_status status) {
  if (status != TILEFIT_SUCCESS) throw Exception(status, tilefit_last_error());
}

inline void expect(bool condition, const char* message) {
  if (!condition) throw Exception(TILEFIT_INVALID_ARGUMENT, message);
}

template <class T>
constexpr bool is_complex = std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>;

template <class T>
constexpr tilefit_type type_of() {
  constexpr bool is_narrow = std::is_same_v<T, Float16> || std::is_same_v<T, Bfloat16>;
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double> || is_complex<T> || is_narrow,
                "elements are float, double, std::complex of those, Float16 or Bfloat16");
  if (is_complex<T>) return sizeof(T) == 8 ? TILEFIT_C32 : TILEFIT_C64;
  if (is_narrow) return std::is_same_v<T, Float16> ? TILEFIT_F16 : TILEFIT_BF16;
  return std::is_same_v<T, float> ? TILEFIT_F32 : TILEFIT_F64;
}

// Keeps a parameter out of template deduction, so that `1.0` serves as a float too.
template <class T>
using Given = std::common_type_t<T>;

// Of alpha and beta.
template <class T>
using Factor = std::conditional_t<sizeof(T) == 2, float, T>;

}  // namespace detail

// A matrix, or a strided batch of them, in memory that the view does not own. T is const for one that is only read.
template <class T>
struct MatrixView {
  tilefit_matrix storage{};  // Column-major. A row-major matrix is the transpose of one.
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t batch = 1;
  bool is_transposed = false;
  bool is_conjugated = false;

  MatrixView transposed() const { return {storage, columns, rows, batch, !is_transposed, is_conjugated}; }
  // The conjugate transpose, for an input of gemm, herk or trsm that lies in the same layout as the output.
  MatrixView adjoint() const {
    return {storage, columns,        rows,
            batch,   !is_transposed, detail::is_complex<std::remove_const_t<T>> && !is_conjugated};
  }

  // A stride of 0 shares one input among the batch.
  MatrixView batched(std::int64_t count, std::int64_t stride) const {
    MatrixView view = *this;
    view.batch = count;
    view.storage.stride = stride;
    return view;
  }

  // Says that the view's pointer is to a CUDA device's memory.
  MatrixView on_cuda() const {
    MatrixView view = *this;
    view.storage.location = TILEFIT_CUDA_MEMORY;
    return view;
  }

  operator MatrixView<const T>() const { return {storage, rows, columns, batch, is_transposed, is_conjugated}; }
};

// In all four, an ld of 0 means tightly packed.
template <class T>
MatrixView<T> column_major(T* data, std::int64_t rows, std::int64_t columns, std::int64_t ld = 0) {
  return {tilefit_host_matrix(data, ld != 0 ? ld : rows > 1 ? rows : 1, 0), rows, columns};
}

template <class T>
MatrixView<T> column_major(_cl_mem* buffer, std::int64_t rows, std::int64_t columns, std::int64_t ld = 0,
                           std::int64_t offset = 0) {
  MatrixView<T> view = column_major(static_cast<T*>(nullptr), rows, columns, ld);
  view.storage = tilefit_opencl_matrix(buffer, offset, view.storage.ld, 0);
  return view;
}

template <class T>
MatrixView<T> row_major(T* data, std::int64_t height, std::int64_t width, std::int64_t ld = 0) {
  return column_major(data, width, height, ld).transposed();
}

template <class T>
MatrixView<T> row_major(_cl_mem* buffer, std::int64_t height, std::int64_t width, std::int64_t ld = 0,
                        std::int64_t offset = 0) {
  return column_major<T>(buffer, width, height, ld, offset).transposed();
}

class Options {
 public:
  Options() {
    tilefit_options made = nullptr;
    detail::check(tilefit_options_create(&made));
    options_.reset(made);
  }

  Options& database(const std::string& path) { return set(tilefit_options_set_database, path.c_str()); }
  Options& site_database(const std::string& path) { return set(tilefit_options_set_site_database, path.c_str()); }
  Options& cache(const std::string& folder) { return set(tilefit_options_set_cache, folder.c_str()); }
  Options& builtin(bool use) { return set(tilefit_options_set_builtin, use ? 1 : 0); }
  Options& log(tilefit_log_callback callback, void* data) { return set(tilefit_options_set_log, callback, data); }
  Options& ignore_environment() { return set(tilefit_options_ignore_environment, 1); }
  Options& kernels(tilefit_kernels which) { return set(tilefit_options_set_kernels, which); }
  Options& compile(tilefit_compile when) { return set(tilefit_options_set_compile, when); }
  Options& workspace_limit(std::int64_t bytes) { return set(tilefit_options_set_workspace_limit, bytes); }
  Options& memory_limit(std::int64_t bytes) { return set(tilefit_options_set_memory_limit, bytes); }
  Options& workspace(_cl_mem* buffer) { return set(tilefit_options_set_opencl_workspace, buffer); }
  Options& cuda_workspace(void* memory, std::int64_t bytes) {
    return set(tilefit_options_set_cuda_workspace, memory, bytes);
  }
  Options& cuda_pool(bool use) { return set(tilefit_options_set_cuda_pool, use ? 1 : 0); }

  tilefit_options get() const { return options_.get(); }

 private:
  template <class Setter, class... Values>
  Options& set(Setter setter, Values... values) {
    detail::check(setter(get(), values...));
    return *this;
  }

  std::unique_ptr<tilefit_options_s, void (*)(tilefit_options)> options_{nullptr, tilefit_options_destroy};
};

// What the latest call or preparation chose.
struct Explanation {
  std::string kernel;
  std::string config;
  std::string children;
  std::string origin;
  std::string match;
  std::string reason;
  std::int64_t workspace_bytes = 0;
};

class Handle {
 public:
  static Handle on_queue(_cl_command_queue* queue, const Options& options = {}) {
    tilefit_handle made = nullptr;
    detail::check(tilefit_create_opencl(&made, queue, options.get()));
    return Handle(made);
  }

  static Handle on_stream(CUstream_st* stream, const Options& options = {}) {
    tilefit_handle made = nullptr;
    detail::check(tilefit_create_cuda(&made, stream, options.get()));
    return Handle(made);
  }

  static Handle on_cuda_device(int device, const Options& options = {}) {
    tilefit_handle made = nullptr;
    detail::check(tilefit_create_cuda_device(&made, device, options.get()));
    return Handle(made);
  }

  static Handle on_host_memory(const std::string& device = {}, const Options& options = {}) {
    tilefit_handle made = nullptr;
    detail::check(tilefit_create_host(&made, device.c_str(), options.get()));
    return Handle(made);
  }

  // c = alpha a b + beta c. The views may have different layouts.
  template <class T>
  void gemm(detail::Factor<T> alpha, MatrixView<const detail::Given<T>> a, MatrixView<const detail::Given<T>> b,
            detail::Factor<T> beta, MatrixView<T> c, const tilefit_events* events = nullptr) {
    check_shapes(a, b, c);
    detail::check(tilefit_gemm(get(), detail::type_of<T>(), layout_of(c), relative(a, c), relative(b, c), c.rows,
                               c.columns, a.columns, &alpha, a.storage, b.storage, &beta, c.storage, c.batch, events));
  }

  template <class T>
  void prepare_gemm(MatrixView<const detail::Given<T>> a, MatrixView<const detail::Given<T>> b, MatrixView<T> c) {
    check_shapes(a, b, c);
    detail::check(tilefit_prepare_gemm(get(), detail::type_of<T>(), layout_of(c), relative(a, c), relative(b, c),
                                       c.rows, c.columns, a.columns, a.storage, b.storage, c.storage, c.batch));
  }

  // `info` is a column of one value for each matrix.
  template <class T>
  void potrf(tilefit_uplo uplo, MatrixView<T> a, MatrixView<std::int32_t> info,
             const tilefit_events* events = nullptr) {
    detail::expect(a.rows == a.columns, "potrf: A is not square");
    detail::expect(info.rows >= a.batch && !info.is_transposed, "potrf: info needs one row for each matrix");
    detail::check(tilefit_potrf(get(), detail::type_of<T>(), layout_of(a), uplo, a.rows, a.storage, info.storage,
                                a.batch, events));
  }

  // For one matrix in host memory. Returns its info.
  template <class T>
  [[nodiscard]] std::int32_t potrf(tilefit_uplo uplo, MatrixView<T> a) {
    std::int32_t info = 0;
    potrf(uplo, a, column_major(&info, 1, 1));
    return info;
  }

  template <class T>
  void prepare_potrf(tilefit_uplo uplo, MatrixView<T> a) {
    detail::expect(a.rows == a.columns, "potrf: A is not square");
    detail::check(tilefit_prepare_potrf(get(), detail::type_of<T>(), layout_of(a), uplo, a.rows, a.storage, a.batch));
  }

  // c = alpha a a^T + beta c, on one triangle of c.
  template <class T>
  void syrk(tilefit_uplo uplo, detail::Given<T> alpha, MatrixView<const detail::Given<T>> a, detail::Given<T> beta,
            MatrixView<T> c, const tilefit_events* events = nullptr) {
    detail::expect(c.rows == c.columns && a.rows == c.rows && serves(a, c), "syrk: A does not match C");
    detail::check(tilefit_syrk(get(), detail::type_of<T>(), layout_of(c), uplo, relative(a, c), c.rows, a.columns,
                               &alpha, a.storage, &beta, c.storage, c.batch, events));
  }

  // c = alpha a a^H + beta c, on one triangle of c.
  template <class T>
  void herk(tilefit_uplo uplo, typename T::value_type alpha, MatrixView<const detail::Given<T>> a,
            typename T::value_type beta, MatrixView<T> c, const tilefit_events* events = nullptr) {
    detail::expect(c.rows == c.columns && a.rows == c.rows && serves(a, c), "herk: A does not match C");
    detail::check(tilefit_herk(get(), detail::type_of<T>(), layout_of(c), uplo, relative(a, c), c.rows, a.columns,
                               &alpha, a.storage, &beta, c.storage, c.batch, events));
  }

  // Replaces b with the x of a x = alpha b, or of x a = alpha b. `uplo` is the triangle of the view, transposed or not.
  template <class T>
  void trsm(tilefit_side side, tilefit_uplo uplo, tilefit_diagonal diagonal, detail::Given<T> alpha,
            MatrixView<const detail::Given<T>> a, MatrixView<T> b, const tilefit_events* events = nullptr) {
    detail::expect(a.rows == a.columns && a.rows == (side == TILEFIT_LEFT ? b.rows : b.columns) && serves(a, b),
                   "trsm: A does not match B");
    detail::check(tilefit_trsm(get(), detail::type_of<T>(), layout_of(b), side, relative(uplo, a, b), relative(a, b),
                               diagonal, b.rows, b.columns, &alpha, a.storage, b.storage, b.batch, events));
  }

  // Replaces b with the x of A x = b, where `factor` is what potrf made of A.
  template <class T>
  void potrs(tilefit_uplo uplo, MatrixView<const detail::Given<T>> factor, MatrixView<T> b,
             const tilefit_events* events = nullptr) {
    detail::expect(factor.rows == factor.columns && factor.rows == b.rows && serves(factor, b),
                   "potrs: A does not match B");
    detail::check(tilefit_potrs(get(), detail::type_of<T>(), layout_of(b), hermitian(uplo, factor, b), b.rows,
                                b.columns, factor.storage, b.storage, b.batch, events));
  }

  template <class T>
  void posv(tilefit_uplo uplo, MatrixView<T> a, MatrixView<T> b, MatrixView<std::int32_t> info,
            const tilefit_events* events = nullptr) {
    detail::expect(a.rows == a.columns && a.rows == b.rows && a.batch == b.batch, "posv: A does not match B");
    detail::expect(info.rows >= a.batch && !info.is_transposed, "posv: info needs one row for each matrix");
    detail::check(tilefit_posv(get(), detail::type_of<T>(), layout_of(b), hermitian<T>(uplo, a, b), b.rows, b.columns,
                               a.storage, b.storage, info.storage, b.batch, events));
  }

  // `result` is a column of one value for each matrix.
  template <class T>
  void logdet(MatrixView<const detail::Given<T>> factor, MatrixView<T> result, const tilefit_events* events = nullptr) {
    detail::expect(factor.rows == factor.columns, "logdet: A is not square");
    detail::expect(result.rows >= factor.batch && !result.is_transposed,
                   "logdet: the result needs one row for each matrix");
    detail::check(
        tilefit_logdet(get(), detail::type_of<T>(), factor.rows, factor.storage, result.storage, factor.batch, events));
  }

  void set_math(tilefit_math math) const { detail::check(tilefit_set_math(get(), math)); }
  void set_record(const char* path) const { detail::check(tilefit_set_record(get(), path)); }
  void synchronize() const { detail::check(tilefit_synchronize(get())); }

  // Room for so many elements. It must not outlive the handle.
  template <class T>
  std::shared_ptr<T> allocate_pinned(std::int64_t count) const {
    constexpr std::int64_t element = sizeof(T);
    detail::expect(count >= 0 && count <= INT64_MAX / element, "allocate_pinned: the count is out of range");
    void* memory = nullptr;
    detail::check(tilefit_allocate_pinned(get(), count * element, &memory));
    return {static_cast<T*>(memory), [handle = get()](T* first) { tilefit_free_pinned(handle, first); }};
  }

  std::int64_t memory_held() const {
    std::int64_t bytes = 0;
    detail::check(tilefit_query_memory(get(), &bytes));
    return bytes;
  }

  std::string query(tilefit_query_key key) const {
    const char* text = nullptr;
    detail::check(tilefit_query(get(), key, &text));
    return text;
  }

  Explanation explain() const {
    Explanation explanation{query(TILEFIT_QUERY_KERNEL), query(TILEFIT_QUERY_CONFIG), query(TILEFIT_QUERY_CHILDREN),
                            query(TILEFIT_QUERY_ORIGIN), query(TILEFIT_QUERY_MATCH),  query(TILEFIT_QUERY_REASON)};
    detail::check(tilefit_query_workspace(get(), &explanation.workspace_bytes));
    return explanation;
  }

  tilefit_handle get() const { return handle_.get(); }

 private:
  explicit Handle(tilefit_handle handle) : handle_(handle, tilefit_destroy) {}

  template <class T>
  static tilefit_layout layout_of(const MatrixView<T>& view) {
    detail::expect(!view.is_conjugated, "an output cannot be conjugated");
    return view.is_transposed ? TILEFIT_ROW_MAJOR : TILEFIT_COLUMN_MAJOR;
  }

  template <class T>
  static tilefit_transpose relative(const MatrixView<const T>& input, const MatrixView<T>& output) {
    const bool is_turned = input.is_transposed != output.is_transposed;
    detail::expect(is_turned || !input.is_conjugated, "an adjoint input must lie in the layout of the output");
    return !is_turned ? TILEFIT_NO_TRANS : input.is_conjugated ? TILEFIT_CONJ_TRANS : TILEFIT_TRANS;
  }

  // The transpose of a Hermitian matrix is another matrix.
  template <class T>
  static tilefit_uplo hermitian(tilefit_uplo uplo, const MatrixView<const T>& a, const MatrixView<T>& b) {
    detail::expect(!detail::is_complex<T> || (a.is_transposed == b.is_transposed && !a.is_conjugated),
                   "a complex A must lie in the layout of B");
    return relative(uplo, a, b);
  }

  template <class T>
  static tilefit_uplo relative(tilefit_uplo uplo, const MatrixView<const T>& input, const MatrixView<T>& output) {
    if (input.is_transposed == output.is_transposed) return uplo;
    return uplo == TILEFIT_LOWER ? TILEFIT_UPPER : uplo == TILEFIT_UPPER ? TILEFIT_LOWER : uplo;
  }

  template <class T>
  static bool serves(const MatrixView<const T>& input, const MatrixView<T>& output) {
    return input.batch == output.batch || (input.batch == 1 && input.storage.stride == 0);
  }

  template <class T>
  static void check_shapes(const MatrixView<const T>& a, const MatrixView<const T>& b, const MatrixView<T>& c) {
    detail::expect(a.rows == c.rows, "gemm: A and C differ in their rows");
    detail::expect(b.columns == c.columns, "gemm: B and C differ in their columns");
    detail::expect(a.columns == b.rows, "gemm: A's columns and B's rows differ");
    detail::expect(serves(a, c) && serves(b, c), "gemm: an input has neither one matrix nor as many as C");
  }

  std::unique_ptr<tilefit_handle_s, void (*)(tilefit_handle)> handle_;
};

}  // namespace tilefit
