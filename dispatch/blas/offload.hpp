// Decides whether a call of the drop-in BLAS goes to the device, and runs it there.
#pragma once

#include <functional>

#include "dispatch/call.hpp"

namespace tilefit::blas {

// Quick for a small problem, and loads no driver unless a stored crossover speaks for the problem.
bool wants_device(const Problem& problem) noexcept;

// False if the device could not, and has changed nothing.
bool ran_on_device(const std::function<Call()>& make_call) noexcept;

// For TILEFIT_LOG.
void note_host_call(const Problem& problem) noexcept;

// BLAS cannot say that it failed, and must not return a wrong result.
[[noreturn]] void give_up(std::string_view reason) noexcept;

}  // namespace tilefit::blas
