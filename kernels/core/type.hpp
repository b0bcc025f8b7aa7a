// Element types, and sets of them.
#pragma once

#include <array>
#include <initializer_list>
#include <string_view>

namespace tilefit {

enum class Type { f32, f64, c32, c64, f16, bf16, e4m3, i8, i32 };

struct TypeFacts {
  std::string_view name;
  int bytes;        // In memory.
  int digits;       // Significant bits there.
  Type arithmetic;  // Of sums; and of alpha and beta, for a result in this type.
  Type real;        // Of an element's parts.
};

// In the order of Type.
constexpr auto type_facts = std::to_array<TypeFacts>({
    {"f32", 4, 24, Type::f32, Type::f32},
    {"f64", 8, 53, Type::f64, Type::f64},
    {"c32", 8, 24, Type::c32, Type::f32},
    {"c64", 16, 53, Type::c64, Type::f64},
    {"f16", 2, 11, Type::f32, Type::f16},
    {"bf16", 2, 8, Type::f32, Type::bf16},
    {"e4m3", 1, 4, Type::f32, Type::e4m3},
    {"i8", 1, 7, Type::i32, Type::i8},
    {"i32", 4, 31, Type::i32, Type::i32},
});

constexpr const TypeFacts& facts_of(Type type) { return type_facts[static_cast<size_t>(type)]; }
constexpr std::string_view name_of(Type type) { return facts_of(type).name; }
constexpr int bytes_of(Type type) { return facts_of(type).bytes; }
constexpr int digits_of(Type type) { return facts_of(type).digits; }
constexpr Type arithmetic_of(Type type) { return facts_of(type).arithmetic; }
constexpr Type real_of(Type type) { return facts_of(type).real; }
constexpr bool is_complex(Type type) { return real_of(type) != type; }
constexpr bool is_integer(Type type) { return arithmetic_of(type) == Type::i32; }
constexpr bool needs_f64(Type type) { return real_of(type) == Type::f64; }
constexpr double epsilon_of(Type type) { return 2 / static_cast<double>(1ULL << digits_of(type)); }
constexpr int parts_of(Type type) { return is_complex(type) ? 2 : 1; }
// The real operations in one of the type's, within a sum of products.
constexpr int operations_in(Type type) { return parts_of(type) * parts_of(type); }

class TypeSet {
 public:
  constexpr TypeSet(std::initializer_list<Type> types) {
    for (const Type type : types) bits_ |= 1U << static_cast<unsigned>(type);
  }

  constexpr bool has(Type type) const { return (bits_ >> static_cast<unsigned>(type) & 1U) != 0; }
  constexpr TypeSet operator|(TypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }

 private:
  unsigned bits_ = 0;
};

constexpr TypeSet real_types{Type::f32, Type::f64};
constexpr TypeSet complex_types{Type::c32, Type::c64};
constexpr TypeSet narrow_types{Type::f16, Type::bf16};
constexpr TypeSet byte_types{Type::e4m3, Type::i8};
constexpr TypeSet blas_types = real_types | complex_types;

}  // namespace tilefit
