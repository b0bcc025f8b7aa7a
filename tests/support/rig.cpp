#include "tests/support/rig.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "base/text.hpp"
#include "device/backends.hpp"
#include "dispatch/api/options.hpp"
#include "kernels/check/random.hpp"
#include "kernels/gemm/gemm.hpp"

namespace tilefit::test {
namespace {

// A variant whose only default is one config; or, without a config, whatever it suggests first.
class Pinned final : public Variant {
 public:
  Pinned(const Variant& inner, std::optional<Config> config) : inner_(inner), config_(std::move(config)) {}

  std::string_view name() const override { return inner_.name(); }
  Op op() const override { return inner_.op(); }
  const std::vector<Axis>& axes() const override { return inner_.axes(); }
  Config base_config() const override { return inner_.base_config(); }
  std::string_view source_hash(std::string_view backend) const override { return inner_.source_hash(backend); }
  Verdict check(const Config& config, Setting setting) const override { return inner_.check(config, setting); }
  Config canonical(const Config& config, Setting /*setting*/) const override { return config; }
  Verdict worth_trying(const Config& /*config*/, Setting /*setting*/) const override { return accept(); }
  bool suits(Setting /*setting*/) const override { return true; }
  double fit(const Config& /*config*/, Setting /*setting*/) const override { return 1; }
  std::vector<Child> children(const Problem& problem) const override { return inner_.children(problem); }
  Source source(const Config& config, Setting setting) const override { return inner_.source(config, setting); }

  std::vector<Config> suggestions(Setting setting) const override {
    std::vector<Config> configs = config_ ? std::vector<Config>{*config_} : inner_.suggestions(setting);
    configs.resize(!configs.empty() && check(configs[0], setting) ? 1 : 0);
    return configs;
  }

  std::unique_ptr<Plan> build(const Choice& choice, const Problem& problem, BuildContext context) const override {
    return inner_.build(choice, problem, context);
  }

