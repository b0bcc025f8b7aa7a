// Division by a multiplication. The reciprocal of a very large or small number would leave the type's range, so such a
// divisor and its dividends are first brought nearer to 1 by a power of two.

#if defined(TYPE_F64)
#define ROOT_OF_RANGE 0x1p512
#else
#define ROOT_OF_RANGE 0x1p64F
#endif

FUNCTION Scalar scale_for(Number divisor) {
#if defined(COMPLEX)
  const Scalar size = LARGER(fabs(divisor.x), fabs(divisor.y));
#else
  const Scalar size = fabs(divisor);
#endif
  return size > ROOT_OF_RANGE ? 1 / ROOT_OF_RANGE : size < 1 / ROOT_OF_RANGE ? ROOT_OF_RANGE : 1;
}

FUNCTION Number scaled_reciprocal(Number divisor, Scalar scale) { return over(number(1), times_real(divisor, scale)); }

FUNCTION Number divided(Number dividend, Scalar scale, Number reciprocal) {
  return times(times_real(dividend, scale), reciprocal);
}
