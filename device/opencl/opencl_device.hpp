// One OpenCL device within a context, ours or the application's.
#pragma once

#include "device/opencl/api.hpp"
#include "device/portable.hpp"

namespace tilefit::opencl {

// What can be known about an application's buffer.
struct BufferFacts {
  Size bytes = 0;
  Size misalignment = 0;  // The low bits of its first address, where it wraps the application's own memory.
  bool readable = true;
  bool writable = true;
  Place place;  // Of its first byte.
};

class OpenclDevice final : public ProgrammableDevice {
 public:
  OpenclDevice(Owned<cl_context> context, cl_device_id device, DeviceInfo info);

  // The device and context that an application's queue belongs to.
  static std::unique_ptr<OpenclDevice> behind(cl_command_queue queue, Treatment treatment);
  bool is_behind(cl_command_queue queue) const;

  const DeviceInfo& info() const override { return info_; }
  Buffer allocate(Size bytes) override;
  std::unique_ptr<Queue> make_queue() override;

  std::string_view prelude() const override { return prelude_; }
  std::string build_options(int register_cap) const override;
  std::unique_ptr<Program> compile(const std::string& source, const std::string& options) override;
  std::unique_ptr<Program> load(const std::string& binary, const std::string& options) override;

  std::shared_ptr<std::byte> allocate_pinned(Size bytes) override;
  bool shares_host_memory() override;
  Buffer share(std::byte* first, Size bytes, bool is_written) override;

  // Throws Fault::invalid_argument, with `name`, unless the memory is a buffer of this context.
  BufferFacts inspect(Memory memory, std::string_view name) const;

  // Shares the ownership of an application's buffer.
  static Buffer retain(Memory memory);

 private:
  Buffer make_buffer(cl_mem_flags flags, Size bytes, void* host_memory);

  Owned<cl_context> context_;
  cl_device_id device_;
  DeviceInfo info_;
  std::string options_;
  std::string prelude_;
};

}  // namespace tilefit::opencl
