// GEMM's activations, scales, types of C and 8-bit inputs: in every variant, and through the public plans.
#include <doctest/doctest.h>

#include "apps/input/workload.hpp"
#include "apps/output/json_output.hpp"
#include "base/text.hpp"
#include "dispatch/host/host_handle.hpp"
#include "kernels/check/known_answers.hpp"
#include "kernels/libraries/library_variant.hpp"
#include "tests/support/forwarding_device.hpp"
#include "tests/support/gemm_case.hpp"
#include "tests/support/nvidia_device.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/winners.hpp"
#include "tuner/verify/fixture.hpp"

namespace tilefit::test {
namespace {

Problem gemm_of(Type type, Size m, Size n, Size k, Size batch, std::string_view attributes) {
  Problem p{ops::gemm, type, Math::native, m, n, k, batch};
  set_attributes(p, attributes);
  p.align = packed_align(p);
  return p;
}

struct Form {
  Precision precision;
  std::string_view attributes;
};

// The plain run on a CPU takes the first four.
constexpr auto forms = std::to_array<Form>({
    {{Type::f32}, "bias=column activation=gelu scales=vector"},
    {{Type::e4m3}, "transa=T bias=row activation=silu scales=vector"},
    {{Type::i8}, "transa=T bias=column activation=relu"},
    {{Type::i8}, "transb=T bias=row scales=tensor out_type=f16"},
    {{Type::bf16}, "transa=T bias=row activation=gelu"},
    {{Type::f16}, "activation=relu out_type=f32"},
    {{Type::f16}, "transb=T bias=column scales=tensor out_type=bf16"},
    {{Type::f64}, "transa=T activation=gelu scales=vector"},
    {{Type::e4m3}, "out_type=f32"},
    {{Type::e4m3}, "transa=T transb=T scales=tensor out_type=f16"},
    {{Type::i8}, "transa=T activation=gelu scales=vector out_type=bf16"},
    {{Type::i8}, "transa=T out_type=f32"},
    {{Type::f32, Math::tf32}, "bias=row activation=silu scales=vector"},
    {{Type::f32, Math::split}, "bias=row activation=relu scales=vector"},
});

TEST_ON_EACH_DEVICE("every GEMM variant applies each epilogue once whether or not k is cut") {
  const bool on_cpu = rig.device().info().kind == DeviceKind::cpu;
  Compiler compiler(rig.device(), BinaryCache());
  const Buffer workspace = rig.device().allocate(default_workspace_limit(rig.device().info()));
  for (const auto& [precision, attributes] : std::span(forms).first(!on_cpu ? 14 : is_full_run() ? 12 : 4)) {
    SUBCASE(fmt::format("{} {}", name_of(precision.type), attributes).c_str())
    for (const auto& [m, n, k, batch] :
         {std::array<Size, 4>{37, 21, 3000, 2}, {272, 144, 608, 2}, {256, 128, 2048, 1}}) {
      if (on_cpu && m != 37 && (batch == 1 || !is_full_run())) continue;
      Problem p = gemm_of(precision.type, m, n, k, batch, attributes);
      p.math = precision.math;
      Fixture fixture(p, Check::full_size, compiler, rig.queue());
      for_each_sample({p, rig.device().info()}, on_cpu ? 0 : 1, [&](const Choice& choice) {
        const std::unique_ptr<Plan> plan = build_plan(choice, p, {compiler});
        CHECK(check_known_answers(*plan, p, rig.device(), rig.queue()).value_or("") == "");
        CHECK(fixture.verify([&](const Operands& x) { plan->enqueue(rig.queue(), x.with(workspace.get())); })
                  .value_or("") == "");
      });
    }
  }
}

// Operands on the host, and their result as the manual defines it. It shares nothing with the known answers.
class Product {
 public:
  // A NaN leaves the poison there.
  Product(const Problem& p, const Values& a, const Values& b) : p_(p) {
    const Values scales = [](Size i, Size j, Size matrix) { return std::ldexp(1 + (i + 2 * j + matrix) % 3, -4); };
    const BySlot<Values> values{a, b, small_integers(3), {}, small_integers(4), scales, scales};
    const BySlot<Layout> layouts = layouts_for(p);
    for (size_t i = 0; i < slot_count; ++i) {
      HostMatrix& operand = operands_.emplace_back(operand_type(p, i), layouts[i], 0, 0);
      operand.for_each(Uplo::full, [&](Size row, Size column, Size matrix) {
        const double value = is_turned(i) ? values[i](column, row, matrix) : values[i](row, column, matrix);  // NOLINT
        if (!std::isnan(value)) operand.set(row, column, matrix, value);
      });
    }
  }

