// A problem as an application describes it, name by name, before it has any memory.
#pragma once

#include <map>
#include <optional>

#include "dispatch/api/call.hpp"

// All throw Fault::invalid_argument.
struct tilefit_desc_s {
 public:
  explicit tilefit_desc_s(std::string_view op) : op_(tilefit::parse_name<tilefit::Op>(op)) {}

  void set_int(std::string_view name, tilefit::Size value);
  void set_text(std::string_view name, std::string_view value);
  void set_operand(std::string_view name, tilefit_type type, tilefit::Size ld, tilefit::Size stride,
                   tilefit::Size align);

  // Without its factors. Its operands are null, and as aligned as they were said to be.
  tilefit::Call call(tilefit_location location, tilefit::Math usual_math) const;

 private:
  struct Operand {
    std::optional<tilefit::Type> type;
    tilefit::Size ld = 0;
    tilefit::Size stride = TILEFIT_PACKED;
    tilefit::Size align = 0;
  };

  tilefit::Problem problem(tilefit::Math usual_math) const;

  tilefit::Op op_;
  std::optional<tilefit::Type> type_;
  std::optional<tilefit::Math> math_;
  bool is_row_major_ = false;
  tilefit::Batching batching_ = tilefit::Batching::strided;
  tilefit::OtherTriangle other_triangle_ = tilefit::OtherTriangle::keep;
  std::map<std::string_view, tilefit::Size> counts_{{"batch", 1}, {"align", tilefit::max_align}};
  std::map<const tilefit::Attribute*, int> attributes_;
  tilefit::BySlot<Operand> operands_;
};

namespace tilefit {

// Throws, with the names that there are, if the operation has no such operand.
size_t slot_named(Op op, std::string_view name);

}  // namespace tilefit
