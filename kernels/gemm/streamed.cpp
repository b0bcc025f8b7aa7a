#include <limits>
#include <optional>
#include <tuple>

#include "embedded/kernels/gemm/streamed.cl.hpp"
#include "embedded/kernels/gemm/streamed_copy.cl.hpp"
#include "kernels/common/variable.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/gemm/epilogue.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/gemm/schedule.hpp"

namespace tilefit {
namespace {

constexpr Size line_elements = 32;  // Buffers start on a boundary that suits the widest vectors.
constexpr Size gap_bytes = 1024;    // Between two cores' buffers, so that neither prefetches the other's.
constexpr Size least_slice = 1024;
constexpr Size first_level_bytes = 32 << 10;
// The tile and the block of k, where the vectors lie along k.
constexpr Size dot_rows = 4;
constexpr Size dot_columns = 3;
constexpr Size dot_block_k = 4096;

struct Streamed {
  int lanes = 4;        // Elements in a vector.
  int vectors = 2;      // The register tile is up to this many vectors high,
  int columns = 4;      // and this many columns wide.
  int block_kib = 256;  // Of what should stay in the second-level cache.
  int block_k = 512;
  int stream_k = 64;     // Its value where each step reads another column of a large operand in place.
  int in_place_n = 48;   // A is copied for more columns of C than this,
  int in_place_m = 128;  // and a transposed B for more rows.

  Size rows() const { return Size{lanes} * vectors; }
};

double real(Size count) { return static_cast<double>(count); }

// The size of equal parts of `size` that are no larger than `most`, in multiples of `unit`.
Size even_part(Size size, Size most, Size unit) {
  const Size units = ceil_div(size, unit);
  return ceil_div(units, ceil_div(units, std::max<Size>(1, most / unit))) * unit;
}

// A number for each dimension of a batch of products.
struct Extent {
  Size m = 1;
  Size n = 1;
  Size k = 1;
  Size batch = 1;

