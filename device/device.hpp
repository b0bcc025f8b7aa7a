// What every back end provides: a device, its memory, its programs and its queues.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/error.hpp"
#include "device/identity.hpp"

namespace tilefit {

using Size = std::int64_t;

constexpr Size ceil_div(Size a, Size b) { return (a + b - 1) / b; }
constexpr Size round_up(Size a, Size b) { return ceil_div(a, b) * b; }

// No system has smaller pages.
constexpr Size page_bytes = 4096;

enum class DeviceKind { gpu, cpu, accelerator };

// An instruction of the tensor cores, matrix cores or XMX units. It adds up in 32 bits, or in f64.
struct MatrixInstruction {
  enum class Family { mma, wgmma, mfma, wmma, dpas };

  Family family;
  std::string_view inputs;  // The name of a type, or "tf32".
  int m;
  int n;
  int k;
  bool is_far_ahead;  // Of the device's ordinary arithmetic in that type.

  // The rest is for those that a sub-group calls from OpenCL C. A lane holds sums of one column.
  std::string_view function;
  std::string_view element;  // The type of its operands' elements there. One holds several of i8.
  int row_run = 0;           // Neighbouring rows that one lane holds. The lanes of a column take such runs in turn.
  int copies = 1;            // Lanes that hold each element of an operand.
};

struct DeviceInfo {
  std::string id;    // "opencl:0". Valid on this machine today, and never stored.
  std::string name;  // As the driver gives it.
  std::string platform;
  DeviceKind kind = DeviceKind::gpu;
  Hardware hardware;
  Software software;
  std::string unit;  // The physical device, for the timing lock: a PCI address, or "cpu".

  int max_group_size = 1;  // Of a one-dimensional work-group.
  int vector_bytes = 4;    // Of the device's native vectors.
  Size local_bytes = 0;
  Size pool_bytes = 0;  // The local memory that a kernel can have as one LOCAL_POOL.
  Size memory_bytes = 0;
  Size max_allocation = 0;
  bool has_f64 = false;
  bool caps_registers = false;     // Whether its compiler can be told how many registers a work-item may have.
  int cuda_capability = 0;         // What the CUDA back end compiles for, as 90 for 9.0.
  int ptx_level = 0;               // The compute capability, where kernels may hold inline PTX. Only those read it.
  bool overlaps_launches = false;  // Whether a kernel that asks for it starts while the one before it ends.
  bool has_warp_groups = false;    // Whether kernels may use tensor maps, clusters and wgmma.
  bool links_at_launch = false;    // Whether its driver starts the system's linker for a kernel's first launch.
  bool needs_turns = false;        // Whether its driver may abort when two queues or threads use one kernel at once.
  bool cuts_loops_short = false;   // Whether a work-item silently leaves its loops after some number of rounds.
  Size max_launch_items = Size{1} << 30;  // Some devices count work-items in 32 bits.

  bool is_portable = false;  // Whether it is treated as one of an unknown vendor.

  // What a GPU's OpenCL compiler offers beyond release 1.2.
  std::string language_option;        // Selects a later OpenCL C, which the next two need.
  bool has_device_atomics = false;    // With acquire and release, and as wide as its widest scalar.
  int sub_group_size = 0;             // That kernels can count on; 0 if there is none.
  bool has_matrix_functions = false;  // Its vendor's, for whichever matrix instructions the architecture has.

  // These follow from its architecture. For an unknown one they stay as they are.
  std::vector<int> sub_group_sizes;
  std::vector<MatrixInstruction> matrix_instructions;
  int unit_registers = 65536;         // Words of 32 bits, in each compute unit.
  int item_registers = 128;           // Those that a work-item can count on.
  int most_item_registers = 128;      // That it can have where few run at once.
  std::string more_registers_option;  // Doubles those, and halves the work-items that run at once.
  Size unit_local_bytes = 0;          // In each compute unit.
  bool has_async_copy = false;        // From global to local memory, past the registers.
  bool has_device_ordering = false;   // Whether work-groups of one launch can wait for each other's results.
  bool needs_more_registers = false;  // Whether a kernel that just fits 128 on sm_80 and sm_90 spills here.
};

// A cl_mem or a device pointer.
using Memory = void*;

// Where a byte lies: within an OpenCL buffer that is no part of another, or else at an address.
struct Place {
  Memory buffer = nullptr;
  Size byte = 0;
};

// Owns device memory. Work that is already queued keeps the memory alive.
using Buffer = std::shared_ptr<void>;

// What TMA needs to know of a batch of column-major matrices, and of the boxes that it moves.
struct TensorLayout {
  enum class Values { bits8, bits16, bits32, rounded_to_tf32 };

  Values values;
  Memory memory;
  Size offset;                // This and the steps count bytes, and are multiples of 16.
  std::array<Size, 3> sizes;  // Rows, columns and matrices.
  std::array<Size, 2> steps;  // From column to column, and from matrix to matrix.
  int box_rows;               // Of at most 128 bytes. In local memory, each column takes that many, swizzled.
  int box_columns;
};

struct alignas(64) TensorMap {
  std::array<std::byte, 128> bytes;
};

// One argument of a launch, by value. Only a tensor map is borrowed, and must outlive the launch call.
class Argument {
 public:
  Argument() = default;
  template <class T>
  requires std::is_trivially_copyable_v<T> Argument(const T& value) : size_(sizeof(T)) {
    static_assert(sizeof(T) <= sizeof(bytes_));
    std::memcpy(bytes_.data(), &value, sizeof(T));
  }
  Argument(const TensorMap& map) : borrowed_(&map), size_(sizeof(map)) {}

