// A complex product as a real one of 2m x n x 2k, with as many operations. C and B, read as reals, have each imaginary
// part below its real part; A is copied with a 2 x 2 matrix for each element.
#include <utility>

#include "embedded/kernels/gemm/by_reals.cl.hpp"
#include "kernels/core/choice.hpp"
#include "kernels/core/plan_set.hpp"
#include "kernels/core/variant_of.hpp"
#include "kernels/gemm/epilogue.hpp"
#include "kernels/gemm/repack.hpp"

namespace tilefit {
namespace {

constexpr Size square = 16;

// A triangle's edge would cut through the pairs, so it is taken in panels of so many columns. Each has a rectangle, and
// a square on the diagonal that is computed whole in the workspace.
Size panel_width(const Problem& p) {
  return std::min(p.n, std::clamp<Size>(round_up(std::min(p.m, p.n) / 8, 64), 64, 1024));
}

Problem real_product(const Problem& p, Size m, Size n, Size k) {
  return {.type = real_of(p.type), .m = 2 * m, .n = n, .k = 2 * k, .batch = p.batch, .align = p.align};
}

Matrix as_reals(const Matrix& x) { return {x.memory, 2 * x.offset, 2 * x.ld, 2 * x.stride, x.misalignment}; }

// What the workspace holds for `depth` of k, after the real product's own.
struct Copies {
  Copies(const Problem& p, Size depth)
      : element(bytes_of(p.type)),
        a(workspace_layout(p.m, 2 * depth, false, p.batch, element)),
        b(b_is_along_k(p) ? Layout{} : workspace_layout(p.n, depth, true, p.batch, element)),
        diagonal(p.uplo == Uplo::full ? Layout{}
                                      : workspace_layout(panel_width(p), panel_width(p), false, p.batch, element)) {}

  Size bytes() const {
    return bytes_in_workspace(a, element) + bytes_in_workspace(b, element) + bytes_in_workspace(diagonal, element);
  }

  std::array<Matrix, 3> within(Memory workspace, Size first_byte) const {
    const auto place = [&](const Layout& layout) {
      const Size offset = std::exchange(first_byte, first_byte + bytes_in_workspace(layout, element)) / element;
      return Matrix{workspace, offset, layout.ld, layout.stride};
    };
    return {place(a), place(b), place(diagonal)};
  }

  int element;
  Layout a;
  Layout b;
  Layout diagonal;
};

// The rest is the real product's.
Size share_for_copies(Size workspace_limit) { return workspace_limit / 4 * 3; }

Size depth_that_fits(const Problem& p, Size workspace_limit) {
  Size depth = p.k;
  while (depth > square && Copies(p, depth).bytes() > share_for_copies(workspace_limit)) {
    depth = round_up(ceil_div(depth, 2), square);
  }
  return depth;
}

struct Helpers {
  Launcher embed;
  Launcher merge;
  std::optional<Launcher> finish;  // `merge` with the epilogue, where there is one.
};

class ByRealsPlan final : public Plan {
 public:
  ByRealsPlan(const Problem& p, const Choice& gemm, Helpers helpers, BuildContext context)
      : problem_(p),
        helpers_(std::move(helpers)),
        depth_(depth_that_fits(p, context.workspace_limit)),
        copies_(p, depth_),
        pieces_(pieces_of(p)) {
    context.workspace_limit = std::max<Size>(0, context.workspace_limit - copies_.bytes()) / 256 * 256;
    for (const Size depth : {depth_, (p.k - 1) % depth_ + 1}) {
      for (const Piece& piece : pieces_) {
        const Problem product = real_product(p, piece.rows, piece.columns, depth);
        products_.add(product, [&] { return build_plan(gemm, product, context); });
      }
    }
  }

  void enqueue(Queue& queue, const Operands& x) const override {
    const Problem& p = problem_;
    const auto [a, packed_b, diagonal] = copies_.within(x.workspace, first_byte());
    for (Size first = 0; first < p.k; first += depth_) {
      const Size depth = std::min(depth_, p.k - first);
      embed(queue, p.m, depth, x.alpha, block_of(p, x, {.k = first}).a, p.transa, true, a);
      if (!b_is_along_k(p)) embed(queue, depth, p.n, 1, x.b.from(0, first), p.transb, false, packed_b);
      const Matrix b = b_is_along_k(p) ? x.b.from(first, 0) : packed_b;
      for (const Piece& piece : pieces_) {
        const Matrix c = x.c.from(piece.row, piece.column);
        const Scalar beta = first == 0 ? x.beta : 1;
        const auto multiply = [&, &a = a](const Matrix& into, double real_beta) {
          products_.at(real_product(p, piece.rows, piece.columns, depth))
              .enqueue(queue, {as_reals(a.from(piece.row, 0)),
                               as_reals(b.from(0, piece.column)),
                               as_reals(into),
                               {},
                               1,
                               real_beta,
                               x.workspace});
        };
        if (piece.part != Uplo::full) {
          multiply(diagonal, 0);
          merge(queue, helpers_.merge, piece, diagonal, beta, c);
        } else if (beta.imag() != 0) {
          merge(queue, helpers_.merge, piece, {}, beta, c);
          multiply(c, 1);
        } else {
          multiply(c, beta.real());
        }
      }
    }
    if (helpers_.finish) merge(queue, *helpers_.finish, {0, 0, p.m, p.n, p.uplo}, {}, 1, x.c, epilogue_arguments(p, x));
  }

