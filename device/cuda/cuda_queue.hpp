// A CUDA stream, ours or the application's.
#pragma once

#include "device/cuda/context.hpp"

namespace tilefit::cuda {

class CudaQueue final : public Queue {
 public:
  // Makes a stream of its own.
  explicit CudaQueue(Context context);
  CudaQueue(Context context, CUstream borrowed) : context_(std::move(context)), stream_(borrowed) {}

  void launch(const Kernel& kernel, Size groups, int group_size, std::span<const Argument> arguments) override;
  void copy(Memory to, Memory from, Size bytes) override;
  void fill(Memory to, std::uint8_t value, Size bytes) override;
  void write(Memory to, Size offset, const void* from, Size bytes) override;
  void read(void* to, Memory from, Size offset, Size bytes) override;
  void finish() override;
  void write_columns(Memory to, const std::byte* from, Columns columns) override;
  void read_columns(std::byte* to, Memory from, Columns columns) override;
  std::optional<double> time_on_device(const std::function<void()>& work) override;
  void call_natively(const std::function<void()>& call) override;
  void* native() const override { return stream_; }

  // Whether work goes into a graph instead of being run.
  bool is_capturing() const;
  const Context& context() const { return context_; }

 private:
  void move_columns(CUDA_MEMCPY2D ends, Columns columns);

  Context context_;
  CUstream stream_ = nullptr;
  std::shared_ptr<CUstream_st> owned_;
  std::array<std::shared_ptr<CUevent_st>, 2> events_;
};

}  // namespace tilefit::cuda
