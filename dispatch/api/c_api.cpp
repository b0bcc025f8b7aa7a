// The C functions for options, devices, handles and queries.
#include <tilefit/tilefit.h>

#include <algorithm>
#include <array>

#include "base/process/stack.hpp"
#include "device/backends.hpp"
#include "device/forks.hpp"
#include "dispatch/api/boundary.hpp"
#include "dispatch/host/host_handle.hpp"

namespace {

using tilefit::guarded;
using tilefit::present;
using tilefit::require;

tilefit_status set_path(tilefit_options options, std::optional<tilefit::Path> tilefit_options_s::*member,
                        const char* path) {
  return guarded([&] { present(options, "options")->*member = present(path, "the path"); });
}

std::vector<tilefit::DeviceInfo> usable_devices() {
  tilefit::Inventory inventory;
  tilefit::set_up([&] { inventory = tilefit::list_devices(); });
  return inventory.devices;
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

tilefit_status tilefit_options_set_compile(tilefit_options options, tilefit_compile compile) {
  return guarded([&] {
    require(compile == TILEFIT_COMPILE_AS_NEEDED || compile == TILEFIT_COMPILE_NEVER,
            "compile is {}, not a tilefit_compile", int{compile});
    present(options, "options")->compiling = static_cast<tilefit::Compiling>(compile);
  });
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

tilefit_status tilefit_options_set_cuda_pool(tilefit_options options, int use) {
  return guarded([&] { present(options, "options")->uses_cuda_pool = use != 0; });
}

tilefit_status tilefit_device_count(int* count) {
  return guarded([&] { *present(count, "count") = static_cast<int>(usable_devices().size()); });
}

tilefit_status tilefit_device_get(int index, tilefit_device_info* info) {
  return guarded([&] {
    require(present(info, "info")->size == sizeof(*info), "info: size is {}; set it to sizeof(tilefit_device_info), {}",
            info->size, sizeof(*info));
    const std::vector<tilefit::DeviceInfo> devices = usable_devices();
    require(index >= 0 && index < std::ssize(devices), "index is {}, and there are {} devices", index, devices.size());
    const tilefit::DeviceInfo& device = devices[index];
    *info = {.size = sizeof(*info),
             .memory_bytes = device.memory_bytes,
             .compute_units = device.hardware.compute_units,
             .has_f64 = device.has_f64 ? 1 : 0};
    device.id.copy(info->id, sizeof(info->id) - 1);
    device.name.copy(info->name, sizeof(info->name) - 1);
    device.software.backend.copy(info->backend, sizeof(info->backend) - 1);
    name_of(device.kind).copy(info->kind, sizeof(info->kind) - 1);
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

tilefit_status tilefit_create_cuda_device(tilefit_handle* handle, int device, tilefit_options options) {
  return create(handle, options,
                [&](const tilefit_options_s& given) { return tilefit::make_cuda_device_handle(device, given); });
}

tilefit_status tilefit_create_host(tilefit_handle* handle, const char* device, tilefit_options options) {
  return create(handle, options, [&](const tilefit_options_s& given) {
    return tilefit::make_host_handle(device != nullptr ? device : "", given);
  });
}

// In a forked child, releasing anything would wait for the driver's threads.
void tilefit_destroy(tilefit_handle handle) {
  if (handle == nullptr || tilefit::has_lost_drivers() || !handle->drop_owner()) return;
  guarded([&] { tilefit::on_deep_stack([&] { delete handle; }); });
}

tilefit_status tilefit_set_math(tilefit_handle handle, tilefit_math math) {
  return guarded([&] {
    require(math >= TILEFIT_MATH_NATIVE && math <= TILEFIT_MATH_TF32, "math is {}, not a tilefit_math", int{math});
    present(handle, "handle")->set_math(static_cast<tilefit::Math>(math));
  });
}

tilefit_status tilefit_set_record(tilefit_handle handle, const char* path) {
  return guarded([&] { present(handle, "handle")->set_record(path); });
}

tilefit_status tilefit_synchronize(tilefit_handle handle) {
  return guarded([&] { present(handle, "handle")->synchronize(); });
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
