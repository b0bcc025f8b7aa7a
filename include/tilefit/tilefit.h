/* tilefit: tuned GEMM and Cholesky. C99; needs no OpenCL or CUDA header.
 *
 * Every call returns a status, and none prints, exits or throws. Handles are independent of each other. Several
 * threads may share one handle: its calls then run one at a time.
 */
#ifndef TILEFIT_TILEFIT_H
#define TILEFIT_TILEFIT_H

/* NOLINTBEGIN(modernize-*, bugprone-reserved-identifier): this is C, and OpenCL's own names. */

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define TILEFIT_API __attribute__((visibility("default")))
#else
#define TILEFIT_API
#endif

#ifdef __cplusplus
/* A caller in C may pass any int for an enumeration. */
#define TILEFIT_ENUM enum : int
extern "C" {
#else
#define TILEFIT_ENUM enum
#endif

/* What cl_command_queue, cl_mem and cl_event point to. */
struct _cl_command_queue;
struct _cl_mem;
struct _cl_event;
/* What CUstream and cudaStream_t point to. */
struct CUstream_st;

typedef TILEFIT_ENUM{
    TILEFIT_SUCCESS = 0,        TILEFIT_INVALID_ARGUMENT = 1, /* Nothing was enqueued or changed. */
    TILEFIT_UNSUPPORTED = 2,                                  /* Such as f64 on a device without it. */
    TILEFIT_NO_DEVICE = 3,      TILEFIT_OUT_OF_MEMORY = 4,    TILEFIT_BUILD_FAILED = 5, TILEFIT_DEVICE_ERROR = 6,
    TILEFIT_INTERNAL_ERROR = 7, TILEFIT_NOT_PREPARED = 8, /* Only with TILEFIT_COMPILE_NEVER. */
} tilefit_status;

/* These five have the values of CBLAS. */
typedef TILEFIT_ENUM{TILEFIT_ROW_MAJOR = 101, TILEFIT_COLUMN_MAJOR = 102} tilefit_layout;
typedef TILEFIT_ENUM{TILEFIT_NO_TRANS = 111, TILEFIT_TRANS = 112, TILEFIT_CONJ_TRANS = 113} tilefit_transpose;
typedef TILEFIT_ENUM{TILEFIT_UPPER = 121, TILEFIT_LOWER = 122} tilefit_uplo;
typedef TILEFIT_ENUM{TILEFIT_NON_UNIT = 131, TILEFIT_UNIT = 132} tilefit_diagonal;
typedef TILEFIT_ENUM{TILEFIT_LEFT = 141, TILEFIT_RIGHT = 142} tilefit_side;

/* The 16-bit types are for GEMM. Their sums, alpha and beta are f32. A complex element is its real part and
 * then its imaginary part, both f32 or both f64.
 *
 * The 8-bit types are for GEMM's inputs. E4M3 is the Open Compute Project's, without infinities; its sums, alpha and
 * beta are f32, and C is bf16. For I8, those and C are I32. A plan may name another "out_type". */
typedef TILEFIT_ENUM{TILEFIT_F32 = 1, TILEFIT_F64 = 2,  TILEFIT_F16 = 3, TILEFIT_BF16 = 4, TILEFIT_C32 = 5,
                     TILEFIT_C64 = 6, TILEFIT_E4M3 = 7, TILEFIT_I8 = 8,  TILEFIT_I32 = 9} tilefit_type;

/* What f32 calls may trade for speed. Where no kernel makes use of a mode, it means native arithmetic. */
typedef TILEFIT_ENUM{TILEFIT_MATH_NATIVE = 0, TILEFIT_MATH_SPLIT = 1, TILEFIT_MATH_TF32 = 2} tilefit_math;

/* The library's version, such as "1.2.3". */
TILEFIT_API const char* tilefit_version(void);

/* Why this thread's latest failed call failed, naming the argument where one is to blame. */
TILEFIT_API const char* tilefit_last_error(void);

/* ---- Options: read when a handle is made, and free to be destroyed after that. ---- */

typedef struct tilefit_options_s* tilefit_options;

/* Receives one line for each distinct problem, and the warnings that would go to standard error. It must not call the
 * handle. */
typedef void (*tilefit_log_callback)(void* user_data, const char* line);

TILEFIT_API tilefit_status tilefit_options_create(tilefit_options* options);
TILEFIT_API void tilefit_options_destroy(tilefit_options options);

/* Each overrides the environment. An empty path means none. */
TILEFIT_API tilefit_status tilefit_options_set_database(tilefit_options options, const char* path);
TILEFIT_API tilefit_status tilefit_options_set_site_database(tilefit_options options, const char* path);
TILEFIT_API tilefit_status tilefit_options_set_cache(tilefit_options options, const char* folder);
/* With 0, the winners and portfolios that are compiled into the library are not used. */
TILEFIT_API tilefit_status tilefit_options_set_builtin(tilefit_options options, int use);
TILEFIT_API tilefit_status tilefit_options_set_log(tilefit_options options, tilefit_log_callback callback,
                                                   void* user_data);

/* If nonzero, no variable is read, HOME included: the handle has only the databases and the cache that are set here. */
TILEFIT_API tilefit_status tilefit_options_ignore_environment(tilefit_options options, int ignore);

/* With ANY, the default, a vendor's library runs a problem on which tuning found it faster, if it is installed. A
 * handle with a workspace limit, a memory limit or a workspace of the caller's runs only our own kernels. */
typedef TILEFIT_ENUM{TILEFIT_KERNELS_OWN = 0, TILEFIT_KERNELS_ANY = 1} tilefit_kernels;
TILEFIT_API tilefit_status tilefit_options_set_kernels(tilefit_options options, tilefit_kernels kernels);
/* With NEVER, a call takes the best of our own kernels that is in the cache, or fails with TILEFIT_NOT_PREPARED. */
typedef TILEFIT_ENUM{TILEFIT_COMPILE_AS_NEEDED = 0, TILEFIT_COMPILE_NEVER = 1} tilefit_compile;
TILEFIT_API tilefit_status tilefit_options_set_compile(tilefit_options options, tilefit_compile compile);
/* The most device memory that the handle keeps as workspace. Any limit works, 0 too. The default is 64 MiB on a CPU;
 * on a GPU, 1/32 of its memory, from 64 MiB to 1 GiB. A handle allocates only what its calls use. */
TILEFIT_API tilefit_status tilefit_options_set_workspace_limit(tilefit_options options, int64_t bytes);
/* The most device memory that the handle keeps, its workspace included. On host memory, an eighth of it is for the
 * workspace; a GEMM or a batch that does not fit the rest runs in blocks, and any other call fails. The check
 * before a kernel's first use briefly takes a few MiB, also under a limit that is smaller. */
TILEFIT_API tilefit_status tilefit_options_set_memory_limit(tilefit_options options, int64_t bytes);

/* Makes an OpenCL handle use this buffer as its workspace, and allocate none. The handle retains it. */
TILEFIT_API tilefit_status tilefit_options_set_opencl_workspace(tilefit_options options, struct _cl_mem* buffer);
/* The same for a CUDA handle. The memory must be aligned to 256 bytes, and outlive the handle and its queued work. */
TILEFIT_API tilefit_status tilefit_options_set_cuda_workspace(tilefit_options options, void* memory, int64_t bytes);
/* If nonzero, a CUDA handle keeps no workspace. Each call takes one from a memory pool of the handle's, in the order of
 * its stream, so calls on any streams and in any graphs may run at the same time. A captured call adds allocation nodes
 * to its graph. */
TILEFIT_API tilefit_status tilefit_options_set_cuda_pool(tilefit_options options, int use);

/* ---- Handles. `options` may be null. A missing or damaged database is no error: see TILEFIT_QUERY_DATABASE. ---- */

typedef struct tilefit_handle_s* tilefit_handle;

/* Works on buffers of the queue's context, in queue order, and does not wait for the device. Retains the queue. */
TILEFIT_API tilefit_status tilefit_create_opencl(tilefit_handle* handle, struct _cl_command_queue* queue,
                                                 tilefit_options options);

/* Works on device pointers of the stream's context, in stream order, and does not wait for the device. Null is the
 * current context's default stream. The context must outlive the handle, and the stream its calls. A prepared call can
 * be captured in a graph, which is valid as long as the handle lives. */
TILEFIT_API tilefit_status tilefit_create_cuda(tilefit_handle* handle, struct CUstream_st* stream,
                                               tilefit_options options);
/* The same on the default stream of a device's primary context, which is the runtime API's. `device` counts as there.
 */
TILEFIT_API tilefit_status tilefit_create_cuda_device(tilefit_handle* handle, int device, tilefit_options options);
/* Works on host memory; each call returns when its result is there. `device` is an id such as "opencl:0", "gpu", "cpu"
 * or a part of a name. Null means TILEFIT_DEVICE, else the first GPU, else the first device. */
TILEFIT_API tilefit_status tilefit_create_host(tilefit_handle* handle, const char* device, tilefit_options options);

/* Work that is already enqueued still runs. Null is allowed. */
TILEFIT_API void tilefit_destroy(tilefit_handle handle);

TILEFIT_API tilefit_status tilefit_set_math(tilefit_handle handle, tilefit_math math);

/* Adds the handle's further calls to this workload file, in place of TILEFIT_RECORD's. An empty path means none, and
 * null TILEFIT_RECORD's again. A file that cannot be used is an invalid argument. */
TILEFIT_API tilefit_status tilefit_set_record(tilefit_handle handle, const char* path);

/* Waits for the work on the handle's own stream or queue. */
TILEFIT_API tilefit_status tilefit_synchronize(tilefit_handle handle);

/* Host memory that a handle on host memory transfers fastest. It lasts until it is freed, or the handle is destroyed.
 * Through CUDA, memory from cudaMallocHost or cudaHostRegister is as fast. */
TILEFIT_API tilefit_status tilefit_allocate_pinned(tilefit_handle handle, int64_t bytes, void** memory);
TILEFIT_API tilefit_status tilefit_free_pinned(tilefit_handle handle, void* memory);

/* ---- Operands. All counts are in elements. ---- */

typedef TILEFIT_ENUM{TILEFIT_HOST_MEMORY = 1, TILEFIT_OPENCL_MEMORY = 2, TILEFIT_CUDA_MEMORY = 3} tilefit_location;

typedef struct {
  tilefit_location location;
  void* memory;   /* A pointer or a cl_mem. */
  int64_t offset; /* Of the first element. */
  int64_t ld;     /* From one column to the next; from one row to the next in row-major layout. */
  int64_t stride; /* From one matrix of a batch to the next. With 0, all share an input. */
} tilefit_matrix;

static inline tilefit_matrix tilefit_host_matrix(const void* data, int64_t ld, int64_t stride) {
  const tilefit_matrix matrix = {TILEFIT_HOST_MEMORY, (void*)data, 0, ld, stride};
  return matrix;
}

static inline tilefit_matrix tilefit_opencl_matrix(struct _cl_mem* buffer, int64_t offset, int64_t ld, int64_t stride) {
  const tilefit_matrix matrix = {TILEFIT_OPENCL_MEMORY, buffer, offset, ld, stride};
  return matrix;
}

static inline tilefit_matrix tilefit_cuda_matrix(const void* data, int64_t ld, int64_t stride) {
  const tilefit_matrix matrix = {TILEFIT_CUDA_MEMORY, (void*)data, 0, ld, stride};
  return matrix;
}

/* For OpenCL handles. On an out-of-order queue, only these order a call against other work. */
typedef struct {
  uint32_t wait_count;
  struct _cl_event* const* wait_list; /* The call starts after these. */
  struct _cl_event** done;            /* If not null, receives an event for the whole call. The caller releases it. */
} tilefit_events;

/* ---- Calls. `events` may be null. The first call for a problem may compile, and take seconds. ---- */

/* C = alpha op(A) op(B) + beta C for each matrix of the batch, where C is m x n. alpha and beta point to host values
 * of the elements' type, or to floats for a 16-bit type. With beta = 0, C is not read; with alpha = 0 or k = 0, A and B
 * are not. */
TILEFIT_API tilefit_status tilefit_gemm(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                        tilefit_transpose transa, tilefit_transpose transb, int64_t m, int64_t n,
                                        int64_t k, const void* alpha, tilefit_matrix a, tilefit_matrix b,
                                        const void* beta, tilefit_matrix c, int64_t batch,
                                        const tilefit_events* events);

/* Replaces the named triangle of each n x n matrix with its Cholesky factor, and leaves the other alone. A complex
 * matrix is Hermitian, and the imaginary parts of its diagonal are not used.
 *
 * `info` is `batch` consecutive int32_t, in the same kind of memory as A; its ld and stride are not used. Each becomes
 * 0, or the number, from 1, of the matrix's first pivot that is not positive. That is no failure of the call. Such a
 * matrix keeps the factor of its leading info - 1 rows and columns; the rest of its triangle is meaningless. */
TILEFIT_API tilefit_status tilefit_potrf(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                         tilefit_uplo uplo, int64_t n, tilefit_matrix a, tilefit_matrix info,
                                         int64_t batch, const tilefit_events* events);

/* C = alpha op(A) op(A)^T + beta C on the named triangle of C, which is n x n; op(A) is n x k. For real types. */
TILEFIT_API tilefit_status tilefit_syrk(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                        tilefit_uplo uplo, tilefit_transpose trans, int64_t n, int64_t k,
                                        const void* alpha, tilefit_matrix a, const void* beta, tilefit_matrix c,
                                        int64_t batch, const tilefit_events* events);

/* The same with op(A) op(A)^H, for complex types. alpha and beta are real, and so the diagonal becomes. `trans` is
 * TILEFIT_NO_TRANS or TILEFIT_CONJ_TRANS. */
TILEFIT_API tilefit_status tilefit_herk(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                        tilefit_uplo uplo, tilefit_transpose trans, int64_t n, int64_t k,
                                        const void* alpha, tilefit_matrix a, const void* beta, tilefit_matrix c,
                                        int64_t batch, const tilefit_events* events);

/* Replaces B, which is m x n, with the X of op(A) X = alpha B, or of X op(A) = alpha B. A is triangular. With alpha =
 * 0, neither A nor B is read. */
TILEFIT_API tilefit_status tilefit_trsm(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                        tilefit_side side, tilefit_uplo uplo, tilefit_transpose trans,
                                        tilefit_diagonal diagonal, int64_t m, int64_t n, const void* alpha,
                                        tilefit_matrix a, tilefit_matrix b, int64_t batch,
                                        const tilefit_events* events);

/* Replaces B, which is n x nrhs, with the X of A X = B. `a` holds the factor that tilefit_potrf left. */
TILEFIT_API tilefit_status tilefit_potrs(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                         tilefit_uplo uplo, int64_t n, int64_t nrhs, tilefit_matrix a, tilefit_matrix b,
                                         int64_t batch, const tilefit_events* events);

/* tilefit_potrf, and then tilefit_potrs. The call does not wait for `info`, so where that is not 0, the matrix's B is
 * meaningless. */
TILEFIT_API tilefit_status tilefit_posv(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                        tilefit_uplo uplo, int64_t n, int64_t nrhs, tilefit_matrix a, tilefit_matrix b,
                                        tilefit_matrix info, int64_t batch, const tilefit_events* events);

/* The natural logarithm of each matrix's determinant, from the diagonal of its Cholesky factor in `a`. `result` is
 * `batch` consecutive elements, in the same kind of memory as A; its ld and stride are not used. */
TILEFIT_API tilefit_status tilefit_logdet(tilefit_handle handle, tilefit_type type, int64_t n, tilefit_matrix a,
                                          tilefit_matrix result, int64_t batch, const tilefit_events* events);

/* Choose, compile and allocate for a call ahead of time, so that the call does none of it. The operands' memory may be
 * null, which counts as aligned; their offsets, leading dimensions and strides should be the call's, as kernels depend
 * on their alignment. */
TILEFIT_API tilefit_status tilefit_prepare_gemm(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                                tilefit_transpose transa, tilefit_transpose transb, int64_t m,
                                                int64_t n, int64_t k, tilefit_matrix a, tilefit_matrix b,
                                                tilefit_matrix c, int64_t batch);
TILEFIT_API tilefit_status tilefit_prepare_potrf(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                                 tilefit_uplo uplo, int64_t n, tilefit_matrix a, int64_t batch);
TILEFIT_API tilefit_status tilefit_prepare_syrk(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                                tilefit_uplo uplo, tilefit_transpose trans, int64_t n, int64_t k,
                                                tilefit_matrix a, tilefit_matrix c, int64_t batch);
TILEFIT_API tilefit_status tilefit_prepare_herk(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                                tilefit_uplo uplo, tilefit_transpose trans, int64_t n, int64_t k,
                                                tilefit_matrix a, tilefit_matrix c, int64_t batch);
TILEFIT_API tilefit_status tilefit_prepare_trsm(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                                tilefit_side side, tilefit_uplo uplo, tilefit_transpose trans,
                                                tilefit_diagonal diagonal, int64_t m, int64_t n, tilefit_matrix a,
                                                tilefit_matrix b, int64_t batch);
TILEFIT_API tilefit_status tilefit_prepare_potrs(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                                 tilefit_uplo uplo, int64_t n, int64_t nrhs, tilefit_matrix a,
                                                 tilefit_matrix b, int64_t batch);
TILEFIT_API tilefit_status tilefit_prepare_posv(tilefit_handle handle, tilefit_type type, tilefit_layout layout,
                                                tilefit_uplo uplo, int64_t n, int64_t nrhs, tilefit_matrix a,
                                                tilefit_matrix b, int64_t batch);
TILEFIT_API tilefit_status tilefit_prepare_logdet(tilefit_handle handle, tilefit_type type, int64_t n, tilefit_matrix a,
                                                  tilefit_matrix result, int64_t batch);

/* ---- Plans: describe a problem, plan it once, and execute it on any stream or queue. They reach every operation and
 * attribute. An unknown name is an error, whose message lists those that there are. ---- */

typedef struct tilefit_desc_s* tilefit_desc;
typedef struct tilefit_plan_s* tilefit_plan;

/* Operations, sizes and attributes have the names, values and defaults of workload files. */
TILEFIT_API tilefit_status tilefit_desc_create(tilefit_desc* desc, const char* op);
TILEFIT_API void tilefit_desc_destroy(tilefit_desc desc);
/* "m", "n", "k", "batch"; and "align", for all operands that do not have their own. */
TILEFIT_API tilefit_status tilefit_desc_set_int(tilefit_desc desc, const char* name, int64_t value);
/* "type"; "math", by default the handle's; "layout", which is "column_major" or "row_major"; and the operation's
 * attributes, such as "transa". One of these two may be set as well:
 * - "batching" is "strided", "pointers" or "variable". With the second, each matrix operand is bound to an array of
 *   `batch` pointers, in the handle's kind of memory, and its stride and align are not used. OpenCL has no pointers.
 *   With the third, which gemm, potrf, potrs and posv have, the sizes are bounds. Each matrix has its own in the
 *   operands "sizes_m", "sizes_n" and "sizes_k", of int32_t, and its "info" is -2 if one is negative or too large.
 *   GEMM's "grouped" names the one size that varies, where the matrices adjoin along it; that size is then the total.
 * - "other_triangle" is "keep", "zero" or "adjoint": what the rest of a factor or an inverse becomes. */
TILEFIT_API tilefit_status tilefit_desc_set_text(tilefit_desc desc, const char* name, const char* value);
/* `ld` and `stride` are as in tilefit_matrix, so with a stride of 0 the whole batch shares one input. `align` is a
 * power of two that divides the address of the operand's first element, in bytes. With 0, `type` is the problem's, `ld`
 * is tight, and `align` is the descriptor's, by default 16. An operand that is not described has those, and
 * TILEFIT_PACKED. */
#define TILEFIT_PACKED (-1) /* As a stride: each matrix follows the one before it. */
TILEFIT_API tilefit_status tilefit_desc_set_operand(tilefit_desc desc, const char* name, tilefit_type type, int64_t ld,
                                                    int64_t stride, int64_t align);

/* Chooses, compiles and checks. The plan does not need the descriptor any more, and keeps the handle's resources alive.
 */
TILEFIT_API tilefit_status tilefit_plan_create(tilefit_handle handle, tilefit_desc desc, tilefit_plan* plan);
/* Work that is already enqueued still runs. Null is allowed. */
TILEFIT_API void tilefit_plan_destroy(tilefit_plan plan);
/* "workspace_bytes". */
TILEFIT_API tilefit_status tilefit_plan_get_int(tilefit_plan plan, const char* name, int64_t* value);
/* "kernel", "config", "children", "origin", "match", "reason" or "prediction", as for tilefit_query. It lasts as long
 * as the plan. */
TILEFIT_API tilefit_status tilefit_plan_get_text(tilefit_plan plan, const char* name, const char** value);

typedef struct {
  /* Of an operand, as the calls above have it: "a", "b", "c", "info", "result"; or GEMM's "bias", "scale_a" and
   * "scale_b"; or a variable batch's "sizes_m", "sizes_n" and "sizes_k". Or "alpha", "beta". */
  const char* name;
  /* A pointer or a cl_mem, of the handle's kind. alpha and beta are host values, by default 1 and 0. */
  const void* data;
  int64_t offset; /* Of the first element. */
} tilefit_binding;

/* Start from zeros, which mean the handle's own. */
typedef struct {
  size_t size;                     /* sizeof(tilefit_launch). */
  struct CUstream_st* stream;      /* Of the handle's context. To name the default stream, give cudaStreamLegacy. */
  struct _cl_command_queue* queue; /* Of the handle's context and device. */
  /* A pointer that is aligned to 256 bytes, or a cl_mem, with the plan's "workspace_bytes". Another stream or queue
   * than the handle's needs one, unless that is 0 or the handle has a pool. Work that may run at the same time must not
   * share it. */
  void* workspace;
  const tilefit_events* events;
} tilefit_launch;

/* On device memory it never compiles, allocates or waits, whatever alpha is, and can be captured in a CUDA graph. On
 * host memory it is a prepared call. `launch` may be null. Threads may share a plan. */
TILEFIT_API tilefit_status tilefit_execute(tilefit_plan plan, const tilefit_binding* bindings, int count,
                                           const tilefit_launch* launch);

/* ---- Devices. A card that both back ends reach is listed twice. ---- */

typedef struct {
  size_t size; /* The caller sets it to sizeof(tilefit_device_info). */
  char id[32]; /* For tilefit_create_host: "cuda:0". */
  char name[256];
  char backend[16]; /* "cuda" or "opencl". */
  char kind[16];    /* "gpu", "cpu" or "accelerator". */
  int64_t memory_bytes;
  int compute_units;
  int has_f64;
} tilefit_device_info;

/* Having none is no error. */
TILEFIT_API tilefit_status tilefit_device_count(int* count);
TILEFIT_API tilefit_status tilefit_device_get(int index, tilefit_device_info* info);

/* ---- What was chosen, and why. ---- */

typedef TILEFIT_ENUM{
    TILEFIT_QUERY_DEVICE = 0,   /* Its name. */
    TILEFIT_QUERY_DATABASE = 1, /* For each database, how many winners it gave or why it gave none. */
    TILEFIT_QUERY_RECORD = 2,   /* Where TILEFIT_RECORD's calls go, or why they cannot; empty if it is not set. */
    /* The rest describe the handle's latest call or preparation, and are empty if that had nothing to do. */
    TILEFIT_QUERY_KERNEL = 3,
    TILEFIT_QUERY_CONFIG = 4,   /* A JSON object. */
    TILEFIT_QUERY_CHILDREN = 5, /* A JSON object: the kernels of a factorisation's products, by role. */
    TILEFIT_QUERY_ORIGIN = 6,   /* "tuned", "imported", "builtin" or "default". */
    TILEFIT_QUERY_MATCH = 7,    /* "exact", "model", "nearest" or "none". */
    TILEFIT_QUERY_REASON = 8,   /* Which step answered, and what was skipped on the way. */
    /* Of the handle again: why a program or a verdict could not be written to its cache; empty if all were. */
    TILEFIT_QUERY_CACHE = 9,
    /* Of the latest call, if a cost model chose: a JSON object with "predicted_seconds" and "runners_up". Else empty.
     */
    TILEFIT_QUERY_PREDICTION = 10,
} tilefit_query_key;

/* The text lasts until the next call, other than a query, on this handle. */
TILEFIT_API tilefit_status tilefit_query(tilefit_handle handle, tilefit_query_key key, const char** text);

/* The workspace that the latest call or preparation needs. */
TILEFIT_API tilefit_status tilefit_query_workspace(tilefit_handle handle, int64_t* bytes);
/* The device memory that the handle keeps now, for its workspace and for copies of host memory. */
TILEFIT_API tilefit_status tilefit_query_memory(tilefit_handle handle, int64_t* bytes);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, bugprone-reserved-identifier) */

#endif
