// The element type, and what every kernel does with it. Element is what memory holds; Scalar is what arithmetic uses.

#if defined(TYPE_F64)
#define SCALAR_NAME double
#elif defined(TYPE_I8) || defined(TYPE_I32)
#define SCALAR_NAME int
#else
#define SCALAR_NAME float
#endif

#if defined(TYPE_F16) || defined(TYPE_BF16)
#define NARROW_ELEMENTS 1
#define ELEMENT_NAME ushort
typedef unsigned short Element;
#elif defined(TYPE_E4M3) || defined(TYPE_I8)
#define NARROW_ELEMENTS 1
#define ELEMENT_NAME uchar
typedef unsigned char Element;
#else
#define NARROW_ELEMENTS 0
#define ELEMENT_NAME SCALAR_NAME
typedef SCALAR_NAME Element;
#endif

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

typedef SCALAR_NAME Scalar;
typedef JOIN(SCALAR_NAME, 4) Scalar4;

#if defined(__CUDACC__) || defined(__NV_CL_C_VERSION)
FUNCTION float widen_half(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

FUNCTION unsigned short round_to_half(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#else
// Halves are only stored, which needs no extension.
FUNCTION float widen_half(unsigned short bits) { return vload_half(0, (const half*)&bits); }

FUNCTION unsigned short round_to_half(float value) {
  unsigned short bits;
  vstore_half_rte(value, 0, (half*)&bits);
  return bits;
}
#endif

#if defined(TYPE_BF16) || defined(OUT_BF16)
FUNCTION float widen_bf16(unsigned short bits) { return single_of((unsigned)bits << 16); }

// To the nearest, and a tie to even.
FUNCTION unsigned short round_to_bf16(float value) {
  const unsigned bits = bits_of(value);
  return value != value ? 0x7fc0 : (unsigned short)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}
#endif

// The 8-bit types are only read.
#define AS_IT_IS(value) (value)
#if defined(TYPE_F16)
#define widen widen_half
#define narrow round_to_half
#elif defined(TYPE_BF16)
#define widen widen_bf16
#define narrow round_to_bf16
#elif defined(TYPE_E4M3)
// It has no infinity, and its largest pattern is NaN. No step has a subnormal f32, which a device may take for 0.
FUNCTION Scalar widen(Element bits) {
  const unsigned size = bits & 0x7f;
  const unsigned usual = size == 0x7f ? 0x7fc00000 : (size << 20) + (120 << 23);
  return single_of((size < 8 ? bits_of((float)size * 0x1p-9F) : usual) | (unsigned)(bits & 0x80) << 24);
}
#elif defined(TYPE_I8)
FUNCTION Scalar widen(Element bits) { return (signed char)bits; }
#else
#define widen AS_IT_IS
#define narrow AS_IT_IS
#endif

#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) < (b) ? (b) : (a))
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))

// Registers can be indexed only by constants. A CPU has few of them, and compiles such loops slowly.
#if defined(UNROLLED) && UNROLLED
#define UNROLL_ON_GPU UNROLL
#else
#define UNROLL_ON_GPU NO_UNROLL
#endif

// The i-th index of a work-item, where `threads` of them take runs of neighbours in turn, and so touch neighbouring
// words.
FUNCTION unsigned dealt_to(unsigned thread, int threads, int run, int i) {
  return (i / run * threads + thread) * run + i % run;
}

// A batch of column-major matrices, as four parameters. All counts are in elements.
#define MATRIX_WITH(Stored, name) GLOBAL Stored *name, Size name##_offset, Size name##_ld, Size name##_stride
#define MATRIX(name) MATRIX_WITH(Element, name)
#define MATRIX_OF(name, index) (name + name##_offset + (index)*name##_stride)

// The values of Uplo on the host.
#define FULL 0
#define LOWER 1
#define UPPER 2

// Whether any of a block of the output is to be written; its rows and columns include both ends.
FUNCTION bool touches(int uplo, Size first_row, Size last_row, Size first_column, Size last_column) {
  return uplo == FULL || (uplo == LOWER ? last_row >= first_column : first_row <= last_column);
}

FUNCTION bool is_written(int uplo, Size row, Size column) { return touches(uplo, row, row, column, column); }

// read_X and write_X move 1, 2 or 4 values in one access: elements in `global` memory, scalars in `local` memory, and
// scalars in global `scratch` memory. The address must be a multiple of the access's size, and the width a constant.
#define DEFINE_READ(name, SPACE, Held, Stored, VECTOR, in)                   \
  FUNCTION void read_##name(Held* to, const SPACE Stored* from, int width) { \
    if (width == 4) {                                                        \
      const JOIN(VECTOR, 4) v = *(const SPACE JOIN(VECTOR, 4)*)from;         \
      to[0] = in(v.x), to[1] = in(v.y), to[2] = in(v.z), to[3] = in(v.w);    \
    } else if (width == 2) {                                                 \
      const JOIN(VECTOR, 2) v = *(const SPACE JOIN(VECTOR, 2)*)from;         \
      to[0] = in(v.x), to[1] = in(v.y);                                      \
    } else {                                                                 \
      to[0] = in(from[0]);                                                   \
    }                                                                        \
  }
#define DEFINE_WRITE(name, SPACE, Held, Stored, VECTOR, out)                          \
  FUNCTION void write_##name(SPACE Stored* to, const Held* from, int width) {         \
    if (width == 4) {                                                                 \
      JOIN(VECTOR, 4) v;                                                              \
      v.x = out(from[0]), v.y = out(from[1]), v.z = out(from[2]), v.w = out(from[3]); \
      *(SPACE JOIN(VECTOR, 4)*)to = v;                                                \
    } else if (width == 2) {                                                          \
      JOIN(VECTOR, 2) v;                                                              \
      v.x = out(from[0]), v.y = out(from[1]);                                         \
      *(SPACE JOIN(VECTOR, 2)*)to = v;                                                \
    } else {                                                                          \
      to[0] = out(from[0]);                                                           \
    }                                                                                 \
  }
#define DEFINE_ACCESS(name, SPACE, Stored, VECTOR, in, out) \
  DEFINE_READ(name, SPACE, Scalar, Stored, VECTOR, in) DEFINE_WRITE(name, SPACE, Scalar, Stored, VECTOR, out)

#if defined(narrow)
DEFINE_ACCESS(global, GLOBAL, Element, ELEMENT_NAME, widen, narrow)
#else
DEFINE_READ(global, GLOBAL, Scalar, Element, ELEMENT_NAME, widen)
#endif
DEFINE_ACCESS(local, LOCAL, Scalar, SCALAR_NAME, AS_IT_IS, AS_IT_IS)
DEFINE_ACCESS(scratch, GLOBAL, Scalar, SCALAR_NAME, AS_IT_IS, AS_IT_IS)

// Lanes: LANES scalars that a CPU handles in one register, at any address. Only OpenCL has more than one.
#if defined(LANES) && LANES > 1
typedef JOIN(SCALAR_NAME, LANES) Lanes;
#define read_lanes(from) JOIN(vload, LANES)(0, from)
#define write_lanes(to, value) JOIN(vstore, LANES)(value, 0, to)
#else
typedef Scalar Lanes;
#define read_lanes(from) (*(from))
#define write_lanes(to, value) (*(to) = (value))
#endif
