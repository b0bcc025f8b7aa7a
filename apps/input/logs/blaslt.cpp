// The trace lines of cuBLASLt and hipBLASLt, such as
// "[Trace][cublasLtMatmul] A=0X7F Adesc=[type=R_16BF rows=56 cols=40 ld=56] ... computeDesc=[transa=OP_T]".
#include "apps/input/logs/logs.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace tilefit::logs {
namespace {

// The fields between the brackets after "name=", with their names in lower case.
class Fields {
 public:
  Fields(std::string_view line, std::string_view name) {
    const size_t start = line.find(fmt::format(" {}=[", name));
    if (start == std::string_view::npos) return;
    line.remove_prefix(start + name.size() + 3);
    for (const std::string_view word : split(line.substr(0, line.find(']')), ' ')) {
      if (const size_t sign = word.find('='); sign != std::string_view::npos)
        fields_[lower_case(word.substr(0, sign))] = word.substr(sign + 1);
    }
    is_whole_ = contains(line, "]");
  }

  bool is_whole() const { return is_whole_; }
  std::string operator[](std::string_view name) const {
    const auto found = fields_.find(name);
    return found != fields_.end() ? found->second : "";
  }
  bool is_row_major() const {
    const std::string order = (*this)["order"];
    require(order.empty() || order.ends_with("COL") || order.ends_with("ROW"), "tilefit has no order {}",
            printable(order));
    return order.ends_with("ROW");
  }

 private:
  Cells fields_;
  bool is_whole_ = false;
};

// An input in another order than the output is its transpose in that order.
std::string transpose_of(const Fields& input, const std::string& op, const Fields& output) {
  const bool is_transposed = !op.empty() && op != "OP_N";
  if (input.is_row_major() == output.is_row_major()) return is_transposed ? op : "N";
  require(op != "OP_C", "tilefit conjugates only what it transposes");
  return is_transposed ? "N" : "T";
}

void add_epilogue(Cells& cells, const Fields& compute) {
  const std::string epilogue = compute["epilogue"];
  for (const std::string_view word : split(epilogue, '_')) {
    if (word == "BIAS") {
      cells["bias"] = "row";
    } else if (word == "RELU" || word == "GELU" || word == "SWISH") {
      cells["activation"] = word == "SWISH" ? "silu" : word;
    } else {
      require(word.empty() || word == "EPILOGUE" || word == "DEFAULT" || word == "EXT", "tilefit has no {}",
              printable(epilogue));
    }
  }
  if (compute["ascalepointer"].empty() && compute["bscalepointer"].empty()) return;
  cells["scales"] = "tensor";
  for (const std::string& mode : {compute["ascalemode"], compute["bscalemode"]}) {
    require(mode.empty() || mode == "SCALAR_32F" || mode == "OUTER_VEC_32F", "tilefit has no scales of the mode {}",
            printable(mode));
    if (mode == "OUTER_VEC_32F") cells["scales"] = "vector";
  }
}

}  // namespace

std::optional<Cells> blaslt_call(std::string_view line) {
  // The heuristic's lines have the same descriptors, and are no calls.
  if (!contains(line, "[Trace]") || !(contains(line, "Matmul]") || contains(line, "_matmul]"))) return std::nullopt;
  const Fields a(line, "Adesc");
  const Fields b(line, "Bdesc");
  const Fields d(line, "Ddesc");
  const Fields compute(line, "computeDesc");
  require(a.is_whole() && b.is_whole() && d.is_whole() && compute.is_whole(), "a descriptor is missing or cut off");
  const bool is_a_transposed = !compute["transa"].empty() && compute["transa"] != "OP_N";
  Cells cells{{"type", a["type"]},
              {"b_type", b["type"]},
              {"out_type", d["type"]},
              {"m", d["rows"]},
              {"n", d["cols"]},
              {"k", a[is_a_transposed ? "rows" : "cols"]},
              {"batch", d["batchcount"].empty() ? d["batch_count"] : d["batchcount"]},
              {"transa", transpose_of(a, compute["transa"], d)},
              {"transb", transpose_of(b, compute["transb"], d)},
              {"layout", d.is_row_major() ? "row_major" : "column_major"},
              {"lda", a["ld"]},
              {"ldb", b["ld"]},
              {"ldc", d["ld"]}};
  if (a["type"] == "R_32F" && (compute["computetype"].ends_with("TF32") || compute["computetype"].ends_with("XF32")))
    cells["math"] = "tf32";
  add_epilogue(cells, compute);
  return cells;
}

}  // namespace tilefit::logs