 private:
  const Variant& inner_;
  std::optional<Config> config_;
};

// Transposes change how much local memory a config needs.
bool runs_with_any_transposes(const Variant& variant, const Config& config, Setting setting) {
  Problem problem = setting.problem;
  for (const Trans a : {Trans::none, Trans::transpose}) {
    for (const Trans b : {Trans::none, Trans::transpose}) {
      problem.transa = a;
      problem.transb = b;
      if (!variant.check(config, {problem, setting.device})) return false;
    }
  }
  return true;
}

std::vector<Config> first_and_last(const std::vector<Config>& configs) {
  return configs.size() <= 2 ? configs : std::vector{configs.front(), configs.back()};
}

std::vector<std::string> test_devices() {
  std::vector<DeviceInfo> devices = select_devices(list_devices(), environment("TILEFIT_TEST_DEVICE"));
  const auto others = std::stable_partition(devices.begin(), devices.end(),
                                            [](const DeviceInfo& device) { return device.kind == DeviceKind::gpu; });
  devices.resize(std::max<size_t>(1, others - devices.begin()));
  std::vector<std::string> ids(devices.size());
  std::ranges::transform(devices, ids.begin(), &DeviceInfo::id);
  return ids;
}

}  // namespace

Options plain_options() {
  Options options;
  options.ignore_environment().builtin(false).cache(environment("TILEFIT_TEST_CACHE"));
  options.get()->treatment = usual_treatment();
  return options;
}

std::vector<Config> sample_configs(const Variant& variant, Setting setting, size_t samples) {
  std::vector<Config> configs = variant.suggestions(setting);
  if (configs.empty()) return configs;
  configs.resize(1);
  const auto seed = static_cast<std::uint64_t>(parse_integer(environment("TILEFIT_TEST_SEED")).value_or(1));
  Random random(seed * 1000003 + ProblemHash{}(setting.problem));
  // Where the search would try none of a variant's configs, any that its rules accept will do.
  for (int attempt = 0; attempt < 120000 && configs.size() <= samples; ++attempt) {
    Config config;
    for (const Axis& axis : variant.axes())
      config.push_back(axis.values[(random.integer(1 << 20) + (1 << 20)) % axis.values.size()]);
    if (!runs_with_any_transposes(variant, config, setting) || std::ranges::count(configs, config) > 0) continue;
    if (attempt > 100000 || variant.worth_trying(variant.canonical(config, setting), setting))
      configs.push_back(config);
  }
  return configs;
}

void for_each_sample(Setting setting, size_t samples, const std::function<void(const Choice&)>& visit) {
  const Resolver first_default = first_defaults(built_in_variants(), setting.device);
  int visits = 0;
  for (const Variant* variant : built_in_variants()) {
    if (variant->op() != setting.problem.op) continue;
    for (const Config& config : sample_configs(*variant, setting, samples)) {
      const Choice choice = with_children(*variant, config, setting.problem, first_default);
      INFO(describe(setting.problem), " ", variant->name(), " ", describe_config(choice));
      visit(choice);
      ++visits;
    }
  }
  CHECK_MESSAGE(visits > 0, "no variant runs ", describe(setting.problem));
}

void on_each_device(const std::function<void(const Rig&)>& test) {
  for (const std::string& id : test_devices()) {
    SUBCASE(id.c_str()) test(Rig(id));
  }
}

Precision each_of(const std::vector<Precision>& precisions) {
  Precision chosen = precisions.front();
  for (const Precision& precision : precisions) {
    SUBCASE((precision.math == Math::native ? name_of(precision.type) : name_of(precision.math)).data())
    chosen = precision;
  }
  return chosen;
}

Rig::Rig() : Rig(environment("TILEFIT_TEST_DEVICE")) {}

Rig::Rig(const std::string& selector) : device_(open_device(selector)), queue_(device_->make_queue()) {}

void Rig::for_each_kernel(const Problem& typical, const std::function<void(Handle&)>& test, Options options,
                          _cl_command_queue* queue) const {
  int kernels = 0;
  const std::string only = environment("TILEFIT_TEST_VARIANT");
  for (const Variant* variant : built_in_variants()) {
    if (variant->op() != typical.op || (!only.empty() && variant->name() != only)) continue;
    const std::vector<Config> configs =
        !only.empty()
            ? first_and_last(variant->suggestions({typical, device_->info()}))
            : sample_configs(*variant, {typical, device_->info()}, is_full_run() && bytes_of(typical.type) > 2 ? 2 : 1);
    for (size_t i = 0; i < configs.size(); ++i, ++kernels) {
      // A CPU compiles slowly. Its plain run of a GEMM test takes the defaults in f32, and the samples in other types.
      if (!is_full_run() && device_->info().kind == DeviceKind::cpu && typical.op == ops::gemm &&
          (i == 0) != (typical.type == Type::f32))
        continue;
      // Nor does it take samples of the other operations' variants for GPUs.
      if (!is_full_run() && device_->info().kind == DeviceKind::cpu && typical.op != ops::gemm && i > 0 &&
          !is_contender(*variant, built_in_variants(), {typical, device_->info()}))
        continue;
      // On a large batch of tiny matrices, a sample with wide tiles would take it half an hour.
      if (device_->info().kind == DeviceKind::cpu && i > 0 && typical.batch > 100000 &&
          !variant->worth_trying(configs[i], {typical, device_->info()}))
        continue;
      INFO(device_->info().id, " ", describe(typical), " ", variant->name(), " ",
           i == 0 ? "default" : describe_config({variant, configs[i]}));
      // The default of each call's own shape takes more programs than that of the typical one.
      const bool follows_shape =
          i == 0 && ((is_full_run() && typical.type == Type::f32) ||
                     !runs_with_any_transposes(*variant, configs[i], {typical, device_->info()}));
      const Pinned pinned(*variant, follows_shape ? std::nullopt : std::optional(configs[i]));
      Registry registry{&pinned};
      for (const Variant* other : built_in_variants()) {
        if (other->op() != typical.op || other == &gemm_plain()) registry.push_back(other);
      }
      options.get()->registry = &registry;
      std::vector<std::string> lines;
      options.log([](void* data, const char* line) { static_cast<decltype(&lines)>(data)->emplace_back(line); },
                  &lines);
      Handle handle = handle_on(device_->info(), queue != nullptr ? queue : queue_->native(), options);
      handle.set_math(static_cast<tilefit_math>(typical.math));
      test(handle);
      queue_->finish();
      REQUIRE(!lines.empty());
      std::erase_if(lines, [&](const std::string& line) {
        return contains(line, " kernel=" + std::string(variant->name())) ||
               (contains(line, "op=gemm") && contains(line, " k=0 "));
      });
      for (const std::string& line : lines) FAIL_CHECK("another kernel ran: ", line);
    }
  }
  if (only.empty()) CHECK(kernels >= 2);
}

}  // namespace tilefit::test