  void check(const Plan& plan, const Rig& rig) const {
    std::vector<HostMatrix> copies = operands_;
    Operands x;
    for (size_t i = 0; i < slot_count; ++i) x[i] = copies[i].upload(rig.device(), rig.queue());
    run_once(plan, x, rig.device(), rig.queue());
    copies[slot::c].download(rig.queue());
    compare(copies[slot::c], 1, 0);
  }

  // With `as_transposes`, the same memory is described as the row-major product of the transposes.
  void check(tilefit_handle handle, double alpha, double beta, bool as_transposes, bool by_pointers = false) const {
    INFO(describe(p_), " alpha ", alpha, " beta ", beta, " row-major ", as_transposes);
    const Request seen = column_major_request(p_, as_transposes);
    Descriptor descriptor = descriptor_of(seen.problem);
    std::vector<HostMatrix> copies = operands_;
    BySlot<std::vector<void*>> pointers;
    const std::array factors{factor_argument(p_, alpha), factor_argument(p_, beta)};
    std::vector<tilefit_binding> bindings{{"alpha", factors[0].data()}, {"beta", factors[1].data()}};
    for (size_t i = 0; i < slot_count; ++i) {
      HostMatrix& operand = copies[seen.sources[i]];
      const Layout& layout = operand.layout();
      if (operand_is_absent(seen.sources[i])) continue;
      for (Size matrix = 0; matrix < p_.batch; ++matrix)
        pointers[i].push_back(static_cast<char*>(operand.data()) + matrix * layout.stride * element_bytes(p_, i));
      bindings.push_back(
          {ops::gemm.operands[i].name.data(), by_pointers && i <= slot::c ? pointers[i].data() : operand.data()});
      descriptor.operand(bindings.back().name, layout.ld, layout.stride);
    }
    descriptor.set("layout", as_transposes ? "row_major" : "column_major");
    descriptor.set("batching", by_pointers ? "pointers" : "strided");
    tilefit_plan plan = nullptr;
    detail::check(tilefit_plan_create(handle, descriptor.get(), &plan));
    const std::unique_ptr<tilefit_plan_s, void (*)(tilefit_plan)> owned(plan, tilefit_plan_destroy);
    detail::check(tilefit_execute(plan, bindings.data(), static_cast<int>(bindings.size()), nullptr));
    compare(copies[slot::c], alpha, beta);
  }

 private:
  bool is_turned(size_t i) const { return i == slot::a ? a_is_along_k(p_) : i == slot::b && !b_is_along_k(p_); }
  bool operand_is_absent(size_t i) const { return operands_[i].layout().extent() == 0; }

  // A vector's one row or column stands for all.
  double at(size_t i, Size row, Size column, Size matrix, double absent = 0) const {
    const Layout& layout = operands_[i].layout();
    if (is_turned(i)) std::swap(row, column);
    return operand_is_absent(i) ? absent : operands_[i].get(row % layout.rows, column % layout.columns, matrix);
  }

  double result_at(Size i, Size j, Size matrix, double alpha, double beta) const {
    double x = 0;
    for (Size depth = 0; depth < p_.k; ++depth) x += at(slot::a, i, depth, matrix) * at(slot::b, depth, j, matrix);
    x *= at(scale_a_slot, i, j, matrix, 1) * at(scale_b_slot, i, j, matrix, 1);
    x = (alpha != 0 ? alpha * x : 0) + beta * at(slot::c, i, j, matrix) + at(bias_slot, i, j, matrix);
    switch (activation_of(p_)) {
      case Activation::relu: return x < 0 ? 0 : x;
      case Activation::gelu: return 0.5 * x * (1 + std::tanh(0.7978845608028654 * x * (1 + 0.044715 * x * x)));
      case Activation::silu: return x / (1 + std::exp(-x));
      default: return x;
    }
  }

  void compare(const HostMatrix& found, double alpha, double beta) const {
    const double tolerance = activation_of(p_) > Activation::relu ? 4 * epsilon_of(output_type(p_)) : 0;
    HostMatrix rounded(output_type(p_), {1, 1, 1});
    std::string mistake;
    found.for_each(Uplo::full, [&](Size i, Size j, Size matrix) {
      rounded.set(0, 0, 0, result_at(i, j, matrix, alpha, beta));
      const double wanted = rounded.get(0, 0, 0);
      const double value = found.get(i, j, matrix);
      const bool is_right = std::isnan(wanted)
                                ? std::isnan(value)
                                : std::abs(value - wanted) <= tolerance * std::max(1.0, std::abs(wanted));
      if (!is_right) mistake = fmt::format("({}, {}) of matrix {} is {}, not {}", i, j, matrix, value, wanted);
    });
    CHECK(mistake == "");
  }

