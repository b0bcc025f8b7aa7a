#include <bit>
#include <cmath>
#include <numeric>

#include "embedded/kernels/common/sub_group.cl.hpp"
#include "embedded/kernels/gemm/cooperative.cl.hpp"
#include "embedded/kernels/gemm/cooperative_instruction.cl.hpp"
#include "embedded/kernels/gemm/cooperative_operand.cl.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/gemm/grid_costs.hpp"

namespace tilefit {
namespace {

using Family = MatrixInstruction::Family;

// The instruction as cooperative_instruction.cl sees it.
struct Instruction : MatrixInstruction {
  int lanes = 0;
  int element_bytes = 0;

  bool takes_a_by_rows() const { return family == Family::dpas; }
  int unit() const { return max_align / element_bytes; }
  int sums() const { return m * n / lanes; }
  int k_shares() const { return lanes / n / copies; }
  // Of k, in what a lane reads at once.
  int read_depth() const { return std::max(k / k_shares(), unit()); }
  int fragment_k() const { return read_depth() * k_shares(); }
  int a_pack() const { return takes_a_by_rows() ? k / lanes : unit(); }
};

// The device's instructions for a type come with the smallest first.
std::optional<Instruction> instruction_for(Setting setting, int rank) {
  const Type type = setting.problem.type;
  for (const MatrixInstruction& one : setting.device.matrix_instructions) {
    if (!one.function.empty() && one.inputs == name_of(type) && rank-- == 0)
      return Instruction{one, setting.device.sub_group_size, bytes_of(type)};
  }
  return std::nullopt;
}

// A copy costs about as much as this share of the product.
double repacking_cost(const Problem& p) { return 200 / static_cast<double>(p.m) + 200 / static_cast<double>(p.n); }

struct Cooperative {
  int tile_m = 64;
  int tile_n = 64;
  int tile_k = 32;
  int sub_groups_m = 2;
  int sub_groups_n = 2;
  int instruction = 0;  // 1 is the larger one, where there are two.
  int local_buffers = 2;
  int local_pad = 0;  // Units of 16 bytes after each line of a staged step.
  int local_swizzle = 1;
  int repack = 0;          // Whether unaligned operands are copied first.
  int more_registers = 0;  // Whether the compiler is asked for those.
  int tile_order = 8;
  int split_k = 2;

  int part_m() const { return tile_m / sub_groups_m; }
  int part_n() const { return tile_n / sub_groups_n; }
  int threads(const Instruction& i) const { return i.lanes * sub_groups_m * sub_groups_n; }
  Tiling tiling() const { return {tile_m, tile_n, tile_k, tile_order, 1.0 * split_k}; }
  bool repacks(const Problem& p) const { return repack != 0 && p.align < max_align && can_repack(p); }

  Size pool_bytes(const Instruction& i) const {
    const int lines = tile_k / i.a_pack() + tile_k / i.unit();
    return Size{local_buffers} * ((tile_m + tile_n) * tile_k * i.element_bytes + lines * local_pad * max_align);
  }

  // The words that hold sums, fragments and the next step. Addresses and counters take about 40 more.
  int data_registers(const Instruction& i) const {
    const int sums = part_m() * part_n() / i.lanes * std::max(4, i.element_bytes);
    const int fragments = (part_n() / i.n + 2) * i.read_depth() * i.element_bytes;
    return (sums + fragments + (tile_m + tile_n) * tile_k * i.element_bytes / threads(i)) / 4;
  }

  // A compute unit has four sets of registers, which the sub-groups of a large work-group share.
  int registers(const Instruction& i, const DeviceInfo& device) const {
    const int most = device.most_item_registers * (more_registers != 0 ? 2 : 1);
    return i.family == Family::mfma ? most / std::max(1, sub_groups_m * sub_groups_n / 4) : most;
  }
};

class CooperativeVariant final : public VariantOf<Cooperative> {
 public:
  CooperativeVariant()
      : VariantOf({.name = "gemm_cooperative",
                   .scope = variable_gemm_scope(real_types | narrow_types | TypeSet{Type::i8}),
                   .revision = 1,
                   .files = with_grid_files(
                       {embedded::kernels_common_sub_group, embedded::kernels_gemm_cooperative_instruction,
                        embedded::kernels_gemm_cooperative_operand, embedded::kernels_gemm_cooperative}),
                   .helper_files = {split_k_file(), repack_file()},
                   .parameters =
                       {
                           axis("tile_m", &Cooperative::tile_m, {16, 32, 64, 96, 128, 192, 256}),
                           axis("tile_n", &Cooperative::tile_n, {16, 32, 64, 96, 128, 192, 256}),
                           axis("tile_k", &Cooperative::tile_k, {8, 16, 32, 64, 128}),
                           axis("sub_groups_m", &Cooperative::sub_groups_m, {1, 2, 4, 8}),
                           axis("sub_groups_n", &Cooperative::sub_groups_n, {1, 2, 4, 8}),
                           axis("instruction", &Cooperative::instruction, {0, 1}),
                           axis("local_buffers", &Cooperative::local_buffers, {1, 2}),
                           axis("local_pad", &Cooperative::local_pad, {0, 1, 2}),
                           axis("local_swizzle", &Cooperative::local_swizzle, {0, 1}),
                           axis("repack", &Cooperative::repack, {0, 1}),
                           axis("more_registers", &Cooperative::more_registers, {0, 1}),
                           launch_axis("tile_order", &Cooperative::tile_order, {1, 4, 8, 16}),
                           per_call_axis("split_k", &Cooperative::split_k, {0, 1, 2, 3, 4, 6, 8}),
                       },
                   .cost_terms = grid_cost_terms()}) {}

