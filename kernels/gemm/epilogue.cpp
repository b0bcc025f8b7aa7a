#include "kernels/gemm/epilogue.hpp"

#include "embedded/kernels/gemm/epilogue.cl.hpp"

namespace tilefit {

std::vector<std::string_view> with_epilogue_files(std::vector<std::string_view> own) {
  own.insert(own.begin(), {number_source(), embedded::kernels_gemm_epilogue});
  return own;
}

void define_epilogue(Source& source, const Problem& problem) {
  if (problem != without_epilogue(problem)) source.define("has_epilogue", 1);
  for (const Attribute* attribute : problem.op->attributes) {
    if (attribute->kind == Attribute::Kind::epilogue && attribute->is_named_in(problem))
      source.define(attribute->name, attribute->get(problem));
  }
}

OptionalMatrices epilogue_arguments(const Problem& problem, const Operands& x) {
  const BySlot<OperandShape> shapes = problem.op->shapes(problem);
  OptionalMatrices matrices{};
  for (size_t i = 0; i < matrices.size(); ++i) {
    if (shapes[slot::own + i].rows != Dimension::none) matrices[i] = &x.own[i];
  }
  return matrices;
}

}  // namespace tilefit
