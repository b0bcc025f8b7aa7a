// What makes a stored trial stale, and what does not.
#include "kernels/core/fingerprint.hpp"

#include <doctest/doctest.h>

#include "dispatch/select/stored.hpp"
#include "tests/support/winners.hpp"

namespace tilefit::test {
namespace {

TEST_CASE("a fingerprint ignores comments and spacing and nothing else") {
  const std::string_view source = "#define F(x) (x + 1)\nint y = - -F(2); asm(\"a  // b\");\n";
  const auto of = [](std::string_view text) { return fingerprint_of(1, opencl_dialect, {text}); };
  CHECK(of("// It's new.\n#define F( x ) \\\n  (x+1)  // One more.\n\nint /* ? */ y =\n  - - F (2);asm( \"a  // b\" "
           ");") == of(source));
  for (const std::string_view other : {"#define F (x) (x + 1)\nint y = - -F(2); asm(\"a  // b\");\n",
                                       "#define F(x) (x + 1) int y = - -F(2); asm(\"a  // b\");\n",
                                       "#define F(x) (x + 1)\ninty = - -F(2); asm(\"a  // b\");\n",
                                       "#define F(x) (x + 1)\nint y = --F(2); asm(\"a  // b\");\n",
                                       "#define F(x) (x + 1)\nint y = - -F(2); asm(\"a // b\");\n",
                                       "#define F(x) (x + 1)\nint y = - -F(2); asm(\"a  // c\");\n"}) {
    CHECK_MESSAGE(of(other) != of(source), std::string(other));
  }
}

TEST_CASE("a fingerprint covers the revision and the prelude and the options") {
  const std::string usual = fingerprint_of(1, opencl_dialect, {"x"});
  CHECK(fingerprint_of(2, opencl_dialect, {"x"}) != usual);
  for (std::string_view Dialect::*part : {&Dialect::prelude, &Dialect::usual_options, &Dialect::rounding_option,
                                          &Dialect::spill_report_option, &Dialect::register_cap_option}) {
    Dialect changed = opencl_dialect;
    changed.*part = "y";
    CHECK(fingerprint_of(1, changed, {"x"}) != usual);
  }
}

TEST_CASE("no built-in kernel is stale") {
  for (const db::WinnerRow& winner : built_in_choices()) {
    INFO(winner.choice.kernel, " through ", winner.device.backend);
    REQUIRE(source_hash_of(choice_of(built_in_variants(), winner.choice), winner.device.backend) ==
            winner.choice.source_hash);
  }
}

}  // namespace
}  // namespace tilefit::test