  bool suits(Setting setting) const override {
    return instruction_for(setting, 0) && setting.problem.m * setting.problem.n > 16;
  }

 private:
  static Instruction instruction_of(const Cooperative& t, Setting setting) {
    return instruction_for(setting, t.instruction).value_or(Instruction{});
  }

  Verdict rules(const Cooperative& t, Setting setting) const override {
    const Instruction i = instruction_of(t, setting);
    if (i.lanes == 0) return reject("the device has no such matrix instruction");
    if (has_nothing_to_multiply(setting.problem)) return reject("there is nothing to multiply");
    if (t.tile_m % (i.m * t.sub_groups_m) != 0 || t.tile_n % (i.n * t.sub_groups_n) != 0 ||
        t.tile_k % i.fragment_k() != 0)
      return reject("the instructions do not cover the tile evenly");
    if (t.threads(i) > std::min(512, setting.device.max_group_size)) return reject("the work-group is too large");
    if (t.pool_bytes(i) > setting.device.pool_bytes) return reject("the steps exceed local memory");
    if (t.more_registers != 0 && setting.device.more_registers_option.empty())
      return reject("the compiler has no more registers to give");
    return t.data_registers(i) <= 512 ? accept() : reject("the sums exceed any device's registers");
  }

  Cooperative simplify(Cooperative t, Setting setting) const override {
    const Problem& p = setting.problem;
    if (!t.repacks(p)) t.repack = 0;
    if (p.m <= t.tile_m || p.n <= t.tile_n) t.tile_order = Cooperative{}.tile_order;
    Cooperative usual = t;
    usual.split_k = Cooperative{}.split_k;
    return Grid(usual.tiling(), setting).slices == Grid(t.tiling(), setting).slices ? usual : t;
  }

  Verdict prune(const Cooperative& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const Instruction i = instruction_of(t, setting);
    if (t.tile_m > std::max<Size>(16, 2 * p.m) || t.tile_n > std::max<Size>(16, 2 * p.n))
      return reject("most of the tile lies outside the matrix");
    if (t.repack != 0 && repacking_cost(p) > 1) return reject("a copy would cost more than it can gain");
    if (t.local_pad != 0 && t.local_swizzle != 0) return reject("the padding would undo the swizzle");
    if (t.data_registers(i) + 32 > t.registers(i, setting.device)) return reject("it would spill registers");
    if (t.threads(i) < 32) return reject("the work-group is far from any device's best size");
    const std::vector<Cooperative> best = ranked(setting, 1);
    if (!best.empty() && estimate(t, setting) < 0.5 * estimate(best.front(), setting))
      return reject("its shape wastes much of the device");
    return accept();
  }

  // The faster the units, the more reuse they need.
  double estimate(const Cooperative& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const Grid grid(t.tiling(), setting);
    const int units = setting.device.hardware.compute_units;
    const double speed = 8.0 / bytes_of(p.type);
    const auto rounds = static_cast<double>(ceil_div(grid.items(), units));
    const double busy = grid.balanced(units) * std::sqrt(std::min(1.0, rounds * t.sub_groups_m * t.sub_groups_n / 8));
    const double tile_reuse = 1 / (1 + 8 * speed / t.tile_m + 8 * speed / t.tile_n);
    const double part_reuse = 1 / (1 + 2 * speed / t.part_m() + 2 * speed / t.part_n());
    const double loading = 1 / (1 + (p.align == max_align ? 0 : t.repack != 0 ? repacking_cost(p) : 0.1 * speed));
    return grid.filled() * busy * grid.steady(24 * speed, 64 * speed) * tile_reuse * part_reuse * loading;
  }

  Costs count(const Cooperative& t, Setting setting) const override {
    const Grid grid(t.tiling(), setting);
    return grid_costs(grid, grid.items(), setting.device,
                      t.repacks(setting.problem) ? std::optional(orientation_of(setting.problem)) : std::nullopt);
  }

