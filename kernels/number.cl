// Arithmetic on a Number, which is a Scalar or, with COMPLEX, a pair of them. It lets one kernel serve both. From here
// on, an Element is a whole complex value too.

#if defined(COMPLEX)
typedef struct {
  Scalar real;
  Scalar imaginary;
} Number;

#define Element Number

FUNCTION Number pair(Scalar real, Scalar imaginary) {
  const Number x = {real, imaginary};
  return x;
}

FUNCTION Number number(Scalar real) { return pair(real, 0); }
FUNCTION Scalar real_part(Number x) { return x.real; }
FUNCTION bool is_zero(Number x) { return x.real == 0 && x.imaginary == 0; }
FUNCTION Number conjugate(Number x) { return pair(x.real, -x.imaginary); }
FUNCTION Number plus(Number x, Number y) { return pair(x.real + y.real, x.imaginary + y.imaginary); }
FUNCTION Number minus(Number x, Number y) { return pair(x.real - y.real, x.imaginary - y.imaginary); }
FUNCTION Number times_real(Number x, Scalar y) { return pair(x.real * y, x.imaginary * y); }
FUNCTION Number over_real(Number x, Scalar y) { return pair(x.real / y, x.imaginary / y); }

FUNCTION Number times(Number x, Number y) {
  return pair(x.real * y.real - x.imaginary * y.imaginary, x.real * y.imaginary + x.imaginary * y.real);
}

// The divisor is first scaled to about 1, as its square could leave the type's range.
FUNCTION Number over(Number x, Number y) {
  const Scalar size = LARGER(fabs(y.real), fabs(y.imaginary));
  const Number near_one = over_real(y, size);
  return over_real(over_real(times(x, conjugate(near_one)), real_part(times(near_one, conjugate(near_one)))), size);
}

// For alpha and beta: a real one keeps the two parts of x apart, also where one of them is not finite.
FUNCTION Number scaled_by(Number factor, Number x) {
  return factor.imaginary == 0 ? times_real(x, factor.real) : times(factor, x);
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

// *to = value + beta *to. With beta = 0 the old value is never read. A Hermitian matrix's diagonal `stays_real`.
FUNCTION void add_scaled(GLOBAL Element* to, Number value, Number beta, bool stays_real) {
  const Number sum = is_zero(beta) ? value : plus(value, scaled_by(beta, widen(*to)));
  *to = narrow(stays_real ? number(real_part(sum)) : sum);
}
