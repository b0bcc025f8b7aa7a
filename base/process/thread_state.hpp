// Sets aside, for one call, what an application may have set on its thread, and puts it back.
#pragma once

#include <pthread.h>

#include <cfenv>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace tilefit {

// No traps, no flushing to zero, and rounding to the nearest. The flags that are raised meanwhile are forgotten.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

#ifdef __x86_64__
// The same for float and double alone. Saving the x87 unit's state too would take a tenth of a warm call.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    if ((saved_ & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK) _mm_setcsr(_MM_MASK_MASK);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() {
    if (_mm_getcsr() != saved_) _mm_setcsr(saved_);
  }

 private:
  unsigned saved_ = _mm_getcsr();
};

inline bool rounds_to_nearest() { return _MM_GET_ROUNDING_MODE() == _MM_ROUND_NEAREST; }
#else
using DefaultArithmetic = DefaultFloatEnvironment;

inline bool rounds_to_nearest() { return std::fegetround() == FE_TONEAREST; }
#endif

// Around each call from an application. Cancelling the thread would unwind through a driver, so that has to wait.
class CallScope {
 public:
  CallScope() { ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() { ::pthread_setcancelstate(cancel_state_, nullptr); }

 private:
  DefaultArithmetic arithmetic_;
  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace tilefit
