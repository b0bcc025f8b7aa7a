// Compiles, ahead of a program, the kernels that the drop-ins may run for it.
#pragma once

namespace tilefit {

// It does only what an earlier call has not done, and shows its progress on standard error. What cannot be prepared
// gets a warning: such calls are passed on.
void prepare_drop_ins();

}  // namespace tilefit
