// Such as "MKL_VERBOSE DGEMM(N,T,40,24,56,0x7ffe,0x30ce,40,0x29f4,24,0x7ffe,0x3041,40) 11.67us CNR:OFF". The arguments
// are those of the Fortran routine.
#include <algorithm>

#include "apps/input/logs/logs.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace tilefit::logs {
namespace {

struct Routine {
  std::string_view name;
  std::string_view op;
  std::string_view arguments;  // As our columns; "-" is one that we have no use for.
};

constexpr auto routines = std::to_array<Routine>({
    {"gemm", "gemm", "transa transb m n k - - lda - ldb - - ldc"},
    {"gemm_batch_strided", "gemm", "transa transb m n k - - lda - - ldb - - - ldc - batch"},
    {"syrk", "syrk", "uplo transa n k - - lda - - ldc"},
    {"herk", "herk", "uplo transa n k - - lda - - ldc"},
    {"trsm", "trsm", "side uplo transa diag m n - - lda - ldb"},
    {"trtrs", "trsm", "uplo transa diag m n - lda - ldb -"},
    {"potrf", "potrf", "uplo n - lda -"},
    {"potrs", "potrs", "uplo n k - lda - ldb -"},
    {"posv", "posv", "uplo n k - lda - ldb -"},
    {"potri", "potri", "uplo n - lda -"},
    {"trtri", "trtri", "uplo diag n - lda -"},
});

}  // namespace

std::optional<Cells> mkl_verbose_call(std::string_view line) {
  constexpr std::string_view mark = "MKL_VERBOSE ";
  line = trim(line.substr(line.find(mark) + mark.size()));
  const size_t open = line.find('(');
  if (open == std::string_view::npos || open < 2) return std::nullopt;
  std::string name = lower_case(line.substr(1, open - 1));
  if (name.ends_with("_64")) name.resize(name.size() - 3);
  require(name != "gemm_batch", "MKL gives no sizes for GEMM_BATCH, only their addresses");
  const auto* routine = std::ranges::find(routines, name, &Routine::name);
  if (routine == routines.end()) return std::nullopt;
  const std::vector<std::string_view> names = split(routine->arguments, ' ');
  const std::vector<std::string_view> values = split(line.substr(open + 1, line.find(')', open) - open - 1), ',');
  require(values.size() == names.size() && contains(line, ")"), "{} has {} arguments, not {}",
          printable(line.substr(0, open)), values.size(), names.size());
  Cells cells{{"op", std::string(routine->op)}, {"type", std::string(line.substr(0, 1))}};
  for (size_t i = 0; i < names.size(); ++i) cells.emplace(names[i], trim(values[i]));
  return cells;
}

}  // namespace tilefit::logs
