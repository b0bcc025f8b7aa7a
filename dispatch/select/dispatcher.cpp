#include "dispatch/select/dispatcher.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "device/driver_scope.hpp"
#include "dispatch/select/defaults.hpp"
#include "dispatch/select/stored_selectors.hpp"

namespace tilefit {
namespace {

// Past this many problems the plans are dropped. Their programs stay, so making them again is quick.
constexpr size_t most_plans = 16384;

std::string log_line(const Problem& p, const Selection& selection) {
  return fmt::format("tilefit: {} kernel={} origin={} match={}", log_words(p), selection.text.kernel,
                     name_of(selection.candidate.origin), name_of(selection.candidate.match));
}

// The first is the one that was taken.
std::string prediction_text(std::span<const Candidate> ranking) {
  constexpr size_t most_runners_up = 3;
  if (ranking.front().match != Match::model) return "";
  std::string runners_up;
  for (const Candidate& other : ranking.subspan(1, std::min(ranking.size() - 1, most_runners_up))) {
    const ChoiceText text = text_of(other.choice);
    runners_up += fmt::format(R"({}{{"kernel":"{}","config":{},"predicted_seconds":{:.4g}}})",
                              runners_up.empty() ? "" : ",", text.kernel, text.config, other.predicted_seconds);
  }
  return fmt::format(R"({{"predicted_seconds":{:.4g},"runners_up":[{}]}})", ranking.front().predicted_seconds,
                     runners_up);
}

}  // namespace

bool wants_log(const std::string& value) { return !value.empty() && value != "0"; }

std::string log_words(const Problem& p) {
  return fmt::format("op={} type={} m={} n={} k={} batch={} {} math={}", name_of(p.op), name_of(p.type), p.m, p.n, p.k,
                     p.batch, attributes_of(p), name_of(p.math));
}

Dispatcher::Dispatcher(ProgrammableDevice& device, Settings settings)
    : settings_(std::move(settings)), plans_(device, settings_.cache, settings_.compiling) {
  const Registry& registry = *settings_.registry;
  selectors_ = stored_selectors(settings_.catalog, registry, settings_.compiling);
  selectors_.push_back(std::make_unique<Defaults>(
      registry, [this](const Problem& child) { return choose(child, Kernels::own).candidate.choice; },
      Defaults::Which::all));
  // A child is chosen on a typical problem, and may need more workspace on another of its parent's.
  selectors_.push_back(std::make_unique<Defaults>(
      registry, [this](const Problem& child) { return choose_without_workspace(child); },
      Defaults::Which::with_children));
}

const Selection& Dispatcher::select(const Problem& problem, Kernels kernels) {
  if (const Selection* known = selected(problem, kernels)) return *known;
  auto& selections = selections_[static_cast<size_t>(kernels)];
  require_support(problem, device());
  Selection selection;
  has_met_unprepared_ = false;
  set_up([&] { selection = choose(problem, kernels); });
  selection.is_second_best = has_met_unprepared_;
  if (selections.size() >= most_plans) selections.clear();
  return logged(problem, selections.emplace(problem, std::move(selection)).first->second);
}

const Selection* Dispatcher::selected(const Problem& problem, Kernels kernels) {
  auto& selections = selections_[static_cast<size_t>(kernels)];
  const auto found = selections.find(problem);
  return found != selections.end() ? &logged(problem, found->second) : nullptr;
}

void Dispatcher::without_log(const std::function<void()>& work) {
  is_quiet_ = true;
  const std::shared_ptr<void> restore(nullptr, [this](void*) { is_quiet_ = false; });
  work();
}

const Selection& Dispatcher::logged(const Problem& problem, Selection& selection) const {
  if (settings_.log && !is_quiet_ && !std::exchange(selection.is_logged, true))
    settings_.log(log_line(problem, selection));
  return selection;
}

void Dispatcher::note_broken(const Variant& variant, Type type, const Error& error, const Variant& instead) {
  constexpr size_t longest_cause = 240;
  if (&variant == &instead || !broken_.emplace(&variant, type).second || !settings_.warn) return;
  settings_.warn(printable(fmt::format(
      "tilefit: {} does not work in {} on {}, so {} runs instead; `tilefit verify --all` writes a report. Cause: {}",
      variant.name(), name_of(type), device().name, instead.name(),
      std::string_view(error.what()).substr(0, longest_cause))));
}

Selection Dispatcher::choose(const Problem& problem, Kernels kernels) {
  const Setting setting{problem, device()};
  std::vector<std::string> skipped;
  std::vector<std::pair<const Variant*, Error>> broken;
  Selection selection;
  Fault last_fault = Fault::unsupported;
  const auto takes = [&](const Candidate& candidate) {
    const bool is_default = candidate.origin == Origin::fallback;
    if (is_default && broken_.contains({candidate.choice.variant, problem.type})) {
      skipped.push_back(candidate.description + ": its variant has failed here before");
      return false;
    }
    Problem planned = problem;
    planned.align = std::min(problem.align, candidate.align);
    try {
      selection = {plans_.build(candidate.choice, planned, workspace_limit(), candidate.needs_check), candidate,
                   text_of(candidate.choice), candidate.description};
    } catch (const Error& error) {
      if (error.fault() == Fault::out_of_memory) throw;
      if (last_fault != Fault::not_prepared) last_fault = error.fault();
      has_met_unprepared_ = has_met_unprepared_ || error.fault() == Fault::not_prepared;
      skipped.push_back(candidate.description + ": " + error.what());
      if (is_default && (error.fault() == Fault::build || error.fault() == Fault::device))
        broken.emplace_back(candidate.choice.variant, error);
      return false;
    }
    if (candidate.needs_check) selection.reason += ", which passed a check here; tuning again may find a better one";
    for (const std::string& text : skipped) selection.reason += "; skipped " + text;
    for (const auto& [variant, error] : broken) note_broken(*variant, problem.type, error, *candidate.choice.variant);
    return true;
  };

  for (const std::unique_ptr<Selector>& selector : selectors_) {
    const Proposals proposals = selector->propose(setting);
    skipped.insert(skipped.end(), proposals.skipped.begin(), proposals.skipped.end());
    if (kernels == Kernels::any && proposals.library && takes(*proposals.library)) return selection;
    const auto taken = std::ranges::find_if(proposals.candidates, takes);
    if (taken == proposals.candidates.end()) continue;
    selection.prediction = prediction_text({taken, proposals.candidates.end()});
    return selection;
  }
  if (last_fault == Fault::not_prepared) {
    fail(last_fault,
         "no kernel for {} is in the cache, and compiling is switched off; run `tilefit prepare`, with "
         "--workload if the problem has no portfolio",
         describe(problem));
  }
  fail(last_fault, "no kernel runs {} on {}{}", describe(problem), setting.device.name,
       skipped.empty() ? "" : "; the last was " + skipped.back());
}

Choice Dispatcher::choose_without_workspace(const Problem& problem) {
  const Resolver resolve = [this](const Problem& child) { return choose_without_workspace(child); };
  for (Choice& choice : default_choices(*settings_.registry, {problem, device()}, resolve)) {
    try {
      build_plan(choice, problem, {plans_.compiler(), 0});
      return std::move(choice);
    } catch (const Error& error) {
      if (error.fault() != Fault::unsupported && error.fault() != Fault::not_prepared) throw;
    }
  }
  fail(Fault::unsupported, "no kernel runs {} without a workspace", describe(problem));
}

}  // namespace tilefit
