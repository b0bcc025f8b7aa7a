// A queue that does nothing. It is a base for those that only note or time what they are given.
#pragma once

#include "device/device.hpp"

namespace tilefit::test {

class IdleQueue : public Queue {
 public:
  void launch(const Kernel& /*kernel*/, Size /*groups*/, int /*size*/,
              std::span<const Argument> /*arguments*/) override {}
  void copy(Memory /*to*/, Memory /*from*/, Size /*bytes*/) override {}
  void fill(Memory /*to*/, std::uint8_t /*value*/, Size /*bytes*/) override {}
  void write(Memory /*to*/, Size /*offset*/, const void* /*from*/, Size /*bytes*/) override {}
  void read(void* /*to*/, Memory /*from*/, Size /*offset*/, Size /*bytes*/) override {}
  void finish() override {}
  void* native() const override { return nullptr; }
};

}  // namespace tilefit::test
