#include "tuner/verify/matrix_functions.hpp"

#include "base/text.hpp"
#include "kernels/core/operation.hpp"
#include "tuner/run/timing_lock.hpp"

namespace tilefit {

DeviceInfo with_working_matrix_functions(DeviceInfo device, const TuneSettings& settings, const Budget& budget) {
  std::vector<Type> types;
  for (const MatrixInstruction& instruction : device.matrix_instructions) {
    if (!instruction.function.empty() && std::ranges::count(types, parse_name<Type>(instruction.inputs)) == 0)
      types.push_back(parse_name<Type>(instruction.inputs));
  }
  if (types.empty()) return device;

  const double end = now() + budget.left() / 3;
  const TemporaryFolder exchange;
  Worker worker(settings.worker, device, exchange.path(), [&] { return budget.left() <= 0; });
  try {
    for (size_t i = 0; i < types.size() && now() < end; ++i) {
      const Problem problem{.type = types[i], .m = 1024, .n = 1024, .k = 1024};
      const std::vector<Choice> defaults = default_choices(*settings.registry, {problem, device});
      const TimingLock lock = TimingLock::for_measuring(device.unit, budget);
      const Failure failure = defaults.empty() ? std::nullopt : worker.check_ragged(problem, defaults.front());
      if (!failure || failure->kind == Outcome::Kind::rejected) continue;
      const std::string_view inputs = name_of(types[i]);
      settings.warn(fmt::format("{} is tuned without its matrix units in {}, as {} ended as {}", device.id, inputs,
                                defaults.front().variant->name(), printable(describe(*failure))));
      std::erase_if(device.matrix_instructions, [&](const MatrixInstruction& one) { return one.inputs == inputs; });
    }
  } catch (const Abandoned&) {
    // Each candidate is verified in any case.
  }
  return device;
}

}  // namespace tilefit
