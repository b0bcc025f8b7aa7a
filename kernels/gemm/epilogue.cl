// How a sum over all of k becomes an element of C. Every GEMM goes through here; their own stores only move finished
// values.

// The values of Bias, Activation and Scales on the host.
#define BY_ROW 1
#define BY_COLUMN 2
#define RELU 1
#define GELU 2
#define SILU 3
#define BY_TENSOR 1
#define BY_VECTOR 2

#if defined(BIAS) || defined(SCALES)
#define HAS_VECTORS 1
#endif

// As seen from one place in C.
typedef struct {
  Value alpha;
  Value beta;
  bool ends_sum;  // False where C holds the sum of a part of k. The bias and the activation wait then.
#if defined(HAS_VECTORS)
  Size row;
  Size column;
  Size last_row;
  Size last_column;
#endif
#if defined(BIAS)
  const GLOBAL ElementC* bias;
#endif
#if defined(SCALES)
  bool is_scaled;  // False for a sum that goes to a workspace, and gets its scales later.
  const GLOBAL Real* scale_a;
  const GLOBAL Real* scale_b;
#endif
} Epilogue;

// EPILOGUE_PARAMETERS are what epilogue_arguments passes, after another parameter. EPILOGUE_AT is for a kernel that has
// those, and m, n, alpha and beta.
#if defined(BIAS)
#define BIAS_PARAMETER , MATRIX_C(bias)
#define BIAS_OF(matrix) , MATRIX_OF(bias, matrix)
#else
#define BIAS_PARAMETER
#define BIAS_OF(matrix)
#endif
#if defined(SCALES)
#define SCALE_PARAMETERS , MATRIX_WITH(Real, scale_a), MATRIX_WITH(Real, scale_b)
#define SCALES_OF(matrix) , true, MATRIX_OF(scale_a, matrix), MATRIX_OF(scale_b, matrix)
#else
#define SCALE_PARAMETERS
#define SCALES_OF(matrix)
#endif
#define EPILOGUE_PARAMETERS BIAS_PARAMETER SCALE_PARAMETERS

#if defined(HAS_VECTORS)
#if defined(__CUDACC__)
#define NEW_EPILOGUE Epilogue
#else
#define NEW_EPILOGUE (Epilogue)
#endif
#define EPILOGUE_AT(matrix, row, column) \
  (NEW_EPILOGUE{alpha, beta, true, (Size)(row), (Size)(column), m - 1, n - 1 BIAS_OF(matrix) SCALES_OF(matrix)})

// The element of a vector for a line that is so far from `place`. The last one stands in for those outside C.
#define FOR_LINE(vector, place, last, further) \
  ((vector) + (place) + SMALLER(further, (int)SMALLER((last) - (place), 1 << 30)))
#define FOR_ROW(epilogue, vector, down) FOR_LINE((epilogue).vector, (epilogue).row, (epilogue).last_row, down)
#define FOR_COLUMN(epilogue, vector, across) \
  FOR_LINE((epilogue).vector, (epilogue).column, (epilogue).last_column, across)
#define BIAS_AT(epilogue, down, across) \
  (BIAS == BY_ROW ? FOR_ROW(epilogue, bias, down) : FOR_COLUMN(epilogue, bias, across))
#define SCALE_A_AT(epilogue, down) (SCALES == BY_TENSOR ? (epilogue).scale_a : FOR_ROW(epilogue, scale_a, down))
#define SCALE_B_AT(epilogue, across) (SCALES == BY_TENSOR ? (epilogue).scale_b : FOR_COLUMN(epilogue, scale_b, across))
#else
#define EPILOGUE_AT(matrix, row, column) epilogue_at(alpha, beta)
FUNCTION Epilogue epilogue_at(Value alpha, Value beta) {
  const Epilogue epilogue = {alpha, beta, true};
  return epilogue;
}
#endif

#if defined(ACTIVATION) && ACTIVATION == RELU
FUNCTION Value activated(Value x) { return x < 0 ? 0 : x; }  // A NaN stays one.
#elif defined(ACTIVATION)
#if defined(TYPE_F64)
#define LITERAL(digits) digits
#else
#define LITERAL(digits) digits##F
#endif
#define LOG2_E LITERAL(1.4426950408889634)

// 1 / (1 + 2^exponent)
FUNCTION Value inverse_of_one_plus_power(Value exponent) {
#if (defined(__CUDACC__) || defined(__NV_CL_C_VERSION)) && !defined(TYPE_F64)
  // Each is within two roundings, and a small fraction of the time of the usual function.
  float power;
  float inverse;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(1 + power));
  return inverse;
#else
  return 1 / (1 + exp2(exponent));
#endif
}

// Both are x / (1 + e^-u). For GELU that equals x (1 + tanh(u / 2)) / 2, and does not cancel where x is negative.
FUNCTION Value activated(Value x) {
  const Value linear = -LOG2_E * (ACTIVATION == GELU ? LITERAL(1.5957691216057308) : 1);
  const Value slope = ACTIVATION == GELU ? linear + linear * LITERAL(0.044715) * (x * x) : linear;
  return x * inverse_of_one_plus_power(slope * x);
}
#endif

// A macro, so that it serves a CPU's vectors too.
#define WITH_FACTORS(epilogue, sum, adds_old, old)                                      \
  ((adds_old) ? plus(scaled_by((epilogue).beta, old), scaled_by((epilogue).alpha, sum)) \
              : scaled_by((epilogue).alpha, sum))

// For the element so many rows and columns from the epilogue's place. It may lie outside C. `adds_old` is whether beta
// is not 0, which a kernel may have decided for a whole tile.
FUNCTION Value finish_value(Epilogue epilogue, Value sum, bool adds_old, Value old, int row, int column) {
#if defined(SCALES)
  if (epilogue.is_scaled) sum = times_real(times_real(sum, *SCALE_A_AT(epilogue, row)), *SCALE_B_AT(epilogue, column));
#endif
  Value value = WITH_FACTORS(epilogue, sum, adds_old, old);
#if defined(BIAS)
  if (epilogue.ends_sum) value = plus(value, widen_c(*BIAS_AT(epilogue, row, column)));
#endif
#if defined(ACTIVATION)
  if (epilogue.ends_sum) value = activated(value);
#endif
  return value;
}

// With beta = 0 the old value is never read. A Hermitian matrix's diagonal `stays_real`.
FUNCTION void store_c(GLOBAL ElementC* to, Epilogue epilogue, Number sum, int row, int column, bool stays_real) {
  const bool adds_old = !is_zero(epilogue.beta);
  const Value value = finish_value(epilogue, sum, adds_old, adds_old ? widen_c(*to) : number(0), row, column);
#if CONVERTS_SUMS
  *to = narrow_c(value);
#else
  *to = narrow_c(stays_real ? number(real_part(value)) : value);
#endif
}

#if defined(LANES) && !NARROW_ELEMENTS
// The same for neighbouring rows.
FUNCTION void store_c_lanes(GLOBAL Element* to, Epilogue epilogue, Lanes sums, int row, int column) {
#if defined(HAS_EPILOGUE)
  Scalar each[LANES];
  write_lanes(each, sums);
  for (int lane = 0; lane < LANES; ++lane) store_c(to + lane, epilogue, each[lane], row + lane, column, false);
#else
  write_lanes(to, WITH_FACTORS(epilogue, sums, epilogue.beta != 0, read_lanes(to)));
#endif
}
#endif
