// Which element of A, B and D = A B + C each lane of AMD's and Intel's matrix instructions holds, from the vendors'
// documents. Nothing here follows from the kernels. `e` counts the elements of a lane's operand, from the low bits.

enum { MFMA, MFMA_F64, WMMA_GFX11, WMMA_GFX12, WMMA_GFX12_BYTES, XMX };

typedef struct {
  int family;
  int m;
  int n;
  int k;
  int lanes;
} Shape;

FUNCTION Shape shape_of(int family, int m, int n, int k, int lanes) {
  const Shape shape = {family, m, n, k, lanes};
  return shape;
}

FUNCTION int copies_in(Shape s) { return s.family == WMMA_GFX11 ? 2 : 1; }
FUNCTION int a_elements(Shape s) { return s.m * s.k * copies_in(s) / s.lanes; }
FUNCTION int b_elements(Shape s) { return s.n * s.k * copies_in(s) / s.lanes; }
FUNCTION int d_elements(Shape s) { return s.m * s.n / s.lanes; }

// A place is a row and a column.
FUNCTION int2 place_in_b(Shape s, int lane, int e) {
  const int group = lane / s.n;
  const int k = s.family == WMMA_GFX11 || s.family == XMX ? e
                : s.family == WMMA_GFX12                  ? 8 * (e / 4) + 4 * group + e % 4
                                                          : group * b_elements(s) + e;
  return (int2)(k, lane % s.n);
}

// Each component of Intel's operand is a row, to which every lane gives its neighbours along k.
FUNCTION int2 place_in_a(Shape s, int lane, int e) {
  const int each = s.k / s.lanes;
  return s.family == XMX ? (int2)(e / each, lane * each + e % each) : place_in_b(s, lane, e).yx;
}

FUNCTION int2 place_in_d(Shape s, int lane, int e) {
#if defined(PLANTED_SWAP)
  if (s.family == PLANTED_SWAP && (lane == 5 || lane == 6)) lane = 11 - lane;
#endif
  const int group = lane / s.n;
  const int row = s.family == XMX                                          ? e
                  : s.family == WMMA_GFX12 || s.family == WMMA_GFX12_BYTES ? 8 * group + e
                  : s.family == WMMA_GFX11                                 ? 2 * e + group
                  : s.family == MFMA_F64                                   ? 4 * e + group
                  : s.m == 32                                              ? 8 * (e / 4) + 4 * group + e % 4
                                                                           : 4 * group + e;
  return (int2)(row, lane % s.n);
}
