// Plane rotations for an update, and for a downdate hyperbolic ones in their mixed form, which is stable. Each column
// of the factor is turned against each vector, so that the vector's element in the column's diagonal row becomes 0.

#if defined(COMPLEX)
FUNCTION Scalar magnitude(Number a) { return hypot(a.x, a.y); }
#else
#define magnitude fabs
#endif

// Moves the pivot on, and gives whether it is good.
FUNCTION bool find_rotation(Scalar* cosine, Number* sine, Scalar* pivot, Number element) {
  const Scalar old = *pivot;
  const Scalar size = magnitude(element);
  const Scalar next = DOWNDATES ? fabs(old) * sqrt((old - size) / old * ((old + size) / old)) : hypot(old, size);
  const Scalar divisor = DOWNDATES ? old : next;
  *cosine = divisor == 0 ? 1 : (DOWNDATES ? next : old) / divisor;
  *sine = divisor == 0 ? number(0) : over_real(element, divisor);
  *pivot = next;
  return DOWNDATES ? next > 0 : next >= 0 && old == old;
}

// Turns an element of the factor and the vector's in its row. Only a downdate needs the cosine's reciprocal.
FUNCTION void rotate_pair(Number* element, Number* own, Scalar cosine, Scalar secant, Number sine) {
  const Number next = DOWNDATES ? times_real(minus_times(*element, conjugate(sine), *own), secant)
                                : plus_times(times_real(*element, cosine), conjugate(sine), *own);
  *own = minus(times_real(*own, cosine), times(sine, DOWNDATES ? next : *element));
  *element = next;
}
