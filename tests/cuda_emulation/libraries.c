/* Stands for cuBLAS and cuSOLVER. The linker gives `note_call` each routine's name: it computes nothing, keeps its
 * arguments, and gives a status that no real call would. */
#include <stdint.h>
#include <string.h>

typedef struct {
  void* stream;
  int pointer_mode;
  int math;
  int multiprocessors;
  int64_t arguments[22];
} Handle;

enum { noted = 99 };

/* NOLINTBEGIN(readability-identifier-naming): NVIDIA's names. */
int cublasGetStream_v2(const Handle* handle, void** stream) { return *stream = handle->stream, 0; }
int cusolverDnGetStream(const Handle* handle, void** stream) { return *stream = handle->stream, 0; }
int cublasGetPointerMode_v2(const Handle* handle, int* mode) { return *mode = handle->pointer_mode, 0; }
int cublasGetMathMode(const Handle* handle, int* math) { return *math = handle->math, 0; }
int cublasGetSmCountTarget(const Handle* handle, int* count) { return *count = handle->multiprocessors, 0; }
int cusolverDnCreate(void) { return 0; }

typedef int64_t Word;

/* Past a routine's own arguments it reads the caller's stack. */
int note_call(Handle* handle, Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k,
              Word l, Word m, Word n, Word o, Word p, Word q, Word r, Word s, Word t, Word u, Word v) {
  const Word all[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v};
  memcpy(handle->arguments, all, sizeof(all));
  return noted;
}

/* As a routine of cuSOLVER's calls cuBLAS. */
typedef int Gemm(Handle*, int, int, int, int, int, const double*, const double*, int, const double*, int, const double*,
                 double*, int);
int solver_multiplies(Gemm* gemm, Handle* handle, int n, const double* a, double* c) {
  const double one = 1;
  return gemm(handle, 0, 0, n, n, n, &one, a, n, a, n, &one, c, n);
}
/* NOLINTEND(readability-identifier-naming) */
