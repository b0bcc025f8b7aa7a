// Both checks see a fault in any output of any operation.
#include <doctest/doctest.h>

#include "kernels/check/host_matrix.hpp"
#include "kernels/check/known_answers.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/small_problems.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit::test {
namespace {

enum class Spoil { nothing, skips_the_work, first_element, last_element, beyond_the_end };

// Flips a high bit of one element, after the real plan.
std::unique_ptr<Plan> spoiled(const Plan& plan, const Problem& p, size_t slot, Spoil spoil) {
  const auto enqueue = [&plan, p, slot, spoil](Queue& queue, const Operands& x) {
    if (spoil != Spoil::skips_the_work) plan.enqueue(queue, x);
    if (spoil < Spoil::first_element) return;
    const Size extent = layouts_for(p)[slot].extent();
    const Size index = spoil == Spoil::first_element ? 0 : spoil == Spoil::last_element ? extent - 1 : extent;
    const Size byte = (x[slot].offset + index) * element_bytes(p, slot) + 3;
    std::uint8_t value = 0;
    queue.read(&value, x[slot].memory, byte, 1);
    value ^= 0x40U;
    queue.write(x[slot].memory, byte, &value, 1);
  };
  return plan_of(enqueue, plan.workspace_bytes());
}

TEST_CASE("the matrices of a case differ also on their diagonals") {
  for (const Op op : operations()) {
    const Problem p = plain_problem_of(op);
    const Case known = op->cases(p, Check::timing).front();
    const size_t first = known.operands[slot::a].before ? slot::a : slot::c;
    HostMatrix input(p.type, layouts_for(p)[first]);
    input.fill(known.operands[first].before);
    CHECK_MESSAGE(std::abs(input.get(0, 0, 0)) != std::abs(input.get(0, 0, 1)), describe(p));
  }
}

TEST_CASE("the small and the full-size check find a planted fault in each operand of each operation") {
  const Rig rig;
  Compiler compiler(rig.device(), BinaryCache());
  for (const Op op : operations()) {
    const Problem p = plain_problem_of(op);
    const std::unique_ptr<Plan> right =
        build_plan(first_defaults(built_in_variants(), rig.device().info())(p), p, {compiler});
    Fixture fixture(p, Check::full_size, compiler, rig.queue());
    for (size_t i = 0; i < slot_count; ++i) {
      if (layouts_for(p)[i].extent() == 0) continue;
      for (const Spoil spoil :
           {Spoil::nothing, Spoil::skips_the_work, Spoil::first_element, Spoil::last_element, Spoil::beyond_the_end}) {
        INFO(describe(p), ", ", std::string(op->operands[i].name), ", fault ", static_cast<int>(spoil));
        const std::unique_ptr<Plan> plan = spoiled(*right, p, i, spoil);
        CHECK(check_known_answers(*plan, p, rig.device(), rig.queue()).has_value() == (spoil != Spoil::nothing));
        if (!fixture.is_output(i) || spoil == Spoil::beyond_the_end) continue;
        CHECK(fixture.verify([&](const Operands& x) { run_once(*plan, x, rig.device(), rig.queue()); }).has_value() ==
              (spoil != Spoil::nothing));
      }
    }
  }
}

}  // namespace
}  // namespace tilefit::test
