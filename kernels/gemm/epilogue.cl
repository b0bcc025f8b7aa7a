// How a sum over all of k becomes an element of C. Every GEMM goes through here; their own stores only move finished
// values.

// The values of Bias on the host.
#define BY_ROW 1
#define BY_COLUMN 2

// As seen from one place in C.
typedef struct {
  Number alpha;
  Number beta;
  bool ends_sum;  // False where C holds the sum of a part of k. Only alpha and beta apply then.
#if defined(BIAS)
  const GLOBAL Element* bias;
  Size place;  // Within it.
  Size last;
#endif
} Epilogue;

// EPILOGUE_PARAMETERS are what epilogue_arguments passes, after another parameter. EPILOGUE_AT is for a kernel that has
// those, and m, n, alpha and beta.
#if defined(BIAS)
#define EPILOGUE_PARAMETERS , MATRIX(bias)
#define EPILOGUE_AT(matrix, row, column) \
  epilogue_at(alpha, beta, MATRIX_OF(bias, matrix), BIAS == BY_ROW ? row : column, BIAS == BY_ROW ? m : n)
FUNCTION Epilogue epilogue_at(Number alpha, Number beta, const GLOBAL Element* bias, Size place, Size count) {
  const Epilogue epilogue = {alpha, beta, true, bias, place, count - 1};
  return epilogue;
}
#else
#define EPILOGUE_PARAMETERS
#define EPILOGUE_AT(matrix, row, column) epilogue_at(alpha, beta)
FUNCTION Epilogue epilogue_at(Number alpha, Number beta) {
  const Epilogue epilogue = {alpha, beta, true};
  return epilogue;
}
#endif

// A macro, so that it serves a CPU's vectors too.
#define WITH_FACTORS(epilogue, sum, adds_old, old)                                      \
  ((adds_old) ? plus(scaled_by((epilogue).beta, old), scaled_by((epilogue).alpha, sum)) \
              : scaled_by((epilogue).alpha, sum))

// For the element so many rows and columns from the epilogue's place. It may lie outside C. `adds_old` is whether beta
// is not 0, which a kernel may have decided for a whole tile.
FUNCTION Number finish_value(Epilogue epilogue, Number sum, bool adds_old, Number old, int row, int column) {
  Number value = WITH_FACTORS(epilogue, sum, adds_old, old);
#if defined(BIAS)
  const Size index = SMALLER(epilogue.place + (BIAS == BY_ROW ? row : column), epilogue.last);
  if (epilogue.ends_sum) value = plus(value, widen(epilogue.bias[index]));
#endif
  return value;
}

// With beta = 0 the old value is never read. A Hermitian matrix's diagonal `stays_real`.
FUNCTION void store_c(GLOBAL Element* to, Epilogue epilogue, Number sum, int row, int column, bool stays_real) {
  const bool adds_old = !is_zero(epilogue.beta);
  const Number value = finish_value(epilogue, sum, adds_old, adds_old ? widen(*to) : number(0), row, column);
  *to = narrow(stays_real ? number(real_part(value)) : value);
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
