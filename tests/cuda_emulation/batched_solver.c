/* Stands for cuSOLVER as a peer: its batched Cholesky and solve, for lower triangles in f64. */
#include <cuda.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
  CUstream stream;
} Handle;

enum { lower = 0, not_supported = 9 };

static double* at(double* matrix, int ld, int row, int column) { return matrix + row + (size_t)column * (size_t)ld; }

/* NOLINTBEGIN(readability-identifier-naming): NVIDIA's names. */
int cusolverGetVersion(int* version) { return *version = 12000, 0; }
int cusolverDnCreate(Handle** handle) { return (*handle = calloc(1, sizeof(Handle))) == NULL; }
int cusolverDnDestroy(Handle* handle) { return free(handle), 0; }
int cusolverDnSetStream(Handle* handle, CUstream stream) { return handle->stream = stream, 0; }
int cusolverDnXtrtri_bufferSize(void) { return not_supported; }
int cusolverDnXtrtri(void) { return not_supported; }

int cusolverDnDpotrfBatched(Handle* handle, int uplo, int n, double** matrices, int ld, int* info, int batch) {
  if (uplo != lower || cuStreamSynchronize(handle->stream) != CUDA_SUCCESS) return not_supported;
  for (int matrix = 0; matrix < batch; ++matrix) {
    double* a = matrices[matrix];
    for (int j = 0; j < n; ++j) {
      for (int i = j; i < n; ++i) {
        double rest = *at(a, ld, i, j);
        for (int p = 0; p < j; ++p) rest -= *at(a, ld, i, p) * *at(a, ld, j, p);
        *at(a, ld, i, j) = i == j ? sqrt(rest) : rest / *at(a, ld, j, j);
      }
    }
    info[matrix] = 0;
  }
  return 0;
}

/* The real one too takes a single column. */
int cusolverDnDpotrsBatched(Handle* handle, int uplo, int n, int columns, double** factors, int ld, double** sides,
                            int side_ld, int* info, int batch) {
  if (uplo != lower || columns != 1 || side_ld < n || cuStreamSynchronize(handle->stream) != CUDA_SUCCESS)
    return not_supported;
  for (int matrix = 0; matrix < batch; ++matrix) {
    double* l = factors[matrix];
    double* x = sides[matrix];
    for (int i = 0; i < n; ++i) {
      for (int p = 0; p < i; ++p) x[i] -= *at(l, ld, i, p) * x[p];
      x[i] /= *at(l, ld, i, i);
    }
    for (int i = n - 1; i >= 0; --i) {
      for (int p = i + 1; p < n; ++p) x[i] -= *at(l, ld, p, i) * x[p];
      x[i] /= *at(l, ld, i, i);
    }
  }
  *info = 0;
  return 0;
}
/* NOLINTEND(readability-identifier-naming) */
