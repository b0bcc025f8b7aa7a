// The type of C and of the bias. ElementC is what memory holds. Value is what the epilogue computes in, and Real is a
// part of that. They follow the inputs, unless OUT_F16, OUT_BF16, OUT_F32 or OUT_I32 says otherwise.

#if defined(TYPE_I8) && !defined(OUT_I32)
#define CONVERTS_SUMS 1
#define Value float
#define Real float
#else
#define CONVERTS_SUMS 0
#define Value Number
#define Real Scalar
#endif

#if defined(OUT_F16) || defined(OUT_BF16)
typedef unsigned short ElementC;
#if defined(OUT_F16)
#define widen_c widen_half
#define narrow_c round_to_half
#else
#define widen_c widen_bf16
#define narrow_c round_to_bf16
#endif
DEFINE_READ(c, GLOBAL, float, ElementC, ushort, widen_c)
DEFINE_WRITE(c, GLOBAL, float, ElementC, ushort, narrow_c)
#elif defined(OUT_F32) || defined(OUT_I32)
#if defined(OUT_F32)
#define ElementC float
#else
#define ElementC int
#endif
#define widen_c AS_IT_IS
#define narrow_c AS_IT_IS
DEFINE_READ(c, GLOBAL, ElementC, ElementC, ElementC, AS_IT_IS)
DEFINE_WRITE(c, GLOBAL, ElementC, ElementC, ElementC, AS_IT_IS)
#else
#define ElementC Element
#define widen_c widen
#define narrow_c narrow
#define read_c read_global
#define write_c write_global
#endif

#define MATRIX_C(name) MATRIX_WITH(ElementC, name)