  Size product() const { return m * n * k * batch; }
};

Extent largest_part(const Streamed& t, const Problem& p, const Extent& parts) {
  const auto share = [](Size size, Size count, Size unit) {
    return std::min(size, ceil_div(ceil_div(size, unit), count) * unit);
  };
  return {share(p.m, parts.m, t.lanes), share(p.n, parts.n, t.columns), share(p.k, parts.k, t.lanes),
          share(p.batch, parts.batch, 1)};
}

// The check before first use relies on this: a deep problem stays so with a smaller C, or with k cut down to 4096.
bool is_deep(const Problem& p) {
  const Size longer = std::max(p.m, p.n);
  return !p.is_variable && longer <= 256 && p.k >= std::max(16 * longer, 2 * least_slice);
}

Size slices_for(const Problem& p, Size cores, Size room) {
  if (!is_deep(p)) return 1;
  return std::max<Size>(1, std::min({cores / p.batch, p.k / least_slice, room / (p.m * p.n) / p.batch}));
}

// Into how many parts each dimension is cut, for at most one part on each core.
Extent parts_for(const Streamed& t, const Problem& p, Size cores, Size room_for_slices) {
  const Size slices = slices_for(p, cores, room_for_slices);
  cores /= slices;
  Extent best;
  double least = std::numeric_limits<double>::infinity();
  for (const Size matrices : {std::min(p.batch, cores), Size{1}}) {
    for (Size rows = 1; rows <= std::min(cores / matrices, ceil_div(p.m, t.lanes)); ++rows) {
      const Extent parts{rows, std::min(cores / matrices / rows, ceil_div(p.n, t.columns)), slices, matrices};
      const Extent part = largest_part(t, p, parts);
      const double m = real(round_up(part.m, t.lanes));
      const double n = real(round_up(part.n, t.columns));
      // In products of one step along k. Cores that share a column of C take its cache lines from each other.
      const double reading = 16 * (m + n);
      const double sharing = rows > 1 ? 4096 * n / real(std::min<Size>(p.k, t.block_k)) : 0;
      const double cost = (m * n + reading + sharing) * real(part.batch);
      if (cost < least) std::tie(best, least) = std::pair(parts, cost);
    }
  }
  return best;
}

// A few rows leave most lanes empty, so the transposed product is computed, and stored element by element.
bool turns_c(const Streamed& t, const Problem& p) {
  return 4 * p.m <= t.lanes && p.n >= 4 * Size{t.lanes} && p.k >= 32 && p.uplo == Uplo::full && !is_deep(p) &&
         !has_epilogue(p) && !p.is_variable;
}

Problem transposed(Problem p) {
  const auto other = [](Trans trans) { return trans == Trans::none ? Trans::transpose : Trans::none; };
  std::swap(p.m, p.n);
  std::tie(p.transa, p.transb) = std::pair(other(p.transb), other(p.transa));
  return p;
}

// Whether vectors along k take fewer cycles than turning A and multiplying its tiles.
bool multiplies_along_k(const Streamed& t, const Problem& p, const Extent& part) {
  if (!a_is_along_k(p) || !b_is_along_k(p) || part.k < 16 * Size{t.lanes}) return false;
  const double along_k = 12 * real(ceil_div(part.m, dot_rows)) * real(ceil_div(part.n, dot_columns));
  return along_k < real(round_up(part.m, t.lanes)) * (3 + real(round_up(part.n, t.columns)) / 2);
}

// How the cores share a problem, and how each goes through its part. See the kernel for bands and blocks.
struct Walk {
  Walk(const Streamed& t, Setting setting, Size workspace_limit)
      : c_is_turned(turns_c(t, setting.problem)), problem(c_is_turned ? transposed(setting.problem) : setting.problem) {
    const Problem p = typical_of(problem);
    const Size element = bytes_of(p.type);
    buffers_at = schedule_bytes(p) / element;
    const Size gap = gap_bytes / element;
    // Half of the workspace is for slices or a schedule, a quarter for the copies of A, and a quarter for those of B.
    const Size quarter = workspace_limit / element / 4;
    const Size widest = std::max<Size>(t.rows(), t.columns);
    const Size cores = std::clamp<Size>(quarter / (widest * t.lanes + gap), 1,
                                        std::max<Size>(1, setting.device.hardware.compute_units));
    parts = parts_for(t, p, cores, 2 * quarter);
    part = largest_part(t, p, parts);
    const Size room = quarter / parts.product() - gap;
    const Size block = std::min(room, (Size{t.block_kib} << 10) / element);

    const bool a_is_small = part.m <= first_level_bytes / element / part.k;
    a_in_place = !a_is_along_k(p) && (part.n <= t.in_place_n || a_is_small);
    b_in_place = b_is_along_k(p) || part.m <= t.in_place_m;
    const bool streams_a = a_in_place && part.m > t.rows() && !a_is_small;
    const bool streams_b = !b_is_along_k(p) && b_in_place && part.n > 16 * Size{t.columns};
    block_k =
        even_part(part.k, std::min<Size>(streams_a || streams_b ? t.stream_k : t.block_k, room / widest), t.lanes);
    block_m = a_in_place ? t.rows() : even_part(part.m, block / block_k, t.rows());
    if (b_in_place) {
      band_n = streams_b ? even_part(part.n, block / part.m, t.columns) : part.n;
      band_m = a_in_place ? even_part(part.m, block / band_n, t.rows()) : block_m;
    } else {
      // Each band copies A again, so B's copy may reach into the next cache.
      band_n = even_part(part.n, std::min(4 * block, room) / block_k, t.columns);
      band_m = part.m;
    }

    along_k = multiplies_along_k(t, p, part);
    if (along_k) {
      a_in_place = true;
      block_k = even_part(part.k, dot_block_k, t.lanes);
      band_m = block_m = part.m;
    }

    a_buffer = along_k ? 0 : round_up(block_m * block_k, line_elements);
    buffers = a_buffer + gap + (b_in_place ? 0 : round_up(band_n * block_k, line_elements));
    slices_at = buffers_at + buffers * parts.product();
    workspace_bytes = (slices_at + (parts.k > 1 ? parts.k * p.m * p.n * p.batch : 0)) * element;
  }