  const void* data() const { return borrowed_ != nullptr ? borrowed_ : bytes_.data(); }
  size_t size() const { return size_; }

 private:
  alignas(8) std::array<std::byte, 16> bytes_;
  const void* borrowed_ = nullptr;
  size_t size_ = 0;
};

// What a kernel's source promises or needs of its launches.
struct KernelTraits {
  Size pool_bytes = 0;  // Of its LOCAL_POOL.
  // It calls await_earlier_work() before it touches global memory, so it may start while that work ends.
  bool starts_early = false;
  int cluster = 1;  // Neighbouring work-groups that run together, and reach each other's local memory.
};

// A function of a program, which owns it. Launches of one kernel must not overlap on the host.
struct Kernel {
  void* handle = nullptr;
  int max_group_size = 0;
  Size local_bytes = 0;
  KernelTraits traits;
};

class Program {
 public:
  virtual ~Program() = default;
  virtual const Kernel& kernel(const std::string& name, KernelTraits traits) = 0;
  // Empty if the driver gives none. On CPU devices it is slow, and holds only kernels that have been launched.
  virtual std::string binary() const = 0;
  // Bytes of registers that the compiler had to keep in memory; 0 where it does not say.
  virtual Size spill_bytes() const = 0;
};

// A few spilled words outside the main loop cost nothing.
constexpr Size tolerated_spill_bytes = 128;

// Runs of bytes that lie `host_step` apart on the host, and side by side on the device.
struct Columns {
  Size bytes;
  Size count;
  Size host_step;
};

// Runs work in the order in which it was given. Offsets and sizes are in bytes.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual void launch(const Kernel& kernel, Size groups, int group_size, std::span<const Argument> arguments) = 0;
  virtual void copy(Memory to, Memory from, Size bytes) = 0;
  virtual void fill(Memory to, std::uint8_t value, Size bytes) = 0;

  // These three wait for the device.
  virtual void write(Memory to, Size offset, const void* from, Size bytes) = 0;
  virtual void read(void* to, Memory from, Size offset, Size bytes) = 0;
  virtual void finish() = 0;

  // These wait too, and start at the memory's first byte.
  virtual void write_columns(Memory to, const std::byte* from, Columns columns) {
    for (Size i = 0; i < columns.count; ++i) write(to, i * columns.bytes, from + i * columns.host_step, columns.bytes);
  }
  virtual void read_columns(std::byte* to, Memory from, Columns columns) {
    for (Size i = 0; i < columns.count; ++i) read(to + i * columns.host_step, from, i * columns.bytes, columns.bytes);
  }
  // Lets the host see what earlier work wrote to shared memory, once the queue has finished.
  virtual void hand_back(Memory /*shared*/, Size /*bytes*/) {}

  // Runs what `work` enqueues, and gives its duration by the device's own clock, if there is one.
  virtual std::optional<double> time_on_device(const std::function<void()>& work) {
    work();
    finish();
    return std::nullopt;
  }

  // Runs a library's call, which enqueues on the native queue, in order with the rest.
  virtual void call_natively(const std::function<void()>& call) { call(); }
  // The cl_command_queue or CUstream.
  virtual void* native() const = 0;
};

class Device {
 public:
  virtual ~Device() = default;
  virtual const DeviceInfo& info() const = 0;
  virtual Buffer allocate(Size bytes) = 0;
  virtual std::unique_ptr<Queue> make_queue() = 0;
};

// A device that can run our kernels, and not only a vendor's library.
class ProgrammableDevice : public Device {
 public:
  // Defines the words that portable kernels are written in. It goes before every source.
  virtual std::string_view prelude() const = 0;
  // A cap of 0 leaves the registers to the compiler.
  virtual std::string build_options(int register_cap) const = 0;
  // Both throw Fault::build.
  virtual std::unique_ptr<Program> compile(const std::string& source, const std::string& options) = 0;
  virtual std::unique_ptr<Program> load(const std::string& binary, const std::string& options) = 0;

  // Host memory that transfers reach at the bus's speed.
  virtual std::shared_ptr<std::byte> allocate_pinned(Size bytes) {
    return {new std::byte[bytes], [](const std::byte* first) { delete[] first; }};
  }
  // Whether the driver knows the application's memory to be such.
  virtual bool is_pinned(const std::byte* /*first*/, Size /*bytes*/) const { return false; }
  // Whether kernels can work on the host's memory where it lies.
  virtual bool shares_host_memory() { return false; }
  // Only then: a buffer that is these whole pages. It must not overlap another.
  virtual Buffer share(std::byte* /*first*/, Size /*bytes*/, bool /*is_written*/) {
    fail(Fault::unsupported, "{} has memory of its own", info().name);
  }

  // Only on a device that has warp groups.
  virtual TensorMap map_tensor(const TensorLayout& /*layout*/) const {
    fail(Fault::unsupported, "{} has no tensor maps", info().name);
  }
};

}  // namespace tilefit
