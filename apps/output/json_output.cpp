#include "apps/output/json_output.hpp"

#include <fmt/format.h>
#include "device/architecture.hpp"
#include "device/backends.hpp"
#include "kernels/core/portfolio.hpp"

namespace tilefit {

// Stored text may be anything. Its length bounds how deep it can nest.
Json object_in(const std::string& text) {
  const Json json = text.size() <= 8192 ? Json::parse(text, nullptr, false) : Json();
  return json.is_object() ? json : Json::object();
}

Json device_row(const DeviceInfo& device) {
  Json instructions = Json::array();
  for (const MatrixInstruction& instruction : device.matrix_instructions) instructions.push_back(describe(instruction));
  return {{"id", device.id},
          {"name", device.name},
          {"backend", device.software.backend},
          {"kind", name_of(device.kind)},
          {"platform", device.platform},
          {"driver", device.software.driver},
          {"compiler", device.software.compiler},
          {"vendor", device.hardware.vendor},
          {"model", device.hardware.model},
          {"architecture", device.hardware.architecture.empty() ? Json() : Json(device.hardware.architecture)},
          {"compute_units", device.hardware.compute_units},
          {"max_group_size", device.max_group_size},
          {"local_bytes", device.local_bytes},
          {"memory_bytes", device.memory_bytes},
          {"max_allocation", device.max_allocation},
          {"f64", device.has_f64},
          {"sub_group_sizes", device.sub_group_sizes},
          {"matrix_instructions", instructions},
          {"device_atomics", device.has_device_ordering},
          {"portable", device.is_portable}};
}

Json problem_row(const std::string& device, const std::string& device_name, const Problem& p) {
  Json row{{"device", device},
           {"device_name", device_name},
           {"op", name_of(p.op)},
           {"type", name_of(p.type)},
           {"math", name_of(p.math)},
           {"m", p.op->has_m ? Json(p.m) : Json()},
           {"n", p.n},
           {"k", p.op->has_k ? Json(p.k) : Json()},
           {"batch", p.batch}};
  for (const Attribute* attribute : all_attributes()) {
    if (attribute->kind == Attribute::Kind::basic) row[std::string(attribute->name)] = nullptr;
  }
  for (const Attribute* attribute : p.op->attributes) {
    if (attribute->is_named_in(p)) row[std::string(attribute->name)] = attribute->text_in(p);
  }
  row["align"] = p.align;
  return row;
}

Json family_row(const std::string& device, const std::string& device_name, const Problem& family) {
  return {{"device", device},
          {"device_name", device_name},
          {"op", name_of(family.op)},
          {"type", name_of(family.type)},
          {"math", name_of(family.math)},
          {"family", family.op->families->name(family)}};
}

void add_choice(Json& row, const ChoiceText& choice, std::string_view origin) {
  row["kernel"] = choice.kernel;
  row["config"] = object_in(choice.config);
  row["children"] = object_in(choice.children);
  row["origin"] = origin;
}

double gflops_of(const Problem& problem, double seconds) { return problem.op->flops(problem) / seconds / 1e9; }

void add_library(Json& row, const db::LibraryRow& library) {
  row["library"] =
      library ? Json{{"name", library.name}, {"seconds", library.seconds}, {"spread", library.spread}} : Json();
}

void add_time(Json& row, const Problem& problem, double seconds, double spread) {
  row["seconds"] = seconds;
  row["spread"] = spread;
  row["gflops"] = gflops_of(problem, seconds);
  row["gbps"] = problem.op->traffic(problem) / seconds / 1e9;
}

std::string config_words(const Json& config) {
  std::string words;
  for (const auto& [name, value] : config.items())
    words += fmt::format("{}{}={}", words.empty() ? "" : " ", name, value.dump());
  return words;
}

void print_json(const Json& json) { fmt::print("{}\n", json.dump(2, ' ', true, Json::error_handler_t::replace)); }

}  // namespace tilefit