  // Only shapes that leave half of the registers to the rest, so that no default spills.
  std::vector<Cooperative> ranked(Setting setting, size_t most) const {
    using Shapes = std::vector<std::array<int, 4>>;
    static const Shapes for_wide{{128, 128, 2, 2}, {128, 128, 2, 4}, {128, 64, 2, 2}, {64, 128, 2, 2},
                                 {64, 64, 2, 2},   {128, 32, 4, 1},  {32, 128, 1, 4}, {32, 32, 2, 2},
                                 {64, 16, 4, 1},   {16, 64, 1, 4},   {16, 16, 1, 1}};
    static const Shapes for_narrow{{256, 128, 8, 4}, {128, 128, 4, 4}, {128, 128, 4, 8},
                                   {128, 64, 4, 4},  {64, 64, 4, 4},   {128, 16, 8, 1},
                                   {16, 128, 1, 8},  {32, 32, 4, 2},   {16, 16, 2, 1}};
    const Problem& p = setting.problem;
    const std::optional<Instruction> found = instruction_for(setting, 0);
    if (!found) return {};
    const Instruction& i = *found;
    std::vector<Cooperative> configs;
    for (const auto& [tile_m, tile_n, along_m, along_n] : i.lanes >= 32 ? for_wide : for_narrow) {
      Cooperative t{tile_m, tile_n, std::max(i.fragment_k(), 64 / i.element_bytes), along_m, along_n};
      t.repack = p.align < max_align && p.k >= 256 && repacking_cost(p) < 0.8 / i.element_bytes ? 1 : 0;
      t.more_registers = setting.device.more_registers_option.empty() ? 0 : 1;
      if (t.pool_bytes(i) > setting.device.pool_bytes / 2) t.local_buffers = 1;
      if (2 * t.data_registers(i) <= t.registers(i, setting.device)) configs.push_back(t);
    }
    return best_of(
        configs, most, [&](const Cooperative& t) { return static_cast<bool>(rules(t, setting)); },
        [&](const Cooperative& t) { return estimate(t, setting); });
  }

  // They are few, as a compiler that lacks the instruction refuses each in turn.
  std::vector<Cooperative> suggest(Setting setting) const override {
    std::vector<Cooperative> configs = ranked(setting, 3);
    if (configs.empty()) return configs;
    configs.emplace_back(configs.front()).tile_k *= 2;
    configs.emplace_back(configs.front()).instruction = 1;
    return configs;
  }

  // How a work-item fetches one operand; see Side in cooperative_operand.cl.
  static void define_side(Source& source, const std::string& side, const Cooperative& t, Setting setting, bool is_a) {
    const Problem& p = setting.problem;
    const Instruction i = instruction_of(t, setting);
    const bool along_k = is_a ? a_is_along_k(p) : b_is_along_k(p);
    const int pack = is_a ? i.a_pack() : i.unit();
    const int aligned = t.repacks(p) ? i.unit() : p.align / i.element_bytes;
    const int each = std::max(1, (is_a ? t.tile_m : t.tile_n) * t.tile_k / t.threads(i));
    // A vector along the outer index must not straddle the matrix's edge, unless a copy has padded that.
    const Size extent = t.repacks(p) ? 4 : std::gcd(is_a ? p.m : p.n, Size{4});
    const int width = along_k ? i.unit() : std::gcd(aligned, static_cast<int>(extent));
    // Enough lines to write whole units, if that leaves no work-item idle. A block has at least a word.
    const int wanted = along_k ? i.unit() / pack : pack;
    const int lines = std::clamp(static_cast<int>(std::bit_floor(static_cast<unsigned>(each / width))), 1, wanted);
    source.define(side + "_along_k", along_k ? 1 : 0);
    source.define(side + "_width", width);
    source.define(side + "_lines", std::max(4 / (width * i.element_bytes), lines));
    source.define(side + "_access", std::min(width, aligned));
  }

  void define_derived(Source& source, const Cooperative& t, Setting setting) const override {
    const Instruction i = instruction_of(t, setting);
    source.defines += fmt::format("#define INSTRUCTION_NAME {}\n#define OPERAND_NAME {}\n", i.function, i.element);
    for (const auto& [macro, value] : {std::pair("sub_group", i.lanes),
                                       {"instruction_m", i.m},
                                       {"instruction_n", i.n},
                                       {"instruction_k", i.k},
                                       {"run_of_rows", i.row_run},
                                       {"copies", i.copies},
                                       {"a_by_rows", i.takes_a_by_rows() ? 1 : 0},
                                       {"a_pack", i.a_pack()},
                                       {"takes_modifiers", i.family == Family::mfma ? 1 : 0}}) {
      source.define(macro, value);
    }
    define_side(source, "a", t, setting, true);
    define_side(source, "b", t, setting, false);
    define_output(source, setting.problem, {t.part_m() / i.m * i.sums(), t.part_n() / i.n, std::min(4, i.unit())});
    if (t.more_registers != 0) source.options = setting.device.more_registers_option;
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Cooperative& t = parts.params;
    const Problem& p = parts.setting.problem;
    const Launcher multiply = parts.launcher("gemm_cooperative", t.threads(instruction_of(t, parts.setting)));
    const MakePlan make = [&](const Problem& block, Size limit) {
      return plan_on(Grid(t.tiling(), {block, parts.setting.device}, limit), parts.context.compiler, multiply);
    };
    return t.repacks(p) ? with_repacking(p, orientation_of(p), parts.context, make)
                        : make(p, parts.context.workspace_limit);
  }
};

}  // namespace

const Variant& gemm_cooperative() {
  static const CooperativeVariant variant;
  return variant;
}

}  // namespace tilefit
