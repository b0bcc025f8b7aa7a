// Arithmetic on a Number, which is a Scalar or, with COMPLEX, a pair of them. It lets one kernel serve both. From here
// on, an Element is a whole complex value too.

#if defined(COMPLEX)
// Not a struct, which Mesa 25.0 miscompiles.
typedef JOIN(SCALAR_NAME, 2) Number;

#define Element Number

FUNCTION Number pair(Scalar real, Scalar imaginary) {
  const Number x = {real, imaginary};
  return x;
}

FUNCTION Number number(Scalar real) { return pair(real, 0); }
FUNCTION Scalar real_part(Number a) { return a.x; }
FUNCTION bool is_zero(Number a) { return a.x == 0 && a.y == 0; }
FUNCTION Number conjugate(Number a) { return pair(a.x, -a.y); }
FUNCTION Number plus(Number a, Number b) { return pair(a.x + b.x, a.y + b.y); }
FUNCTION Number minus(Number a, Number b) { return pair(a.x - b.x, a.y - b.y); }
FUNCTION Number times_real(Number a, Scalar b) { return pair(a.x * b, a.y * b); }
FUNCTION Number over_real(Number a, Scalar b) { return pair(a.x / b, a.y / b); }

FUNCTION Number times(Number a, Number b) { return pair(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

// Each is four fused operations.
FUNCTION Number plus_times(Number sum, Number a, Number b) {
  return pair(sum.x + a.x * b.x - a.y * b.y, sum.y + a.x * b.y + a.y * b.x);
}
FUNCTION Number minus_times(Number sum, Number a, Number b) { return plus_times(sum, pair(-a.x, -a.y), b); }

// Both are first divided by the divisor's larger part, so that no square or product leaves the type's range unless the
// quotient does. That alone can make a part of the dividend twice as large as the quotient's.
FUNCTION Number over(Number a, Number b) {
  const Scalar size = LARGER(fabs(b.x), fabs(b.y));
  const Scalar headroom = size < 1 ? 2 : 1;
  const Number near_one = over_real(b, size);
  const Number inverse = over_real(conjugate(near_one), real_part(times(near_one, conjugate(near_one))));
  return times_real(times(over_real(a, headroom * size), inverse), headroom);
}

// For alpha and beta: a real one keeps the two parts of `a` apart, also where one of them is not finite.
FUNCTION Number scaled_by(Number factor, Number a) {
  return factor.y == 0 ? times_real(a, factor.x) : times(factor, a);
}

// The accesses of element.cl, for one or two Numbers.
#define DEFINE_PAIR_ACCESS(name, SPACE)                                                   \
  FUNCTION void read_##name##_pairs(Number* to, const SPACE Number* from, int width) {    \
    Scalar parts[4];                                                                      \
    read_##name(parts, (const SPACE Scalar*)from, 2 * width);                             \
    to[0] = pair(parts[0], parts[1]);                                                     \
    if (width == 2) to[1] = pair(parts[2], parts[3]);                                     \
  }                                                                                       \
  FUNCTION void write_##name##_pairs(SPACE Number* to, const Number* from, int width) {   \
    const Scalar parts[4] = {from[0].x, from[0].y, from[width - 1].x, from[width - 1].y}; \
    write_##name((SPACE Scalar*)to, parts, 2 * width);                                    \
  }

DEFINE_PAIR_ACCESS(global, GLOBAL)
DEFINE_PAIR_ACCESS(local, LOCAL)
#define read_global read_global_pairs
#define write_global write_global_pairs
#define read_local read_local_pairs
#define write_local write_local_pairs
#define read_scratch read_global_pairs
#define write_scratch write_global_pairs
#else
typedef Scalar Number;

#define number(real) ((Scalar)(real))
#define real_part AS_IT_IS
#define is_zero(x) ((x) == 0)
#define conjugate AS_IT_IS
#define plus(x, y) ((x) + (y))
#define minus(x, y) ((x) - (y))
#define times(x, y) ((x) * (y))
#define plus_times(sum, x, y) ((sum) + (x) * (y))
#define minus_times(sum, x, y) ((sum) - (x) * (y))
#define over(x, y) ((x) / (y))
#define times_real times
#define over_real over
#define scaled_by times
#endif

FUNCTION Number conjugate_if(bool condition, Number x) { return condition ? conjugate(x) : x; }
