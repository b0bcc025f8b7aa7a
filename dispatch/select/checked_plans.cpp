#include "dispatch/select/checked_plans.hpp"

#include "base/text.hpp"
#include "device/driver_scope.hpp"
#include "dispatch/select/bans.hpp"
#include "kernels/libraries/library_variant.hpp"

namespace tilefit {
namespace {

// Some 25,000 of them.
constexpr Size bytes_of_passes = Size{1} << 20;

}  // namespace

CheckedPlans::CheckedPlans(ProgrammableDevice& device, const Path& cache, Compiling compiling)
    : compiler_(device, BinaryCache(cache), compiling),
      passes_(cache.empty() ? cache : cache / "verdicts", bytes_of_passes) {}

std::unique_ptr<Plan> CheckedPlans::build(const Choice& choice, const Problem& problem, Size workspace_limit,
                                          bool may_be_banned) {
  const Ban ban(may_be_banned ? compiler_.cache().folder() : Path(), choice, {problem, compiler_.device().info()});
  if (const std::string reason = ban.reason(); !reason.empty()) fail(Fault::device, "{}", reason);
  std::unique_ptr<CrashNote> note = ban.impose_on_crash();
  std::vector<PlanPart> parts;
  std::unique_ptr<Plan> plan = build_plan(choice, problem, {compiler_, workspace_limit, &parts});
  for (const PlanPart& part : distinct_parts(parts, compiler_.device().info())) {
    const Mistake mistake = mistake_in(part);
    if (!mistake) continue;
    const std::string reason = fmt::format("it gave a wrong answer in a check ({})", *mistake);
    note.reset();
    ban.impose(reason);
    fail(Fault::device, "{}", reason);
  }
  return plan;
}

Mistake CheckedPlans::mistake_in(const PlanPart& part) {
  const DeviceInfo& device = compiler_.device().info();
  const std::string name = text_of(part.choice).joined() + source_hash_of(part.choice, device.software.backend) +
                           describe(probes_for({part.problem, device}).front());
  std::string key = name;
  for (const UsedKernel& used : part.kernels) key += fmt::format(" {}", fmt::ptr(used.kernel));
  if (const auto known = verdicts_.find(key); known != verdicts_.end()) return known->second;
  const std::string pass = pass_key(part, name);
  return verdicts_[key] = !pass.empty() && passes_.load(pass) ? std::nullopt : check(part, name);
}

// The check also launches the new programs, which they need before they are saved.
Mistake CheckedPlans::check(const PlanPart& part, const std::string& name) {
  const CompilerScope scope(compiler_.device().info());
  if (!queue_) queue_ = compiler_.device().make_queue();
  const auto [mistake, programs] =
      check_part({on_other_sizes(part.choice), part.problem, part.kernels}, compiler_, *queue_);
  if (mistake) return mistake;
  for (const Program* program : programs) {
    if (!compiler_.save(*program)) note_cache_failure();
  }
  if (const std::string pass = pass_key(part, name); !pass.empty() && !passes_.store(pass, "passed"))
    note_cache_failure();
  return std::nullopt;
}

// Empty where no other process would run the same code. A library may be replaced at any time.
std::string CheckedPlans::pass_key(const PlanPart& part, std::string name) const {
  if (part.choice.variant->is_library()) return "";
  for (const UsedKernel& used : part.kernels) {
    const std::string& binary = compiler_.binary_hash_of(*used.program);
    if (binary.empty()) return "";
    name += used.name + binary;
  }
  const DeviceInfo& device = compiler_.device().info();
  return hash_of(identity_text(device.hardware, device.software) + name);
}

void CheckedPlans::note_cache_failure() {
  const std::string cause = system_error_text();
  cache_failure_ = fmt::format("cannot write the cache {}: {}", printable(compiler_.cache().folder().string()), cause);
}

}  // namespace tilefit
