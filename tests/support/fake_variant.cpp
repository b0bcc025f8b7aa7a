#include "tests/support/fake_variant.hpp"

#include <numeric>
#include <thread>

#include "embedded/tests/support/fake_gemm.cl.hpp"
#include "tuner/run/budget.hpp"

namespace tilefit::test {
namespace {

std::optional<double>& claimed_seconds() {
  static std::optional<double> seconds;
  return seconds;
}

class FakePlan final : public Plan {
 public:
  FakePlan(const Problem& problem, int behaviour, Launcher launcher, const Kernel& kernel)
      : problem_(problem), behaviour_(behaviour), launcher_(std::move(launcher)), kernel_(kernel) {
    claimed_seconds() = claimed_seconds().value_or(0);
  }

  void enqueue(Queue& queue, const Operands& x) const override {
    const Problem& p = problem_;
    if (behaviour_ == fails_to_launch) queue.launch(kernel_, 1, 3, {});
    claimed_seconds().value() += 1e-3 * milliseconds() * static_cast<double>(std::min<Size>(p.n, 64)) / 64;
    last_call_ended_ = claimed_seconds().value();
    launcher_(queue, p.n, p.m, p.n, p.k, scalar_argument(p.type, x.alpha), x.a, x.b, scalar_argument(p.type, x.beta),
              x.c, behaviour_);
  }

 private:
  double milliseconds() const {
    const bool follows_itself = claimed_seconds() == last_call_ended_;
    const bool is_throttled = (calls_in_a_row_ = follows_itself ? calls_in_a_row_ + 1 : 1) > 12;
    // The tuner's small launch is repeated by the real clock, to warm the device up.
    if (problem_.m < 320 && (behaviour_ == throttles || behaviour_ == throttles_badly)) return 1;
    switch (behaviour_) {
      case fast: return 10;
      case medium: return 30;
      case slow: return 60;
      case throttles: return is_throttled ? 20 : 10;
      case throttles_badly: return is_throttled ? 60 : 9.9;
      default: return 1;
    }
  }

  mutable double last_call_ended_ = 0;
  mutable int calls_in_a_row_ = 0;
  Problem problem_;
  int behaviour_;
  Launcher launcher_;
  const Kernel& kernel_;
};

std::vector<int> sorted(const std::string& letters) {
  std::vector<int> values(letters.begin(), letters.end());
  std::ranges::sort(values);
  return values;
}

std::vector<Parameter<Fake>> parameter_for_ways(int count) {
  if (count == 0) return {};
  std::vector<int> ways(count);
  std::iota(ways.begin(), ways.end(), 0);
  return {launch_axis("way", &Fake::way, ways)};
}

}  // namespace

double fake_clock() { return claimed_seconds().value_or(now()); }

FakeGemm::FakeGemm(const std::string& behaviours, int revision)
    : VariantOf({.name = "fake",
                 .scope = {ops::gemm, real_types | narrow_types},
                 .revision = revision,
                 .files = {embedded::tests_support_fake_gemm},
                 .parameters = {launch_axis("behaviour", &Fake::behaviour, sorted(behaviours))}}),
      first_(behaviours.at(0)) {}

void FakeGemm::define_derived(Source& source, const Fake& fake, Setting /*setting*/) const {
  if (fake.behaviour == fails_to_build) source.define("broken", 1);
}

std::unique_ptr<Plan> FakeGemm::plan(const Parts& parts) const {
  while (parts.params.behaviour == hangs_in_compiler) std::this_thread::sleep_for(std::chrono::seconds(1));
  return std::make_unique<FakePlan>(parts.setting.problem, parts.params.behaviour, parts.launcher("fake_gemm", 1),
                                    parts.program->kernel("fake_gemm", {}));
}

FakeLibrary::FakeLibrary(std::string behaviours, int most_ways)
    : VariantOf({.name = "fake_library",
                 .scope = {ops::gemm, real_types | narrow_types},
                 .revision = 1,
                 .files = {embedded::tests_support_fake_gemm},
                 .parameters = parameter_for_ways(most_ways)}),
      behaviours_(std::move(behaviours)) {}

std::unique_ptr<Plan> FakeLibrary::plan(const Parts& parts) const {
  if (behaviours_.empty()) fail(Fault::unsupported, "it is not installed");
  const size_t way = parts.params.way;
  if (way >= (parts.setting.problem.m < 320 ? 1 : behaviours_.size())) fail(Fault::unsupported, "it has no such way");
  return std::make_unique<FakePlan>(parts.setting.problem, behaviours_[way], parts.launcher("fake_gemm", 1),
                                    parts.program->kernel("fake_gemm", {}));
}

}  // namespace tilefit::test
