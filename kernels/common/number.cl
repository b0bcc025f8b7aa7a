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
#else
typedef Scalar Number;

#define number(real) ((Scalar)(real))
#define real_part AS_IT_IS
#define is_zero(x) ((x) == 0)
#define conjugate AS_IT_IS
#define plus(x, y) ((x) + (y))
#define minus(x, y) ((x) - (y))
#define times(x, y) ((x) * (y))
#define over(x, y) ((x) / (y))
#define times_real times
#define over_real over
#define scaled_by times
#endif

FUNCTION Number conjugate_if(bool condition, Number x) { return condition ? conjugate(x) : x; }
