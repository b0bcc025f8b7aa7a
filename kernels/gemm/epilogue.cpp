#include "kernels/gemm/epilogue.hpp"

#include "embedded/kernels/gemm/element_c.cl.hpp"
#include "embedded/kernels/gemm/epilogue.cl.hpp"
#include "kernels/gemm/attributes.hpp"

namespace tilefit {

std::vector<std::string_view> with_epilogue_files(std::vector<std::string_view> own) {
  own.insert(own.begin(), {number_source(), embedded::kernels_gemm_element_c, embedded::kernels_gemm_epilogue});
  return own;
}

void define_epilogue(Source& source, const Problem& problem) {
  if (has_epilogue(problem)) source.define("has_epilogue", 1);
  for (const Attribute* attribute : {&attributes::bias, &attributes::activation, &attributes::scales}) {
    if (attribute->is_named_in(problem)) source.define(attribute->name, attribute->get(problem));
  }
  if (output_type(problem) != problem.type) source.define(fmt::format("out_{}", name_of(output_type(problem))), 1);
}

bool has_epilogue(const Problem& problem) {
  return problem != without_epilogue(problem) || scales_of(problem) != Scales::none;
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