  bool c_is_turned;
  Problem problem;  // As the kernel sees it.
  Extent parts;
  Extent part;  // The largest.
  bool along_k;
  bool a_in_place;
  bool b_in_place;
  Size band_m;
  Size band_n;
  Size block_m;
  Size block_k;
  Size buffers_at;  // In elements, as are the next three.
  Size a_buffer;
  Size buffers;  // Of one part.
  Size slices_at;
  Size workspace_bytes;
};

// All count what the core with the largest part does. What is read in place arrives during the arithmetic.
constexpr auto streamed_cost_terms = std::to_array<CostTerm>({
    {"vector_steps", CostKind::arithmetic},
    {"tile_steps", CostKind::arithmetic},
    {"aliased_steps", CostKind::arithmetic},
    {"dot_steps", CostKind::arithmetic},
    {"dot_inputs", CostKind::memory},
    {"a_in_place", CostKind::memory},
    {"b_along_k", CostKind::memory},
    {"b_across_k", CostKind::memory},
    {"output_beyond_cache", CostKind::memory},
    {"inputs_beyond_cache", CostKind::serial},
    {"tile_updates", CostKind::serial},
    {"vector_updates", CostKind::serial},
    {"edge_updates", CostKind::serial},
    {"single_updates", CostKind::serial},
    {"a_copied", CostKind::serial},
    {"a_turned", CostKind::serial},
    {"a_gathered", CostKind::serial},
    {"edge_lines", CostKind::serial},
    {"b_copied", CostKind::serial},
    {"blocks", CostKind::serial},
    {"matrices", CostKind::serial},
    {"launches", CostKind::serial},
});

class StreamedVariant final : public VariantOf<Streamed> {
 public:
  StreamedVariant()
      : VariantOf({.name = "gemm_streamed",
                   .scope = variable_gemm_scope(real_types),
                   .revision = 1,
                   .files = with_epilogue_files(
                       with_schedule_files({embedded::kernels_gemm_streamed_copy, embedded::kernels_gemm_streamed})),
                   .parameters =
                       {
                           axis("lanes", &Streamed::lanes, {2, 4, 8, 16}),
                           axis("vectors", &Streamed::vectors, {1, 2, 3, 4}),
                           axis("columns", &Streamed::columns, {2, 3, 4, 5, 6, 8, 12}),
                           launch_axis("block_kib", &Streamed::block_kib, {64, 128, 256, 384, 512}),
                           launch_axis("block_k", &Streamed::block_k, {128, 192, 256, 384, 512, 1024}),
                           launch_axis("stream_k", &Streamed::stream_k, {16, 32, 64, 128}),
                           launch_axis("in_place_n", &Streamed::in_place_n, {12, 24, 48, 96, 192}),
                           launch_axis("in_place_m", &Streamed::in_place_m, {32, 64, 128, 256, 512}),
                       },
                   .cost_terms = streamed_cost_terms}) {}

  // Packing all of both operands pays where each is used many times, and shares a triangle out evenly.
  bool suits(Setting setting) const override {
    const Problem& p = setting.problem;
    return may_stand_in(setting) && (p.is_variable || (p.uplo == Uplo::full ? std::min(p.m, p.n) <= 512 : is_deep(p)));
  }

  bool may_stand_in(Setting setting) const override {
    return setting.problem.m * setting.problem.n > 16 || setting.problem.k >= 64;
  }

 private:
  Verdict rules(const Streamed& t, Setting setting) const override {
    if (const Verdict verdict = check_serial_groups(setting); !verdict) return verdict;
    if (has_nothing_to_multiply(setting.problem)) return reject("there is nothing to multiply");
    if (t.vectors * t.columns > 28) return reject("the sums exceed any processor's registers");
    return accept();
  }

  Verdict prune(const Streamed& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const int native = native_lanes(setting);
    if (t.lanes > native || (t.lanes < native && p.m >= 2 * Size{native}))
      return reject("the vectors do not fill a register");
    if (t.vectors * t.columns < 8 && p.m >= 32 && p.n >= 8) return reject("too few sums to keep the arithmetic busy");
    return accept();
  }

  double estimate(const Streamed& t, Setting setting) const override {
    const Problem& p = setting.problem;
    const auto filled = [](Size size, Size tile) { return real(size) / real(round_up(size, tile)); };
    const double vectors = real(std::min<Size>(t.vectors, ceil_div(p.m, t.lanes)));
    return filled(p.m, t.lanes) * filled(p.n, t.columns) / (1 + 1 / vectors + 1.0 / t.columns);
  }

