#include "apps/input/foreign_names.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace tilefit {
namespace {

struct Names {
  std::string_view ours;
  std::string_view theirs;  // As `bare` gives them, between spaces.
};

constexpr auto columns = std::to_array<Names>({
    {"op", "op"},
    {"type", "type dtype datatype precision atype dtypea inputtype intype indtype"},
    {"b_type", "btype dtypeb"},
    {"out_type", "outtype outdtype outputtype ctype"},
    {"m", "m sizem"},
    {"n", "n sizen"},
    {"k", "k sizek"},
    {"batch", "batch batchcount batchsize batches numbatches"},
    {"transa", "transa transposea atrans atranspose opa"},
    {"transb", "transb transposeb btrans btranspose opb"},
    {"trans", "trans transpose"},
    {"layout", "layout"},
    {"activation", "activation activationtype"},
    {"bias", "bias biasvector"},
    {"calls", "calls count callcount numcalls ncalls"},
});

// Parts of names.
constexpr auto likenesses = std::to_array<Names>({
    {"type", "type precis"},
    {"batch", "batch"},
    {"transa or transb", "trans"},
    {"calls", "call count freq repeat"},
    {"layout", "layout major order"},
    {"activation", "activ epilog"},
    {"bias", "bias"},
    {"uplo", "uplo triang"},
    {"op", "operation routine function"},
});

// In the order of Type.
constexpr std::array<std::string_view, type_facts.size()> types{
    "f32 fp32 float float32 single s f32r r32f tf32 xf32r",
    "f64 fp64 double float64 d f64r r64f",
    "c32 complex64 cfloat c f32c c32f c10complexfloat",
    "c64 complex128 cdouble z f64c c64f c10complexdouble",
    "f16 fp16 half float16 h f16r r16f",
    "bf16 bfloat16 bf16r r16bf",
    "e4m3 fp8 f8 float8e4m3fn fp8e4m3 f8r r8fe4m3",
    "i8 int8 s8 i8r r8i",
    "i32 int32 s32 i32r r32i",
};

// Its letters and digits, in lower case.
std::string bare(std::string_view name) {
  std::string letters = lower_case(name);
  std::erase_if(letters, [](char c) { return (c & 0x80) == 0 && (c < 'a' || c > 'z') && (c < '0' || c > '9'); });
  return letters;
}

bool is_among(std::string_view word, std::string_view words) { return std::ranges::count(split(words, ' '), word) > 0; }

std::string_view without_prefixes(std::string_view text, std::string_view prefixes) {
  for (const std::string_view prefix : split(prefixes, ' ')) {
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  }
  return text;
}

}  // namespace

std::string our_column(std::string_view name) {
  if (name == "d_type") return "d_type";  // Of the output, unlike "dtype".
  const auto* found =
      std::ranges::find_if(columns, [word = bare(name)](const Names& names) { return is_among(word, names.theirs); });
  return std::string(found != columns.end() ? found->ours : name);
}

std::string_view column_like(std::string_view name) {
  const std::string word = bare(name);
  for (const auto& [ours, parts] : likenesses) {
    if (std::ranges::any_of(split(parts, ' '), [&](std::string_view part) { return contains(word, part); }))
      return ours;
  }
  return "";
}

std::optional<Type> type_named(std::string_view name) {
  const std::string word = bare(name);
  const auto* found = std::ranges::find_if(types, [&](std::string_view words) {
    return is_among(without_prefixes(word, "torch numpy jnp np cuda hip"), words);
  });
  return found != types.end() ? std::optional(static_cast<Type>(found - types.begin())) : std::nullopt;
}

std::string our_transpose(std::string_view text) {
  const std::string word = bare(text);
  const std::string_view core = without_prefixes(word, "cublas hipblas rocblas cblas operation op");
  if (is_among(core, "n 0 false no none notrans")) return "N";
  if (is_among(core, "t 1 true yes trans transpose")) return "T";
  return std::string(is_among(core, "c conjtrans conjugatetranspose") ? "C" : text);
}

}  // namespace tilefit
