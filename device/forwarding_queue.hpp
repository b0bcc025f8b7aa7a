// A queue that passes a plan's work on to another. It is a base for those that watch or change a part of that.
#pragma once

#include "device/device.hpp"

namespace tilefit {

class ForwardingQueue : public Queue {
 public:
  explicit ForwardingQueue(Queue& inner) : inner_(inner) {}

  void launch(const Kernel& kernel, Size groups, int group_size, std::span<const Argument> arguments) override {
    inner_.launch(kernel, groups, group_size, arguments);
  }
  void copy(Memory to, Memory from, Size bytes) override { inner_.copy(to, from, bytes); }
  void fill(Memory to, std::uint8_t value, Size bytes) override { inner_.fill(to, value, bytes); }
  void write(Memory to, Size offset, const void* from, Size bytes) override { inner_.write(to, offset, from, bytes); }
  void read(void* to, Memory from, Size offset, Size bytes) override { inner_.read(to, from, offset, bytes); }
  void finish() override { inner_.finish(); }
  void call_natively(const std::function<void()>& call) override { inner_.call_natively(call); }
  void* native() const override { return inner_.native(); }

 private:
  Queue& inner_;
};

}  // namespace tilefit
