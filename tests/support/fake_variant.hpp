// A GEMM whose one parameter says how it misbehaves.
#pragma once

#include "kernels/core/variant_of.hpp"

namespace tilefit::test {

constexpr std::string_view fake_worker_flag = "--fake-worker";

// Each is a letter, so that a set of them can be given to a worker. All that are wrong are also the fastest.
enum Behaviour : char {
  instant = 'i',
  fast = 'f',
  medium = 'm',
  slow = 's',
  throttles = 'w',        // Fast, and between fast and medium once it has had the device for a while.
  throttles_badly = 'x',  // 1% ahead of the fast one, and then slow.
  crashes = 'c',
  hangs_in_compiler = 'h',
  hangs_in_kernel = 'k',
  fails_to_launch = 'l',
  fails_to_build = 'b',
  writes_nan = 'n',
  skips_a_tile = 't',
  writes_nothing = 'z',
  wrong_when_ragged = 'r',
  wrong_when_large = 'g',
  loses_precision = 'p',
};

// Once a fake plan has been built, it advances only by what each of their calls claims to take. So the order of speeds
// does not depend on the machine.
double fake_clock();

struct Fake {
  int behaviour = medium;
  int way = 0;  // Of a library.
};

class FakeGemm final : public VariantOf<Fake> {
 public:
  // The first behaviour is the default.
  explicit FakeGemm(const std::string& behaviours, int revision = 1);

  bool suits(Setting /*setting*/) const override { return true; }

 private:
  Verdict rules(const Fake& /*fake*/, Setting /*setting*/) const override { return accept(); }
  double estimate(const Fake& /*fake*/, Setting /*setting*/) const override { return 1; }
  std::vector<Fake> suggest(Setting /*setting*/) const override { return {{first_}}; }
  void define_derived(Source& source, const Fake& fake, Setting setting) const override;
  std::unique_ptr<Plan> plan(const Parts& parts) const override;

  int first_;
};

// Runs a fake behaviour as a vendor's library would.
class FakeLibrary final : public VariantOf<Fake> {
 public:
  // It has one way for each behaviour, and only its first on fewer than 320 rows. Without any, it is not installed.
  // Its parameter has `most_ways` values; with 0, it has no parameter.
  explicit FakeLibrary(std::string behaviours, int most_ways = 0);
  bool is_library() const override { return true; }
  bool suits(Setting /*setting*/) const override { return false; }

 private:
  Verdict rules(const Fake& /*fake*/, Setting /*setting*/) const override { return accept(); }
  double estimate(const Fake& /*fake*/, Setting /*setting*/) const override { return 1; }
  std::vector<Fake> suggest(Setting /*setting*/) const override { return {}; }
  std::unique_ptr<Plan> plan(const Parts& parts) const override;

  std::string behaviours_;
};

}  // namespace tilefit::test
