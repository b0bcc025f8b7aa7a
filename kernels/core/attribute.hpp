// A named choice within a problem, such as a transpose. Flags, columns, JSON keys, logs, stored keys and plans'
// descriptors all follow from this one description.
#pragma once

#include <span>

#include "base/text.hpp"
#include "kernels/core/problem.hpp"

namespace tilefit {

struct Attribute {
  enum class Kind {
    basic,     // Always named.
    optional,  // Left out at its first value, so that keys which are older than it keep their text.
    epilogue,  // Optional too. It takes effect once, after all of k.
    internal,  // Optional too. Only another operation's variant sets it.
  };

  std::string_view name;
  std::string_view meaning;  // For messages.
  std::string_view help;     // Of its flag.
  Kind kind = Kind::optional;
  std::span<const std::string_view> values;
  std::span<const std::string_view> marks;  // What each value adds to a description. By default, name and value.
  int usual = 0;                            // Where a user names none.
  double distance = 0;                      // Between two problems that differ in it. Doubling a size counts 1.
  int (*get)(const Problem&);
  void (*set)(Problem&, int);

  bool is_named_in(const Problem& problem) const { return kind == Kind::basic || get(problem) != 0; }
  std::string_view text_in(const Problem& problem) const { return values[get(problem)]; }
  // The problem must have its type.
  void parse_into(Problem& problem, std::string_view text) const {
    set(problem, static_cast<int>(index_of_name(values, meaning, text)));
  }
};

// For an attribute that is kept in Problem::own.
template <size_t Index>
int get_own(const Problem& problem) {
  return problem.own[Index];
}
template <size_t Index>
void set_own(Problem& problem, int value) {
  problem.own[Index] = static_cast<std::uint8_t>(value);
}

// Those of BLAS, and of batches.
namespace attributes {
extern const Attribute transa;
extern const Attribute transb;
extern const Attribute uplo;
extern const Attribute written_triangle;  // `uplo` of an operation that by itself writes all of its output.
extern const Attribute side;
extern const Attribute diag;
extern const Attribute batching;
extern const Attribute grouped;
}  // namespace attributes

}  // namespace tilefit
