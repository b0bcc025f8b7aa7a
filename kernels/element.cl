// The element type, and what every kernel does with it. Element is what memory holds; Scalar is what arithmetic uses.

#if defined(TYPE_F32)
#define SCALAR_NAME float
#elif defined(TYPE_F64)
#define SCALAR_NAME double
#endif

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

typedef SCALAR_NAME Element;
typedef SCALAR_NAME Scalar;
typedef JOIN(SCALAR_NAME, 2) Scalar2;
typedef JOIN(SCALAR_NAME, 4) Scalar4;

#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) < (b) ? (b) : (a))
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))

// A batch of column-major matrices, as four parameters. All counts are in elements.
#define MATRIX(name) GLOBAL Element *name, Size name##_offset, Size name##_ld, Size name##_stride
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

// With beta = 0 the old value is never read.
FUNCTION void update(GLOBAL Element* to, Scalar alpha, Scalar sum, Scalar beta) {
  *to = beta == 0 ? alpha * sum : alpha * sum + beta * *to;
}

// read_global, write_global, read_local and write_local move 1, 2 or 4 elements in one access. The address must be a
// multiple of the access's size, and the width a constant. OpenCL C needs one function for each address space.
#define DEFINE_ACCESS(space, SPACE)                                               \
  FUNCTION void read_##space(Scalar* to, const SPACE Element* from, int width) {  \
    if (width == 4) {                                                             \
      const Scalar4 v = *(const SPACE Scalar4*)from;                              \
      to[0] = v.x, to[1] = v.y, to[2] = v.z, to[3] = v.w;                         \
    } else if (width == 2) {                                                      \
      const Scalar2 v = *(const SPACE Scalar2*)from;                              \
      to[0] = v.x, to[1] = v.y;                                                   \
    } else {                                                                      \
      to[0] = from[0];                                                            \
    }                                                                             \
  }                                                                               \
  FUNCTION void write_##space(SPACE Element* to, const Scalar* from, int width) { \
    if (width == 4) {                                                             \
      Scalar4 v;                                                                  \
      v.x = from[0], v.y = from[1], v.z = from[2], v.w = from[3];                 \
      *(SPACE Scalar4*)to = v;                                                    \
    } else if (width == 2) {                                                      \
      Scalar2 v;                                                                  \
      v.x = from[0], v.y = from[1];                                               \
      *(SPACE Scalar2*)to = v;                                                    \
    } else {                                                                      \
      to[0] = from[0];                                                            \
    }                                                                             \
  }

DEFINE_ACCESS(global, GLOBAL)
DEFINE_ACCESS(local, LOCAL)

// Lanes: LANES elements that a CPU handles in one register, at any address. Only OpenCL has more than one.
#if defined(LANES) && LANES > 1
typedef JOIN(SCALAR_NAME, LANES) Lanes;
#define read_lanes(from) JOIN(vload, LANES)(0, from)
#define write_lanes(to, value) JOIN(vstore, LANES)(value, 0, to)
#else
typedef Scalar Lanes;
#define read_lanes(from) (*(from))
#define write_lanes(to, value) (*(to) = (value))
#endif
