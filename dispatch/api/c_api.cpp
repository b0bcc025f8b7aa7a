// The C boundary: no exception passes it.
#include <tilefit/tilefit.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/process/stack.hpp"
#include "device/driver_scope.hpp"
#include "device/forks.hpp"
#include "dispatch/host/host_handle.hpp"

namespace {

using tilefit::Fault;
using tilefit::require;

// No destructor, so that the library can be unloaded while threads that used it live on.
std::array<char, 2048>& last_error() {
  thread_local std::array<char, 2048> text{};
  return text;
}

tilefit_status report(tilefit_status status, std::string_view message) {
  last_error()[message.copy(last_error().data(), last_error().size() - 1)] = '\0';
  return status;
}

tilefit_status status_of(Fault fault) {
  switch (fault) {
    case Fault::invalid_argument: return TILEFIT_INVALID_ARGUMENT;
    case Fault::unsupported: return TILEFIT_UNSUPPORTED;
    case Fault::no_device: return TILEFIT_NO_DEVICE;
    case Fault::out_of_memory: return TILEFIT_OUT_OF_MEMORY;
    case Fault::build: return TILEFIT_BUILD_FAILED;
    case Fault::device: break;
  }
  return TILEFIT_DEVICE_ERROR;
}

template <class Work>
tilefit_status guarded(Work&& work) noexcept {
  const tilefit::CallScope scope;
  try {
    work();
    return TILEFIT_SUCCESS;
  } catch (const tilefit::Error& error) {
    return report(status_of(error.fault()), error.what());
  } catch (const std::bad_alloc&) {
    return report(TILEFIT_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception& error) {
    return report(TILEFIT_INTERNAL_ERROR, error.what());
  } catch (...) {
    return report(TILEFIT_INTERNAL_ERROR, "an unknown exception");
  }
}

template <class T>
T* present(T* pointer, std::string_view name) {
  require(pointer != nullptr, "{} is null", name);
  return pointer;
}

tilefit_status set_path(tilefit_options options, std::optional<tilefit::Path> tilefit_options_s::*member,
                        const char* path) {
  return guarded([&] { present(options, "options")->*member = present(path, "the path"); });
}

template <class Make>
tilefit_status create(tilefit_handle* handle, tilefit_options options, Make make) {
  return guarded([&] {
    *present(handle, "handle") = nullptr;
    tilefit::set_up([&] { *handle = make(options != nullptr ? *options : tilefit_options_s()).release(); });
  });
}

}  // namespace

const char* tilefit_version() { return TILEFIT_VERSION; }

const char* tilefit_last_error() { return last_error().data(); }

tilefit_status tilefit_options_create(tilefit_options* options) {
  return guarded([&] {
    present(options, "options");
    *options = std::make_unique<tilefit_options_s>().release();
  });
}

void tilefit_options_destroy(tilefit_options options) { delete options; }

tilefit_status tilefit_options_set_database(tilefit_options options, const char* path) {
  return set_path(options, &tilefit_options_s::database, path);
}

tilefit_status tilefit_options_set_site_database(tilefit_options options, const char* path) {
  return set_path(options, &tilefit_options_s::site_database, path);
}

tilefit_status tilefit_options_set_cache(tilefit_options options, const char* folder) {
  return set_path(options, &tilefit_options_s::cache, folder);
}

tilefit_status tilefit_options_set_log(tilefit_options options, tilefit_log_callback callback, void* user_data) {
  return guarded([&] {
    present(options, "options")->log = callback;
    options->log_data = user_data;
  });
}

tilefit_status tilefit_options_ignore_environment(tilefit_options options, int ignore) {
  return guarded([&] { present(options, "options")->ignore_environment = ignore != 0; });
}

tilefit_status tilefit_options_set_builtin(tilefit_options options, int use) {
  return guarded([&] { present(options, "options")->builtin = use != 0; });
}

tilefit_status tilefit_options_set_kernels(tilefit_options options, tilefit_kernels kernels) {
  return guarded([&] {
    require(kernels == TILEFIT_KERNELS_OWN || kernels == TILEFIT_KERNELS_ANY, "kernels is {}, not a tilefit_kernels",
            int{kernels});
    present(options, "options")->kernels = static_cast<tilefit::Kernels>(kernels);
  });
}

tilefit_status tilefit_options_set_workspace_limit(tilefit_options options, int64_t bytes) {
  return guarded([&] {
    require(bytes >= 0, "the workspace limit is {}, and must not be negative", bytes);
    present(options, "options")->workspace_limit = bytes;
  });
}

tilefit_status tilefit_options_set_memory_limit(tilefit_options options, int64_t bytes) {
  return guarded([&] {
    require(bytes >= 0, "the memory limit is {}, and must not be negative", bytes);
    present(options, "options")->memory_limit = bytes;
  });
}

tilefit_status tilefit_options_set_opencl_workspace(tilefit_options options, _cl_mem* buffer) {
  return guarded([&] { present(options, "options")->workspace = {TILEFIT_OPENCL_MEMORY, buffer}; });
}

tilefit_status tilefit_options_set_cuda_workspace(tilefit_options options, void* memory, int64_t bytes) {
  return guarded([&] {
    require(bytes >= 0, "the workspace has {} bytes, which must not be negative", bytes);
    present(options, "options")->workspace = {TILEFIT_CUDA_MEMORY, memory, bytes};
  });
}

tilefit_status tilefit_create_opencl(tilefit_handle* handle, _cl_command_queue* queue, tilefit_options options) {
  return create(handle, options,
                [&](const tilefit_options_s& given) { return tilefit::make_opencl_handle(queue, given); });
}

tilefit_status tilefit_create_cuda(tilefit_handle* handle, CUstream_st* stream, tilefit_options options) {
  return create(handle, options,
                [&](const tilefit_options_s& given) { return tilefit::make_cuda_handle(stream, given); });
}

tilefit_status tilefit_create_host(tilefit_handle* handle, const char* device, tilefit_options options) {
  return create(handle, options, [&](const tilefit_options_s& given) {
    return tilefit::make_host_handle(device != nullptr ? device : "", given);
  });
}

// In a forked child, releasing anything would wait for the driver's threads.
void tilefit_destroy(tilefit_handle handle) {
  if (!tilefit::has_lost_drivers()) guarded([&] { tilefit::on_deep_stack([&] { delete handle; }); });
}

tilefit_status tilefit_set_math(tilefit_handle handle, tilefit_math math) {
  return guarded([&] {
    require(math >= TILEFIT_MATH_NATIVE && math <= TILEFIT_MATH_TF32, "math is {}, not a tilefit_math", int{math});
    present(handle, "handle")->set_math(static_cast<tilefit::Math>(math));
  });
}

tilefit_status tilefit_gemm(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_transpose transa,
                            tilefit_transpose transb, int64_t m, int64_t n, int64_t k, const void* alpha,
                            tilefit_matrix a, tilefit_matrix b, const void* beta, tilefit_matrix c, int64_t batch,
                            const tilefit_events* events) {
  return guarded([&] {
    present(handle, "gemm: handle")
        ->run(with_scalars(tilefit::gemm_call({type, layout, transa, transb, m, n, k, a, b, c, batch}), alpha, beta),
              events);
  });
}

tilefit_status tilefit_potrf(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                             int64_t n, tilefit_matrix a, tilefit_matrix info, int64_t batch,
                             const tilefit_events* events) {
  return guarded([&] {
    present(handle, "potrf: handle")->run(tilefit::potrf_call({type, layout, uplo, batch}, n, a, info), events);
  });
}

tilefit_status tilefit_syrk(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                            tilefit_transpose trans, int64_t n, int64_t k, const void* alpha, tilefit_matrix a,
                            const void* beta, tilefit_matrix c, int64_t batch, const tilefit_events* events) {
  return guarded([&] {
    present(handle, "syrk: handle")
        ->run(with_scalars(tilefit::rank_update_call(tilefit::Op::syrk, {type, layout, uplo, batch}, trans, n, k, a, c),
                           alpha, beta),
              events);
  });
}

tilefit_status tilefit_herk(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                            tilefit_transpose trans, int64_t n, int64_t k, const void* alpha, tilefit_matrix a,
                            const void* beta, tilefit_matrix c, int64_t batch, const tilefit_events* events) {
  return guarded([&] {
    present(handle, "herk: handle")
        ->run(with_scalars(tilefit::rank_update_call(tilefit::Op::herk, {type, layout, uplo, batch}, trans, n, k, a, c),
                           alpha, beta),
              events);
  });
}

tilefit_status tilefit_trsm(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_side side,
                            tilefit_uplo uplo, tilefit_transpose trans, tilefit_diagonal diagonal, int64_t m, int64_t n,
                            const void* alpha, tilefit_matrix a, tilefit_matrix b, int64_t batch,
                            const tilefit_events* events) {
  return guarded([&] {
    present(handle, "trsm: handle")
        ->run(with_alpha(tilefit::trsm_call({type, layout, uplo, batch}, side, trans, diagonal, m, n, a, b), alpha),
              events);
  });
}

tilefit_status tilefit_potrs(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                             int64_t n, int64_t nrhs, tilefit_matrix a, tilefit_matrix b, int64_t batch,
                             const tilefit_events* events) {
  return guarded([&] {
    present(handle, "potrs: handle")->run(tilefit::potrs_call({type, layout, uplo, batch}, n, nrhs, a, b), events);
  });
}

tilefit_status tilefit_posv(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                            int64_t n, int64_t nrhs, tilefit_matrix a, tilefit_matrix b, tilefit_matrix info,
                            int64_t batch, const tilefit_events* events) {
  return guarded([&] {
    present(handle, "posv: handle")->run(tilefit::posv_call({type, layout, uplo, batch}, n, nrhs, a, b, info), events);
  });
}

tilefit_status tilefit_logdet(tilefit_handle handle, tilefit_type type, int64_t n, tilefit_matrix a,
                              tilefit_matrix result, int64_t batch, const tilefit_events* events) {
  return guarded(
      [&] { present(handle, "logdet: handle")->run(tilefit::logdet_call(type, n, a, result, batch), events); });
}

tilefit_status tilefit_prepare_gemm(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                    tilefit_transpose transa, tilefit_transpose transb, int64_t m, int64_t n, int64_t k,
                                    tilefit_matrix a, tilefit_matrix b, tilefit_matrix c, int64_t batch) {
  return guarded([&] {
    present(handle, "gemm: handle")
        ->prepare_for_any_alpha(tilefit::gemm_call({type, layout, transa, transb, m, n, k, a, b, c, batch}));
  });
}

tilefit_status tilefit_prepare_potrf(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                                     int64_t n, tilefit_matrix a, int64_t batch) {
  return guarded([&] {
    present(handle, "potrf: handle")->prepare(tilefit::potrf_call({type, layout, uplo, batch}, n, a, {}));
  });
}

tilefit_status tilefit_prepare_syrk(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                                    tilefit_transpose trans, int64_t n, int64_t k, tilefit_matrix a, tilefit_matrix c,
                                    int64_t batch) {
  return guarded([&] {
    present(handle, "syrk: handle")
        ->prepare_for_any_alpha(
            tilefit::rank_update_call(tilefit::Op::syrk, {type, layout, uplo, batch}, trans, n, k, a, c));
  });
}

tilefit_status tilefit_prepare_herk(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                                    tilefit_transpose trans, int64_t n, int64_t k, tilefit_matrix a, tilefit_matrix c,
                                    int64_t batch) {
  return guarded([&] {
    present(handle, "herk: handle")
        ->prepare_for_any_alpha(
            tilefit::rank_update_call(tilefit::Op::herk, {type, layout, uplo, batch}, trans, n, k, a, c));
  });
}

tilefit_status tilefit_prepare_trsm(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_side side,
                                    tilefit_uplo uplo, tilefit_transpose trans, tilefit_diagonal diagonal, int64_t m,
                                    int64_t n, tilefit_matrix a, tilefit_matrix b, int64_t batch) {
  return guarded([&] {
    present(handle, "trsm: handle")
        ->prepare_for_any_alpha(tilefit::trsm_call({type, layout, uplo, batch}, side, trans, diagonal, m, n, a, b));
  });
}

tilefit_status tilefit_prepare_potrs(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                                     int64_t n, int64_t nrhs, tilefit_matrix a, tilefit_matrix b, int64_t batch) {
  return guarded([&] {
    present(handle, "potrs: handle")->prepare(tilefit::potrs_call({type, layout, uplo, batch}, n, nrhs, a, b));
  });
}

tilefit_status tilefit_prepare_posv(tilefit_handle handle, tilefit_type type, tilefit_layout layout, tilefit_uplo uplo,
                                    int64_t n, int64_t nrhs, tilefit_matrix a, tilefit_matrix b, int64_t batch) {
  return guarded([&] {
    present(handle, "posv: handle")->prepare(tilefit::posv_call({type, layout, uplo, batch}, n, nrhs, a, b, {}));
  });
}

tilefit_status tilefit_prepare_logdet(tilefit_handle handle, tilefit_type type, int64_t n, tilefit_matrix a,
                                      tilefit_matrix result, int64_t batch) {
  return guarded([&] { present(handle, "logdet: handle")->prepare(tilefit::logdet_call(type, n, a, result, batch)); });
}

tilefit_status tilefit_query(tilefit_handle handle, tilefit_query_key key, const char** text) {
  return guarded([&] { *present(text, "query: text") = present(handle, "query: handle")->query(key); });
}

tilefit_status tilefit_query_workspace(tilefit_handle handle, int64_t* bytes) {
  return guarded([&] { *present(bytes, "query: bytes") = present(handle, "query: handle")->workspace_needed(); });
}

tilefit_status tilefit_query_memory(tilefit_handle handle, int64_t* bytes) {
  return guarded([&] { *present(bytes, "query: bytes") = present(handle, "query: handle")->memory_held(); });
}

tilefit_status tilefit_allocate_pinned(tilefit_handle handle, int64_t bytes, void** memory) {
  return guarded([&] {
    *present(memory, "allocate_pinned: memory") = nullptr;
    require(bytes >= 0, "allocate_pinned: bytes is {}, and must not be negative", bytes);
    *memory = present(handle, "allocate_pinned: handle")->allocate_pinned(bytes);
  });
}

tilefit_status tilefit_free_pinned(tilefit_handle handle, void* memory) {
  return guarded([&] {
    if (memory != nullptr) present(handle, "free_pinned: handle")->free_pinned(memory);
  });
}
