#include "kernels/core/attribute.hpp"

namespace tilefit::attributes {
namespace {

using Kind = Attribute::Kind;
using Two = std::array<std::string_view, 2>;
using Three = std::array<std::string_view, 3>;

constexpr Three transposes{"N", "T", "C"};
constexpr Three first_transpose_marks{" N", " T", " C"};
constexpr Three triangles{"", "L", "U"};  // The whole matrix has no name.
constexpr Three triangle_marks{"", " L", " U"};
constexpr Two sides{"L", "R"};
constexpr Two side_marks{"", " right"};
constexpr Two diagonals{"N", "U"};
constexpr Two diagonal_marks{"", " unit"};
constexpr Three batch_forms{"strided", "pointers", "variable"};
constexpr Three batch_form_marks{"", "", " variable"};
constexpr auto grouped_sizes = std::to_array<std::string_view>({"none", "m", "n", "k"});

template <auto Field>
int get(const Problem& problem) {
  return static_cast<int>(problem.*Field);
}

template <auto Field>
void set(Problem& problem, int value) {
  problem.*Field = static_cast<std::remove_reference_t<decltype(problem.*Field)>>(value);
}

// Conjugating a real matrix changes nothing.
template <Trans Problem::*Field>
void set_transpose(Problem& problem, int value) {
  problem.*Field = static_cast<Trans>(value) == Trans::conjugate ? adjoint_in(problem.type) : static_cast<Trans>(value);
}

constexpr Attribute triangle(Kind kind, Uplo usual) {
  return {"uplo", "triangle",          "The triangle",     kind, triangles, triangle_marks, static_cast<int>(usual),
          2,      get<&Problem::uplo>, set<&Problem::uplo>};
}

}  // namespace

constexpr Attribute transa{.name = "transa",
                           .meaning = "transpose",
                           .kind = Kind::basic,
                           .values = transposes,
                           .marks = first_transpose_marks,
                           .distance = 1,
                           .get = get<&Problem::transa>,
                           .set = set_transpose<&Problem::transa>};
constexpr Attribute transb{.name = "transb",
                           .meaning = "transpose",
                           .kind = Kind::basic,
                           .values = transposes,
                           .marks = transposes,
                           .distance = 1,
                           .get = get<&Problem::transb>,
                           .set = set_transpose<&Problem::transb>};
constexpr Attribute uplo = triangle(Kind::basic, Uplo::lower);
constexpr Attribute written_triangle = triangle(Kind::internal, Uplo::full);
constexpr Attribute side{.name = "side",
                         .meaning = "side",
                         .help = "Where A stands in a solve",
                         .kind = Kind::basic,
                         .values = sides,
                         .marks = side_marks,
                         .distance = 4,
                         .get = get<&Problem::side>,
                         .set = set<&Problem::side>};
constexpr Attribute diag{.name = "diag",
                         .meaning = "diagonal",
                         .help = "Whether a triangle's diagonal is taken as ones",
                         .kind = Kind::basic,
                         .values = diagonals,
                         .marks = diagonal_marks,
                         .get = get<&Problem::diagonal>,
                         .set = set<&Problem::diagonal>};
// Matrices that are given by pointers are gathered, so their kernels see a strided batch.
constexpr Attribute batching{.name = "batching",
                             .meaning = "batching",
                             .help = "With variable, each matrix has its own sizes, up to those of --shape",
                             .values = batch_forms,
                             .marks = batch_form_marks,
                             .distance = 8,
                             .get = [](const Problem& p) { return p.is_variable ? 2 : 0; },
                             .set = [](Problem& p, int value) { p.is_variable = value == 2; }};
constexpr Attribute grouped{
    .name = "grouped",
    .meaning = "grouped size",
    .help = "The one size that varies, and along which the matrices adjoin; --shape has its total",
    .values = grouped_sizes,
    .distance = 8,
    .get = [](const Problem& p) { return std::max(0, static_cast<int>(p.grouped) - 1); },
    .set = [](Problem& p, int value) { p.grouped = static_cast<Dimension>(value > 0 ? value + 1 : 0); }};

}  // namespace tilefit::attributes