  Size workspace_bytes() const override { return first_byte() + copies_.bytes(); }

 private:
  struct Piece {
    Size row;
    Size column;
    Size rows;
    Size columns;
    Uplo part = Uplo::full;
  };

  static std::vector<Piece> pieces_of(const Problem& p) {
    if (p.uplo == Uplo::full) return {{0, 0, p.m, p.n}};
    std::vector<Piece> pieces;
    Size first = 0;
    for (; first < std::min(p.m, p.n); first += panel_width(p)) {
      const Size width = std::min(panel_width(p), p.n - first);
      pieces.push_back({first, first, std::min(width, p.m - first), width, p.uplo});
      pieces.push_back(p.uplo == Uplo::lower ? Piece{first + width, first, p.m - first - width, width}
                                             : Piece{0, first, first, width});
    }
    if (p.uplo == Uplo::upper) pieces.push_back({0, first, p.m, p.n - first});
    std::erase_if(pieces, [](const Piece& piece) { return piece.rows <= 0 || piece.columns <= 0; });
    return pieces;
  }

  Size first_byte() const { return round_up(products_.workspace_bytes(), 256); }

  void embed(Queue& queue, Size rows, Size columns, Scalar factor, const Matrix& from, Trans trans, bool doubles,
             const Matrix& to) const {
    helpers_.embed(queue, ceil_div(rows, square) * ceil_div(columns, square) * problem_.batch, rows, columns,
                   scalar_argument(problem_.type, factor), from, int{trans != Trans::none},
                   int{trans == Trans::conjugate}, int{doubles}, to);
  }

  void merge(Queue& queue, const Launcher& kernel, const Piece& piece, const Matrix& product, Scalar beta,
             const Matrix& c, const OptionalMatrices& epilogue = {}) const {
    kernel(queue, ceil_div(piece.rows * piece.columns * problem_.batch, kernel.group_size()), piece.rows, piece.columns,
           problem_.batch, int{product.memory != nullptr}, product, scalar_argument(problem_.type, beta), c,
           static_cast<int>(piece.part), epilogue);
  }

  Problem problem_;
  Helpers helpers_;
  Size depth_;
  Copies copies_;
  std::vector<Piece> pieces_;
  PlanSet products_;
};

struct ByReals {
  int group_size = 64;
};

class ByRealsVariant final : public VariantOf<ByReals> {
 public:
  ByRealsVariant()
      : VariantOf({.name = "gemm_by_reals",
                   .scope = gemm_scope(complex_types),
                   .revision = 1,
                   .files = with_epilogue_files({embedded::kernels_gemm_by_reals}),
                   .parameters = {axis("group_size", &ByReals::group_size, {1, 16, 64, 128, 256})}}) {}

  // The complex kernels have been timed only on NVIDIA's cards. There, the copies pay for a large product in c32.
  bool suits(Setting setting) const override {
    const Problem& p = setting.problem;
    const Size least = std::min(p.m, p.n);
    if (setting.on_cpu()) return is_worth_copying(p);
    if (setting.device.ptx_level == 0) return is_worth_copying(p) && least > 32;
    return p.type == Type::c32 && p.uplo == Uplo::full && least > 1024 && p.k >= 256;
  }

  std::vector<Child> children(const Problem& p) const override {
    return {{"product", real_product(p, p.m, p.uplo == Uplo::full ? p.n : panel_width(p), p.k)}};
  }

 private:
  static bool is_worth_copying(const Problem& p) { return std::min({p.m, p.n, p.k}) > 4 && p.m * p.n > 256; }

  Verdict rules(const ByReals& t, Setting setting) const override {
    if (setting.problem.k == 0) return reject("there is nothing to multiply");
    return t.group_size <= setting.device.max_group_size ? accept() : reject("the work-group is too large");
  }

  double estimate(const ByReals& /*by_reals*/, Setting /*setting*/) const override { return 1; }

  std::vector<ByReals> suggest(Setting setting) const override {
    if (setting.on_cpu()) return {{1}};
    return {{128}, {16}, {1}};
  }

  std::unique_ptr<Plan> plan(const Parts& parts) const override {
    Helpers helpers{parts.launcher("gemm_embed", parts.params.group_size),
                    parts.launcher("gemm_merge", parts.params.group_size)};
    if (const Problem& p = parts.setting.problem; p != without_epilogue(p)) {
      Source finishing = source(parts.choice.config, parts.setting);
      define_epilogue(finishing, p);
      helpers.finish.emplace(parts.context.compiler.program(finishing), "gemm_merge", parts.params.group_size,
                             parts.context.compiler);
    }
    // Blocks of C keep the products deep. A triangle cannot be cut into them.
    const auto least_bytes = [](const Problem& block) {
      return Copies(block, std::min(block.k, block.uplo == Uplo::full ? 256 : square)).bytes();
    };
    return in_blocks(parts.setting.problem, share_for_copies(parts.context.workspace_limit), least_bytes,
                     [&](const Problem& block, Size /*share*/) {
                       return std::make_unique<ByRealsPlan>(block, parts.choice.children.at("product"), helpers,
                                                            parts.context);
                     });
  }
};

}  // namespace

const Variant& gemm_by_reals() {
  static const ByRealsVariant variant;
  return variant;
}

}  // namespace tilefit
