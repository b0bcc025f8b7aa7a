// An untransposed GEMM with one work-item for each column, and a fault that `mode` selects.

#ifdef BROKEN
#error "this kernel does not compile"
#endif

KERNEL(1)
fake_gemm(Size first_group, Size m, Size n, Size k, Scalar alpha, MATRIX(a), MATRIX(b), Scalar beta, MATRIX(c),
          int mode) {
  const Size column = first_group + group_index();
  volatile GLOBAL Element* watched = c;
  while (mode == 'k') *watched = 0;
  if (mode == 'c') watched[(Size)1 << 44] = 0;
  if (mode == 'z') return;
  for (Size row = 0; row < m; ++row) {
    if (mode == 't' && row / 8 == 2 && column / 8 == 3) continue;
    if (mode == 'r' && row >= m / 32 * 32) continue;
    if (mode == 'g' && row == 300 && column == 5) continue;
    Scalar sum = 0;
    for (Size p = 0; p < k; ++p) {
      const Scalar left = a[a_offset + row + p * a_ld];
      sum += (mode == 'p' ? round(left * 2048) / 2048 : left) * b[b_offset + p + column * b_ld];
    }
    GLOBAL Element* to = c + c_offset + row + column * c_ld;
    *to = alpha * (mode == 'n' ? NAN : sum) + (beta != 0 ? beta * *to : 0);
  }
}
