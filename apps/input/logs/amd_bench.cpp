// Command lines of rocblas-bench and hipblaslt-bench, as ROCBLAS_LAYER=2 and HIPBLASLT_LOG_MASK=32 write them. A number
// before one is its count, as from `uniq -c`.
#include <algorithm>
#include <utility>

#include "apps/input/foreign_names.hpp"
#include "apps/input/logs/logs.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace tilefit::logs {
namespace {

// Without their dashes. A switch has the value 1.
Cells options_in(std::string_view text) {
  std::string spaced(text.substr(0, text.find_first_of("#|>")));
  std::ranges::replace_if(
      spaced, [](char c) { return c == '\t' || c == '=' || c == '"' || c == '\''; }, ' ');
  Cells options;
  std::string* value = nullptr;
  for (const std::string_view word : split(spaced, ' ')) {
    if (word.starts_with('-') && !parse_real(word)) {
      value = &(options[std::string(word.substr(std::min(word.find_first_not_of('-'), word.size())))] = "1");
    } else if (!word.empty() && value != nullptr) {
      *std::exchange(value, nullptr) = word;
    }
  }
  return options;
}

// Releases of hipblaslt-bench write a scale's mode as a switch, a letter or a number. A vector can hold a scalar.
std::string scales_of(std::string_view mode_a, std::string_view mode_b) {
  for (const std::string_view mode : {mode_a, mode_b}) {
    require(mode == "0" || mode == "1" || mode == "2" || mode == "s" || mode == "v",
            "tilefit has no scales of the mode {}", printable(mode));
  }
  const auto either_is = [&](std::string_view mode) { return mode_a == mode || mode_b == mode; };
  if (either_is("2") || either_is("v")) return "vector";
  return either_is("1") || either_is("s") ? "tensor" : "none";
}

}  // namespace

std::optional<Cells> amd_bench_call(std::string_view line) {
  const size_t lt = line.find("hipblaslt-bench");
  const size_t command = std::min(lt, line.find("rocblas-bench"));
  const bool is_lt = command == lt;
  const Cells options = options_in(line.substr(command));
  const auto option = [&](std::initializer_list<std::string_view> names, std::string_view fallback = "") {
    for (const std::string_view name : names) {
      if (const auto found = options.find(name); found != options.end()) return found->second;
    }
    return std::string(fallback);
  };
  const std::string function = option({"f", "function"}, is_lt ? "gemm" : "");
  const std::string op = function == "matmul" ? "gemm" : function.substr(0, function.find('_'));
  if (op != "gemm" && op != "trsm" && op != "syrk" && op != "herk" && op != "trtri") return std::nullopt;
  if (option({"n", "sizen"}).empty() && is_lt) return std::nullopt;
  require(option({"grouped_gemm"}, "0") == "0", "a grouped product's sizes are not read");

  const std::string precision = option({"r", "precision"}, is_lt ? "f16_r" : "f32_r");
  const std::string type = option({"a_type"}, precision);
  Cells cells{{"op", op},
              {"type", type},
              {"n", option({"n", "sizen"})},
              {"k", option({"k", "sizek"})},
              {"batch", option({"batch_count", "batch"})},
              {"transa", option({"transposeA", "transA"})},
              {"transb", option({"transposeB", "transB"})},
              {"lda", option({"lda"})},
              {"ldb", option({"ldb"})},
              {"ldc", option({"ldd", "ldc"})}};
  if (op == "gemm" || op == "trsm") cells["m"] = option({"m", "sizem"});
  if (const std::string_view first = line.substr(0, line.find_first_of(" \t")); parse_integer(first))
    cells["calls"] = first;
  if (op != "gemm") {
    cells.insert({{"uplo", option({"uplo"}, "U")}, {"side", option({"side"})}, {"diag", option({"diag"})}});
    return cells;
  }
  cells.insert({{"b_type", option({"b_type"}, type)},
                {"out_type", option({"d_type", "c_type"})},
                {"activation", option({"activation_type"})},
                {"scales", scales_of(option({"scaleA"}, "0"), option({"scaleB"}, "0"))}});
  if (option({"bias_vector"}, "0") != "0") cells["bias"] = "row";
  if (type_named(type) == Type::f32 && (option({"compute_type"}) == "xf32_r" || option({"math_mode"}) == "1"))
    cells["math"] = "tf32";
  return cells;
}

}  // namespace tilefit::logs
