/* A program that has set its process up in its own way. Each word is a step; see `steps` at the end. Each call of
 * tilefit prints "right", "wrong" or "status: " and the error. Anything else that is printed is harm. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tilefit/tilefit.h>
#include <unistd.h>

enum { order = 40, threads = 4, hang_seconds = 120 };

static void report(tilefit_status status, int is_right) {
  if (status != TILEFIT_SUCCESS) printf("status: %s\n", tilefit_last_error());
  if (status == TILEFIT_SUCCESS) puts(is_right ? "right" : "wrong");
  fflush(stdout);
}

static void require(int holds, const char* what) {
  if (!holds) printf("harm: %s\n", what);
}

static tilefit_handle* kept_handle(void) {
  static tilefit_handle handle;
  return &handle;
}

/* Of 4 I. */
static void factor_with(tilefit_handle* handle, int n, cl_command_queue queue) {
  float* a = calloc((size_t)n * n, sizeof(float));
  for (int i = 0; i < n; ++i) a[i * n + i] = 4;
  int32_t* info = calloc(1, sizeof(int32_t));
  tilefit_matrix given[2] = {tilefit_host_matrix(a, n, 0), tilefit_host_matrix(info, 1, 0)};
  if (queue != NULL) {
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    for (int i = 0; i < 2; ++i) {
      given[i].location = TILEFIT_OPENCL_MEMORY;
      given[i].memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, i == 0 ? 4 * n * n : 4, given[i].memory, NULL);
    }
  }
  tilefit_status status = TILEFIT_SUCCESS;
  if (*handle == NULL)
    status = queue ? tilefit_create_opencl(handle, queue, NULL) : tilefit_create_host(handle, "cpu", NULL);
  if (status == TILEFIT_SUCCESS)
    status = tilefit_potrf(*handle, TILEFIT_F32, TILEFIT_COLUMN_MAJOR, TILEFIT_LOWER, n, given[0], given[1], 1, NULL);
  if (status == TILEFIT_SUCCESS && queue != NULL)
    clEnqueueReadBuffer(queue, given[0].memory, CL_TRUE, 0, sizeof(float) * n * n, a, 0, NULL, NULL);
  int is_right = *info == 0;
  for (int i = 0; i < n; ++i) is_right = is_right && a[i * n + i] == 2;
  report(status, is_right);
  free(a);
  free(info);
}

static void factor(void) { factor_with(kept_handle(), order, NULL); }
static void factor_another(void) { factor_with(kept_handle(), order + 1, NULL); }

static void* factor_anew_in_thread(void* barrier) {
  if (barrier != NULL) pthread_barrier_wait(barrier);
  tilefit_handle handle = NULL;
  factor_with(&handle, order, NULL);
  tilefit_destroy(handle);
  return NULL;
}

static void factor_anew(void) { factor_anew_in_thread(NULL); }

static cl_command_queue own_queue(void) {
  static cl_command_queue queue;
  cl_platform_id platforms[16];
  cl_uint count = 0;
  if (queue == NULL) clGetPlatformIDs(16, platforms, &count);
  for (cl_uint i = 0; i < count && queue == NULL; ++i) {
    cl_device_id device = NULL;
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS)
      queue = clCreateCommandQueue(clCreateContext(NULL, 1, &device, NULL, NULL, NULL), device, 0, NULL);
  }
  return queue;
}

static void start_driver(void) { require(own_queue() != NULL, "there is no queue"); }
static void factor_on_own_queue(void) { factor_with(kept_handle(), order, own_queue()); }

/* Ones times ones, through the drop-in, which must be preloaded. */
static void multiply_by_blas(void) {
  enum { n = 8 };
  double ones[n * n];
  double product[n * n];
  for (int i = 0; i < n * n; ++i) ones[i] = 1, product[i] = 0;
  const int size = n;
  void (*dgemm)(const char*, const char*, const int*, const int*, const int*, const double*, const double*, const int*,
                const double*, const int*, const double*, double*, const int*) = NULL;
  *(void**)&dgemm = dlsym(RTLD_DEFAULT, "dgemm_");
  dgemm("N", "N", &size, &size, &size, ones, ones, &size, ones, &size, ones, product, &size);
  report(TILEFIT_SUCCESS, product[0] == n && product[n * n - 1] == n);
}

static void run_threads(int count, size_t stack_bytes, int cancels) {
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, NULL, count + 1);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_bytes > 0) pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t all[threads];
  for (int i = 0; i < count; ++i) pthread_create(&all[i], &attributes, factor_anew_in_thread, &barrier);
  if (cancels) pthread_cancel(all[0]);
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < count; ++i) pthread_join(all[i], NULL);
}

