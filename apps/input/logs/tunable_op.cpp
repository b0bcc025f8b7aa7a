// Such as "GemmStridedBatchedTunableOp_BFloat16_NN,nn_40_24_56_B_6_ld_40_56_40,Default,0.01". PyTorch has already
// turned its row-major product into the column-major call.
#include <algorithm>

#include "apps/input/logs/logs.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace tilefit::logs {
namespace {

// "Float8_e4m3fn_Float8_e4m3fn_BFloat16" has three.
std::vector<std::string> types_in(std::string_view text) {
  std::vector<std::string> types;
  for (const std::string_view word : split(text, '_')) {
    !types.empty() && types.back() == "Float8" ? types.back() += fmt::format("_{}", word) : types.emplace_back(word);
  }
  return types;
}

}  // namespace

std::optional<Cells> tunable_op_call(std::string_view line) {
  // A spreadsheet may have saved it, with quotes and its own separator.
  std::string plain(line);
  std::erase_if(plain, [](char c) { return c == '"' || c == ' '; });
  std::ranges::replace_if(
      plain, [](char c) { return c == ';' || c == '\t'; }, ',');
  const std::vector<std::string_view> fields = split(plain, ',');
  constexpr std::string_view mark = "TunableOp_";
  const size_t marked = fields.front().find(mark);
  if (fields.size() < 2 || marked == std::string_view::npos) return std::nullopt;
  const std::string_view kind = fields[0].substr(0, marked);
  require(kind == "Gemm" || kind == "GemmAndBias" || kind == "GemmStridedBatched" || kind == "ScaledGemm",
          "'{}' is no known kind of GEMM", printable(kind));
  const std::vector<std::string> types = types_in(fields[0].substr(marked + mark.size()));
  const std::vector<std::string_view> words = split(fields[1], '_');
  require(words.size() >= 4, "'{}' has no transposes and sizes", printable(fields[1]));
  const auto after = [&](std::string_view key, Size steps = 1) {
    const auto found = std::find(words.begin() + 4, words.end(), key);
    return std::string(words.end() - found > steps ? found[steps] : "");
  };
  Cells cells{{"type", types.front()},      {"trans", std::string(words[0])}, {"m", std::string(words[1])},
              {"n", std::string(words[2])}, {"k", std::string(words[3])},     {"batch", after("B")},
              {"lda", after("ld")},         {"ldb", after("ld", 2)},          {"ldc", after("ld", 3)}};
  if (kind == "GemmAndBias" || (!after("bias").empty() && after("bias") != "None")) cells["bias"] = "row";
  if (kind == "ScaledGemm") {
    cells["scales"] = after("rw") == "1" ? "vector" : "tensor";
    if (types.size() > 3) cells.insert({{"b_type", types[1]}, {"out_type", types[2]}});
  }
  return cells;
}

}  // namespace tilefit::logs
