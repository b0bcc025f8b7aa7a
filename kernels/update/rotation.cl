// Plane rotations for an update, and for a downdate hyperbolic ones in their mixed form, which is stable. Each column
// of the factor is turned against each vector, so that the vector's element in the column's diagonal row becomes 0.

#if defined(COMPLEX)
FUNCTION Scalar magnitude(Number a) { return hypot(a.x, a.y); }
#else
#define magnitude fabs
#endif

// For a sine's square of at most a half. The root of a number just under 1 rounds down more often than up, and a vector
// meets thousands of cosines.
FUNCTION Scalar cosine_near_one(Scalar square) { return 1 - square / (1 + sqrt(1 - square)); }

// Moves the pivot on, and gives whether it is good.
FUNCTION bool find_rotation(Scalar* cosine, Number* sine, Scalar* pivot, Number element) {
  const Scalar old = *pivot;
  const Scalar size = magnitude(element);
#if DOWNDATES
  const Scalar square = size / old * (size / old);
  const Scalar root = square < 0.5F ? cosine_near_one(square) : sqrt((old - size) / old * ((old + size) / old));
  *cosine = old < 0 ? -root : root;
  *sine = over_real(element, old);
  *pivot = fabs(old) * root;
  return *pivot > 0;
#else
  *pivot = hypot(old, size);
  *cosine = *pivot == 0 ? 1 : old / *pivot;
  *sine = *pivot == 0 ? number(0) : over_real(element, *pivot);
  return *pivot >= 0 && old == old;
#endif
}

// Turns an element of the factor and the vector's in its row. Only a downdate needs the cosine's reciprocal.
FUNCTION void rotate_pair(Number* element, Number* own, Scalar cosine, Scalar secant, Number sine) {
  const Number next = DOWNDATES ? times_real(minus_times(*element, conjugate(sine), *own), secant)
                                : plus_times(times_real(*element, cosine), conjugate(sine), *own);
  *own = minus(times_real(*own, cosine), times(sine, DOWNDATES ? next : *element));
  *element = next;
}
