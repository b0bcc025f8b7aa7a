#include "apps/output/json_output.hpp"

#include <fmt/format.h>

namespace tilefit {

// Stored text may be anything. Its length bounds how deep it can nest.
Json object_in(const std::string& text) {
  const Json json = text.size() <= 8192 ? Json::parse(text, nullptr, false) : Json();
  return json.is_object() ? json : Json::object();
}

Json problem_row(const std::string& device, const std::string& device_name, const Problem& p) {
  const Fields has = fields_of(p.op);
  const auto if_used = [](bool is_used, auto value) { return is_used ? Json(value) : Json(); };
  return {{"device", device},
          {"device_name", device_name},
          {"op", name_of(p.op)},
          {"type", name_of(p.type)},
          {"math", name_of(p.math)},
          {"m", if_used(has.m, p.m)},
          {"n", p.n},
          {"k", if_used(has.k, p.k)},
          {"batch", p.batch},
          {"transa", if_used(has.transa, name_of(p.transa))},
          {"transb", if_used(has.transb, name_of(p.transb))},
          {"uplo", p.uplo != Uplo::full ? Json(name_of(p.uplo)) : Json()},
          {"side", if_used(has.side, name_of(p.side))},
          {"diag", if_used(has.diagonal, name_of(p.diagonal))},
          {"align", p.align}};
}

void add_choice(Json& row, const ChoiceText& choice, std::string_view origin) {
  row["kernel"] = choice.kernel;
  row["config"] = object_in(choice.config);
  row["children"] = object_in(choice.children);
  row["origin"] = origin;
}

double gflops_of(const Problem& problem, double seconds) {
  return operation_of(problem.op).flops(problem) / seconds / 1e9;
}

void add_library(Json& row, const db::LibraryRow& library) {
  row["library"] =
      library ? Json{{"name", library.name}, {"seconds", library.seconds}, {"spread", library.spread}} : Json();
}

void add_time(Json& row, const Problem& problem, double seconds, double spread) {
  row["seconds"] = seconds;
  row["spread"] = spread;
  row["gflops"] = gflops_of(problem, seconds);
  row["gbps"] = operation_of(problem.op).traffic(problem) / seconds / 1e9;
}

std::string config_words(const Json& config) {
  std::string words;
  for (const auto& [name, value] : config.items())
    words += fmt::format("{}{}={}", words.empty() ? "" : " ", name, value.dump());
  return words;
}

void print_json(const Json& json) { fmt::print("{}\n", json.dump(2, ' ', true, Json::error_handler_t::replace)); }

}  // namespace tilefit
