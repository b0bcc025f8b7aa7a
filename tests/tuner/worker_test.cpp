// What a worker does with a candidate.
#include <doctest/doctest.h>

#include "tests/support/forwarding_device.hpp"
#include "tests/support/rig.hpp"
#include "tuner/worker/candidate_runner.hpp"

namespace tilefit::test {
namespace {

// As with CUDA, a program knows of spills only in the kernels that it was asked for.
class SpillingDevice final : public ForwardingDevice {
 public:
  SpillingDevice(ProgrammableDevice& inner, Size bytes) : ForwardingDevice(inner), bytes_(bytes) {}

  std::unique_ptr<Program> compile(const std::string& source, const std::string& options) override {
    return std::make_unique<SpillingProgram>(ForwardingDevice::compile(source, options), bytes_);
  }

 private:
  class SpillingProgram final : public Program {
   public:
    SpillingProgram(std::unique_ptr<Program> inner, Size bytes) : inner_(std::move(inner)), bytes_(bytes) {}
    const Kernel& kernel(const std::string& name, KernelTraits traits) override {
      known_bytes_ = bytes_;
      return inner_->kernel(name, traits);
    }
    std::string binary() const override { return {}; }
    Size spill_bytes() const override { return known_bytes_; }

   private:
    std::unique_ptr<Program> inner_;
    Size bytes_;
    Size known_bytes_ = 0;
  };

  Size bytes_;
};

TEST_CASE("a config that spills is not admitted to a portfolio") {
  const Rig rig("cpu");
  const Problem problem{.m = 37, .n = 35, .k = 33, .align = 4};
  const Choice choice = default_choices(built_in_variants(), {problem, rig.device().info()}).at(0);
  const auto verdict = [&](Size bytes) {
    CandidateRunner runner(std::make_unique<SpillingDevice>(rig.device(), bytes), {}, nullptr);
    const Failure failure = runner.admit(choice, {problem});
    return failure ? describe(*failure) : "admitted";
  };
  CHECK(verdict(tolerated_spill_bytes) == "admitted");
  CHECK(verdict(4000) == "rejected: it spills 4000 bytes of registers");
}

}  // namespace
}  // namespace tilefit::test
