#include "dispatch/dispatcher.hpp"

#include "device/error.hpp"
#include "device/text.hpp"
#include "dispatch/verdict_file.hpp"

namespace tilefit {
namespace {

// Past this many problems the plans are dropped. Their programs stay, so making them again is quick.
constexpr size_t most_plans = 16384;

std::string log_line(const Problem& p, const Selection& selection) {
  return fmt::format("tilefit: {} kernel={} origin={} match={}", log_words(p), selection.text.kernel,
                     name_of(selection.candidate.origin), name_of(selection.candidate.match));
}

}  // namespace

bool wants_log(const std::string& value) { return !value.empty() && value != "0"; }

std::string log_words(const Problem& p) {
  return fmt::format("op={} type={} m={} n={} k={} batch={} {} math={}", name_of(p.op), name_of(p.type), p.m, p.n, p.k,
                     p.batch, attributes_of(p), name_of(p.math));
}

Dispatcher::Dispatcher(ProgrammableDevice& device, Settings settings)
    : settings_(std::move(settings)), compiler_(device, BinaryCache(settings_.cache)) {}

const Selection& Dispatcher::select(const Problem& problem, Kernels kernels) {
  auto& selections = selections_[static_cast<size_t>(kernels)];
  if (const auto found = selections.find(problem); found != selections.end()) return found->second;
  require_support(problem, compiler_.device().info());
  Selection selection = choose(problem, kernels);
  if (settings_.log) settings_.log(log_line(problem, selection));
  if (selections.size() >= most_plans) selections.clear();
  return selections.emplace(problem, std::move(selection)).first->second;
}

Selection Dispatcher::choose(const Problem& problem, Kernels kernels) {
  const Setting setting{problem, compiler_.device().info()};
  Ladder ladder = climb_ladder(settings_.catalog, *settings_.registry, setting);
  Selection selection;
  Fault last_fault = Fault::unsupported;
  const auto takes = [&](const Candidate& candidate) {
    try {
      selection = {build_checked(candidate, problem), candidate, text_of(candidate.choice), candidate.description};
    } catch (const Error& error) {
      if (error.fault() == Fault::out_of_memory) throw;
      compiler_.skip_saving();
      last_fault = error.fault();
      ladder.skipped.push_back(candidate.description + ": " + error.what());
      return false;
    }
    if (candidate.is_hint) selection.reason += ", which passed a check here; tuning again may find a better one";
    for (const std::string& skipped : ladder.skipped) selection.reason += "; skipped " + skipped;
    return true;
  };

  if (kernels == Kernels::any && ladder.library && takes(*ladder.library)) return selection;
  for (const Candidate& candidate : ladder.candidates) {
    if (takes(candidate)) return selection;
  }
  // A child is chosen on a typical problem, and may need more workspace on another of its parent's.
  const std::array<Resolver, 2> resolvers{
      [this](const Problem& child) { return choose(child, Kernels::own).candidate.choice; },
      [this](const Problem& child) { return choose_without_workspace(child); }};
  for (const Resolver& resolve : resolvers) {
    for (Choice& choice : default_choices(*settings_.registry, setting, resolve)) {
      if (&resolve != resolvers.data() && choice.children.empty()) continue;
      std::string description = fmt::format("a default of {}, as no stored winner serves", choice.variant->name());
      if (takes({.choice = std::move(choice), .description = std::move(description)})) return selection;
    }
  }
  fail(last_fault, "no kernel runs {} on {}{}", describe(problem), setting.device.name,
       ladder.skipped.empty() ? "" : "; the last was " + ladder.skipped.back());
}

Choice Dispatcher::choose_without_workspace(const Problem& problem) {
  const Resolver resolve = [this](const Problem& child) { return choose_without_workspace(child); };
  for (Choice& choice : default_choices(*settings_.registry, {problem, compiler_.device().info()}, resolve)) {
    try {
      build_plan(choice, problem, {compiler_, 0});
      return std::move(choice);
    } catch (const Error& error) {
      if (error.fault() != Fault::unsupported) throw;
    }
  }
  fail(Fault::unsupported, "no kernel runs {} without a workspace", describe(problem));
}

// The check also launches the new programs, which they need before they are saved.
bool Dispatcher::passes_check(const Choice& choice, const Problem& problem) {
  if (!check_queue_) check_queue_ = compiler_.device().make_queue();
  if (check_on_ragged_sizes(choice, problem, context(), *check_queue_)) return false;
  compiler_.save();
  return true;
}

// The tuner vouches only for a winner's own problem: other transposes or alignments compile to another program.
std::unique_ptr<Plan> Dispatcher::build_checked(const Candidate& candidate, const Problem& problem) {
  const DeviceInfo& device = compiler_.device().info();
  const std::string key =
      hash_of(identity_text(device.hardware, device.software) + text_of(candidate.choice).joined() +
              source_hash_of(candidate.choice) + describe(operation_of(problem.op).ragged(problem)));
  if (!passed_.contains(key)) {
    const bool vouched_for = !candidate.is_hint && candidate.match != Match::nearest;
    // A library may have been replaced since it was tuned, so no verdict on it outlives the handle.
    passed_.emplace(key, candidate.choice.variant->is_library() ? passes_check(candidate.choice, problem)
                                                                : vouched_for || passes_once(key, candidate, problem));
  }
  std::unique_ptr<Plan> plan;
  if (passed_[key]) plan = build_plan(candidate.choice, problem, context());
  if (plan && compiler_.has_unsaved()) passed_[key] = passes_check(candidate.choice, problem);
  if (!passed_[key]) fail(Fault::device, "it gave a wrong answer in a check");
  return plan;
}

bool Dispatcher::passes_once(const std::string& key, const Candidate& candidate, const Problem& problem) {
  using State = VerdictFile::State;
  VerdictFile verdict(compiler_.cache(), key);
  if (verdict.state() == State::started) fail(Fault::device, "a process ended while checking it");
  if (verdict.state() == State::unknown) {
    if (candidate.is_hint) verdict.mark(State::started);
    try {
      verdict.mark(passes_check(candidate.choice, problem) ? State::passed : State::failed);
    } catch (...) {
      verdict.mark(State::unknown);  // A full disk or a small workspace says nothing about the kernel.
      throw;
    }
  }
  return verdict.state() == State::passed;
}

}  // namespace tilefit