  Problem p_;
  std::vector<HostMatrix> operands_;
};

void check_each_variant(const Rig& rig, const Problem& p, const Values& a, const Values& b) {
  Compiler compiler(rig.device(), BinaryCache());
  const Product product(p, a, b);
  for_each_sample({p, rig.device().info()}, rig.device().info().kind == DeviceKind::cpu ? 0 : 1,
                  [&](const Choice& choice) { product.check(*build_plan(choice, p, {compiler}), rig); });
}

double value_of(Size bits) {
  Float8 number;
  number.bits = static_cast<std::uint8_t>(bits);
  return static_cast<double>(number);
}

TEST_CASE("the host's e4m3 has its format's values and rounds ties to even") {
  for (const auto& [bits, value] :
       {std::pair(0x01, 0x1p-9), {0x07, 0x7p-9}, {0x08, 0x1p-6}, {0x38, 1}, {0xb9, -1.125}, {0x78, 256}, {0x7e, 448}})
    CHECK(value_of(bits) == value);
  for (int bits = 0; bits < 256; ++bits)
    CHECK(((bits & 0x7f) == 0x7f ? std::isnan(value_of(bits)) : Float8(value_of(bits)).bits == bits));
  for (const auto& [value, bits] :
       {std::pair(17.0, 0x58), {19, 0x5a}, {0x1p-10, 0}, {464, 0x7e}, {465, 0x7f}, {NAN, 0x7f}})
    CHECK(Float8(value).bits == bits);
}

TEST_ON_EACH_DEVICE("every variant multiplies all 256 values of e4m3 with each other") {
  check_each_variant(
      rig, gemm_of(Type::e4m3, 256, 256, 32, 1, "transa=T out_type=f32"),
      [](Size i, Size depth, Size) { return depth == 21 ? value_of(i) : 0; },
      [](Size depth, Size j, Size) { return depth == 21 ? value_of(j) : 0; });
}

// 14 bits hold the sum of one step, and not that of all.
TEST_ON_EACH_DEVICE("every variant sums e4m3 with the digits of f32") {
  check_each_variant(rig, gemm_of(Type::e4m3, 64, 16, 32768, 1, "transa=T out_type=f32"), all(1.125), all(1.25));
}

// Odd sums pass 2^24 on the way, wherever k is cut, and end up small.
TEST_ON_EACH_DEVICE("every variant sums i8 exactly") {
  const Values there_and_back = [](Size i, Size depth, Size) {
    return depth == 0 ? static_cast<double>(i) - 128 : depth <= 4000 ? 127 : depth <= 8000 ? -127 : 0;
  };
  check_each_variant(rig, gemm_of(Type::i8, 37, 21, 8001, 2, "transa=T bias=column activation=relu"), all(-128),
                     all(-127));
  check_each_variant(rig, gemm_of(Type::i8, 37, 21, 8001, 2, "transb=T bias=row scales=tensor out_type=f16"),
                     there_and_back, all(127));
}

TEST_ON_EACH_DEVICE("a NaN passes through every activation in every variant and spoils only its own row") {
  const Values a = [](Size i, Size depth, Size) {
    return i == 5 && depth == 70 ? NAN : small_integers(1)(i, depth, 0);
  };
  const bool takes_all = is_full_run() || rig.device().info().kind != DeviceKind::cpu;
  check_each_variant(rig, gemm_of(Type::e4m3, 37, 21, 3000, 2, forms[1].attributes), a, small_integers(2));
  for (const char* attributes : {"activation=relu", "activation=gelu"}) {
    if (takes_all || contains(attributes, "relu"))
      check_each_variant(rig, gemm_of(Type::f16, 64, 32, 128, 1, attributes), a, small_integers(2));
  }
}

TEST_ON_EACH_DEVICE("an epilogue follows the layout and survives alpha = 0 and blocks of host memory") {
  Options limited = plain_options();
  HostHandle in_blocks(std::make_unique<ForwardingDevice>(rig.device()), *limited.memory_limit(96 << 10).get());
  const Handle whole = Handle::on_host_memory(rig.device().info().id, plain_options());
  for (const auto& [precision, attributes] : std::span(forms).first(4)) {
    for (const auto& [m, n, k] : {std::array<Size, 3>{160, 112, 96}, {16, 32, 2000}}) {
      const Problem p = gemm_of(precision.type, m, n, k, 2, attributes);
      const Product product(p, small_integers(1), small_integers(2));
      for (tilefit_handle handle : {whole.get(), static_cast<tilefit_handle>(&in_blocks)}) {
        product.check(handle, 2, -1, false);
        product.check(handle, 1, 0, true);
      }
      product.check(whole.get(), 1, 1, false, true);
      Product(p, all(NAN), all(NAN)).check(whole.get(), 0, 1, m == 16);
    }
  }
}

TEST_CASE("no library is a candidate for an epilogue or for 8 bits") {
  const DeviceInfo cuda = nvidia_device(90, "cuda");
  const DeviceInfo opencl = nvidia_device(90, "opencl");
  for (const Variant* library : {&cublas_variant(), &cublaslt_variant(), &clblast_variant()}) {
    const Choice way = ways_of(*library).front();
    const DeviceInfo& device = library == &clblast_variant() ? opencl : cuda;
    if (!check_choice(way, {gemm_of(Type::f16, 64, 64, 64, 1, "transa=T"), device})) continue;  // It is not built.
    for (const char* attribute : {"bias=row", "activation=relu", "scales=tensor", "out_type=f32"})
      CHECK_FALSE(check_choice(way, {gemm_of(Type::f16, 64, 64, 64, 1, attribute), device}));
    for (const Type type : {Type::e4m3, Type::i8})
      CHECK_FALSE(check_choice(way, {gemm_of(type, 64, 64, 64, 1, "transa=T"), device}));
  }
}

TEST_CASE("8-bit products go to the tensor cores that a card has") {
  const auto leader = [](Type type, int capability) {
    return leading_variant(built_in_variants(),
                           {gemm_of(type, 512, 512, 512, 1, "transa=N"), nvidia_device(capability, "cuda")})
        ->name();
  };
  CHECK(leader(Type::e4m3, 90) == "gemm_wgmma");
  CHECK(leader(Type::e4m3, 89) == "gemm_mma");
  CHECK(leader(Type::e4m3, 80) == "gemm_widened");
  CHECK(leader(Type::e4m3, 75) == "gemm_tiled");
  CHECK(leader(Type::i8, 90) == "gemm_wgmma");
  CHECK(leader(Type::i8, 80) == "gemm_mma");
}

TEST_CASE("the epilogue's attributes have their names everywhere and are refused where they mean nothing") {
  const auto read = [](const std::string& row) {
    return workload_of(parse_csv("type,activation,scales,out_type,m,n,k\n" + row + ",16,16,16\n", "w.csv", "n"))
        .at(0)
        .problem;
  };
  const Problem p = read("E4M3,gelu,vector,f32");
  CHECK(attributes_of(p) == "transa=N transb=N activation=gelu scales=vector out_type=f32 align=16");
  CHECK((problem_of(row_of(p)) == p));
  CHECK((read("e4m3,,,bf16") == read("e4m3,none,none,")));
  CHECK((read("f64,,,f64") == read("f64,,,")));
  CHECK(output_type(read("i8,,,")) == Type::i32);
  for (const auto& [row, cause] : {std::pair("f32,,,f16", "only inputs of 8 or 16 bits give another type than f32"),
                                   {"bf16,,,e4m3", "inputs in bf16 give f32, f16 or bf16"},
                                   {"i8,,,f64", "inputs in i8 give i32, f32, f16 or bf16"},
                                   {"c32,relu,,", "are for real types, not c32"},
                                   {"i8,gelu,,", "set out_type"},
                                   {"i8,,tensor,", "set out_type"}})
    CHECK_THROWS_WITH(read(row), doctest::Contains(cause));

  const Handle handle = Handle::on_host_memory("cpu", plain_options());
  const Descriptor descriptor = descriptor_of(read("e4m3,,,"));
  detail::check(tilefit_desc_set_operand(descriptor.get(), "c", TILEFIT_F32, 0, TILEFIT_PACKED, 0));
  CHECK_THROWS_WITH(ExecutionPlan(handle, descriptor), "gemm: C is f32, and the problem has it in bf16");
}

TEST_CASE("a quantised layer is tuned and measured and then has its winner" * doctest::test_suite("alone")) {
  const User user;
  const Path file =
      user.write("layer.csv", "type,m,n,k,transa,bias,activation,scales\ne4m3,37,21,300,T,row,silu,vector\n");
  user.tune_all({"--device", "cpu", "--workload", file});
  const Json row = user.json({"bench", "--device", "cpu", "--workload", file})["results"].at(0);
  CHECK(row["match"] == "exact");
  CHECK(row["activation"] == "silu");
  CHECK(row["error"].get<double>() <= error_limit);
}

}  // namespace
}  // namespace tilefit::test