static void factor_in_threads(void) { run_threads(threads, 0, 0); }
static void factor_on_small_stack(void) { run_threads(1, 64 << 10, 0); }
static void factor_while_cancelled(void) { run_threads(1, 0, 1); }

static void on_signal(int signal) { (void)signal; }

static void reap(int signal) {
  while (signal == SIGCHLD && waitpid(-1, NULL, WNOHANG) > 0) {
  }
}

static void set_handlers(void) {
  const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGFPE, SIGPIPE, SIGQUIT, SIGBUS};
  for (size_t i = 0; i < sizeof signals / sizeof *signals; ++i) signal(signals[i], on_signal);
}

static void ignore_children(void) { signal(SIGCHLD, SIG_IGN); }
static void reap_children(void) { signal(SIGCHLD, reap); }
static void trap(void) { feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW); }
static void trap_all(void) { feenableexcept(FE_ALL_EXCEPT); }
static void round_up(void) { fesetround(FE_UPWARD); }
static void factor_at_exit(void) { atexit(factor_another); }
static void destroy(void) { tilefit_destroy(*kept_handle()); }

/* The child takes the remaining steps. */
static void go_on_in_child(void) {
  const pid_t child = fork();
  if (child == 0) alarm(hang_seconds);
  if (child == 0) return;
  int status = 0;
  waitpid(child, &status, 0);
  require(status == 0, "the child did not end well");
  exit(0);
}

/* A signal that all the program's threads block must stay pending, and not go to a driver's. */
static void await_signal(void) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &wanted, NULL);
  kill(getpid(), SIGTERM);
  require(sigwaitinfo(&wanted, NULL) == SIGTERM, "the signal was lost");
  pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);
}

struct State {
  sighandler_t handlers[NSIG];
  int is_blocked[NSIG];
  void* signal_stack;
  size_t thread_stack_bytes;
  int floats[3];
};

static void look_at(struct State* state) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action = {0};
    sigaction(signal, NULL, &action);
    state->handlers[signal] = action.sa_handler;
    state->is_blocked[signal] = sigismember(&mask, signal);
  }
  stack_t stack;
  sigaltstack(NULL, &stack);
  state->signal_stack = stack.ss_sp;
  pthread_attr_t attributes;
  pthread_getattr_default_np(&attributes);
  pthread_attr_getstacksize(&attributes, &state->thread_stack_bytes);
  pthread_attr_destroy(&attributes);
  state->floats[0] = fegetexcept();
  state->floats[1] = fegetround();
  state->floats[2] = fetestexcept(FE_ALL_EXCEPT);
}

/* A step that calls tilefit must leave the process as it was. */
static const struct {
  const char* word;
  void (*take)(void);
  int calls_tilefit;
} steps[] = {{"handlers", set_handlers},
             {"ignore-children", ignore_children},
             {"reap-children", reap_children},
             {"trap", trap},
             {"trap-all", trap_all},
             {"round-up", round_up},
             {"start-driver", start_driver},
             {"fork", go_on_in_child},
             {"await-signal", await_signal},
             {"at-exit", factor_at_exit},
             {"factor", factor, 1},
             {"anew", factor_anew, 1},
             {"own-queue", factor_on_own_queue, 1},
             {"blas", multiply_by_blas, 1},
             {"threads", factor_in_threads, 1},
             {"small-stack", factor_on_small_stack, 1},
             {"cancelled", factor_while_cancelled, 1},
             {"destroy", destroy, 1}};

int main(int count, char** words) {
  for (int i = 1; i < count; ++i) {
    size_t step = 0;
    while (step < sizeof steps / sizeof *steps && strcmp(steps[step].word, words[i]) != 0) ++step;
    if (step == sizeof steps / sizeof *steps) return 2;
    static struct State before;
    static struct State after;
    look_at(&before);
    steps[step].take();
    look_at(&after);
    if (!steps[step].calls_tilefit) continue;
    require(memcmp(before.handlers, after.handlers, sizeof before.handlers) == 0, "a signal's handler has changed");
    require(memcmp(before.is_blocked, after.is_blocked, sizeof before.is_blocked) == 0, "the signal mask has changed");
    require(before.signal_stack == after.signal_stack, "the signal stack has changed");
    require(before.thread_stack_bytes == after.thread_stack_bytes, "new threads get another stack");
    require(memcmp(before.floats, after.floats, sizeof before.floats) == 0, "the floating-point state has changed");
  }
  return 0;
}
