// The largest relative difference between a result and `factor` times the expected one, as the bits of a float.
// Where the expected value is poison, anything else in the result counts as `stray_bits`.

FUNCTION bool is_poison(const GLOBAL Element* element) {
#if NARROW_ELEMENTS
  return *element == 0xffff;
#else
  const GLOBAL unsigned* words = (const GLOBAL unsigned*)element;
  return (words[0] & words[sizeof(Element) / 4 - 1]) == 0xffffffffU;
#endif
}

KERNEL(GROUP_SIZE)
compare(Size first_group, Size count, const GLOBAL Element* actual, const GLOBAL Element* expected, Scalar factor,
        Scalar least_scale, unsigned stray_bits, GLOBAL unsigned* worst_bits) {
  const Size first = (first_group + group_index()) * GROUP_ELEMENTS;
  const Size end = SMALLER(first + GROUP_ELEMENTS, count);
  unsigned worst = 0;
  for (Size i = first + thread_index(); i < end; i += GROUP_SIZE) {
#if defined(TYPE_I32)
    const float relative = actual[i] != expected[i] ? 1 : 0;
#else
    const Scalar wanted = factor * widen(expected[i]);
    const float relative = (float)fabs(widen(actual[i]) - wanted) / (float)LARGER(fabs(wanted), least_scale);
#endif
    // As integers, the bits of floats without a sign are in order, and every NaN lies above infinity.
    const unsigned bits =
        is_poison(expected + i) ? (is_poison(actual + i) ? 0 : stray_bits) : bits_of(relative) & 0x7fffffffU;
    worst = LARGER(worst, bits);
  }
  if (worst != 0) raise_to(worst_bits, worst);
}
