#include "dispatch/select/stored.hpp"

#include "base/error.hpp"
#include "kernels/core/layout.hpp"

namespace tilefit {

db::DeviceRow row_of(const DeviceInfo& device) {
  const auto& [vendor, model, architecture, compute_units] = device.hardware;
  const auto& [backend, driver, compiler] = device.software;
  return {vendor, model, architecture, compute_units, backend, driver, compiler, device.name};
}

db::ProblemRow row_of(const Problem& p) {
  return {std::string(name_of(p.op)),
          std::string(name_of(p.type)),
          std::string(name_of(p.math)),
          p.m,
          p.n,
          p.k,
          p.batch,
          attributes_of(p)};
}

db::ChoiceRow row_of(const Choice& choice, const DeviceInfo& device) {
  ChoiceText text = text_of(choice);
  return {std::move(text.kernel), std::move(text.config), std::move(text.children),
          source_hash_of(choice, device.software.backend)};
}

// The release that stored an AMD device may not have known its chip's code name.
Hardware hardware_of(const db::DeviceRow& row) {
  if (row.vendor == "amd") {
    Hardware named = normalise_hardware(row.vendor, row.name, "", static_cast<int>(row.compute_units));
    if (!named.architecture.empty()) return named;
  }
  return {row.vendor, row.model, row.architecture, static_cast<int>(row.compute_units)};
}

Software software_of(const db::DeviceRow& row) { return {row.backend, row.driver, row.compiler}; }

bool has_identity_of(const db::DeviceRow& row, const DeviceInfo& device) {
  return hardware_of(row) == device.hardware && software_of(row) == device.software;
}

bool has_backend_of(const db::DeviceRow& row, const DeviceInfo& device) {
  return hardware_of(row) == device.hardware && row.backend == device.software.backend;
}

Problem problem_of(const db::ProblemRow& row) {
  Problem problem{
      parse_name<Op>(row.op), parse_name<Type>(row.type), parse_name<Math>(row.math), row.m, row.n, row.k, row.batch};
  set_attributes(problem, row.attributes);
  require_sensible_sizes(problem);
  return problem;
}

Choice choice_of(const Registry& registry, const db::ChoiceRow& row) {
  return parse_choice(registry, {row.kernel, row.config, row.children});
}

}  // namespace tilefit