  Costs count(const Streamed& t, Setting setting) const override {
    const Walk w(t, setting, default_workspace_limit(setting.device));
    const Problem& p = w.problem;
    const double batch = real(w.part.batch);
    const double k = real(w.part.k) * batch;
    const double n = real(w.part.n);
    // A triangle may fill one of several parts.
    const double whole = 2 * real(p.m) * real(p.n) * real(p.k) * real(p.batch);
    const double share = std::min(1.0, ops::gemm.flops(p) / whole * real(w.parts.m * w.parts.n));
    const double m = real(w.part.m);
    const double by_tiles = w.along_k ? 0 : 1;
    const double by_dots = 1 - by_tiles;
    const double panels = by_tiles * real(ceil_div(w.part.n, t.columns)) * share;
    const double vectors = by_tiles * real(ceil_div(w.part.m, t.lanes));
    const double tiles = real(ceil_div(w.part.m, t.rows())) * panels;
    const double dots = by_dots * real(ceil_div(w.part.m, dot_rows)) * real(ceil_div(w.part.n, dot_columns));
    const double blocks_k = real(ceil_div(w.part.k, w.block_k)) * batch;
    const double bands_n = real(ceil_div(w.part.n, w.band_n));
    const double ragged = p.m % t.lanes != 0 ? by_tiles : 0;
    const double diagonal = p.uplo == Uplo::full ? 0 : std::min(m, n) * real(t.rows());
    const double a = vectors * t.lanes * k * bands_n;
    const double b = by_tiles * n * k * real(ceil_div(w.part.m, w.band_m));
    // Columns at a multiple of this distance compete for one set of the first-level cache.
    const bool is_aliased = w.b_in_place && (b_is_along_k(p) ? p.k : p.n) * bytes_of(p.type) % 2048 == 0;
    const auto beyond = [&](double elements, double mib) {
      return std::max(0.0, elements - mib * 0x1p20 / bytes_of(p.type));
    };
    return {vectors * panels * k,
            tiles * k,
            is_aliased ? tiles * k : 0,
            dots * k,
            by_dots * (m + n) * k,
            w.a_in_place ? a : 0,
            b_is_along_k(p) ? b : 0,
            !b_is_along_k(p) && w.b_in_place ? b : 0,
            beyond(m * n * batch * share, 0.5),
            beyond((m + n) * k, 4),
            tiles * blocks_k,
            vectors * n * share * blocks_k,
            ragged * n * blocks_k,
            (w.along_k       ? m * n * t.lanes / 2
             : w.c_is_turned ? m * n
                             : diagonal) *
                blocks_k,
            a_is_along_k(p) || w.a_in_place ? 0 : a,
            a_is_along_k(p) ? a : 0,
            a_is_along_k(p) && p.k < t.lanes ? a : 0,
            a_is_along_k(p) ? 0 : ragged * k * bands_n,
            w.b_in_place ? 0 : b,
            real(ceil_div(w.part.m, w.block_m)) * bands_n * blocks_k,
            batch,
            w.parts.k > 1 ? 2.0 : 1.0};
  }

  // The default is one program for all shapes. Processors with 64-byte vectors have 32 registers, and most others 16.
  std::vector<Streamed> suggest(Setting setting) const override {
    const int lanes = native_lanes(setting);
    if (setting.device.vector_bytes < 64) return {{lanes, 3, 4, 128, 256}, {lanes, 2, 6, 128, 256}};
    std::vector<Streamed> configs{{lanes, 4, 6}, {lanes, 3, 8}, {lanes, 4, 4}};
    if (setting.problem.m < 2 * Size{lanes}) configs.push_back({lanes / 2, 3, 8});
    return configs;
  }

  void define_derived(Source& source, const Streamed& /*streamed*/, Setting setting) const override {
    source.define("dot_rows", dot_rows);
    source.define("dot_columns", dot_columns);
    define_epilogue(source, setting.problem);
    define_batching(source, setting.problem);
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    const Walk walk(parts.params, parts.setting, parts.context.workspace_limit);
    const Launcher multiply = parts.launcher("gemm_streamed", 1);
    std::optional<Launcher> add;
    if (walk.parts.k > 1) add = parts.launcher("gemm_add_slices", 1);
    std::unique_ptr<Plan> product = plan_of(
        [multiply, add, w = walk](Queue& queue, const Operands& x) {
          const Problem& p = w.problem;
          const Matrix& a = w.c_is_turned ? x.b : x.a;
          const Matrix& b = w.c_is_turned ? x.a : x.b;
          multiply(queue, w.parts.product(), p.m, p.n, p.k, p.batch, w.parts.m, w.parts.n, w.parts.k, w.parts.batch,
                   w.band_m, w.band_n, w.block_m, w.block_k, scalar_argument(p.type, x.alpha), a, int{a_is_along_k(p)},
                   int{w.a_in_place}, b, int{b_is_along_k(p)}, int{w.b_in_place}, x.workspace, w.buffers_at, w.a_buffer,
                   w.buffers, w.slices_at, scalar_argument(p.type, x.beta), x.c, int{w.c_is_turned},
                   static_cast<int>(p.uplo), epilogue_arguments(p, x));
          if (!add) return;
          (*add)(queue, p.n * p.batch, p.m, p.n, w.parts.k, scalar_argument(p.type, x.alpha), x.workspace, w.slices_at,
                 scalar_argument(p.type, x.beta), x.c, static_cast<int>(p.uplo), epilogue_arguments(p, x));
        },
        walk.workspace_bytes);
    return after_schedule(walk.problem, walk.band_m, walk.band_n, parts.context.compiler, std::move(product));
  }
};

}  // namespace

const Variant& gemm_streamed() {
  static const StreamedVariant variant;
  return variant;
}

}  // namespace tilefit
