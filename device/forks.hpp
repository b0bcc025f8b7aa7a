// Drivers do not survive a fork: their threads are gone in the child, and whatever waits for one hangs.
#pragma once

namespace tilefit {

// Before a driver is used for the first time. It throws as below.
void note_driver_use();

// Whether this process is a fork of one that had used a driver through us.
bool has_lost_drivers();
// Throws Fault::no_device if so.
void require_drivers();
// For a child that finds out by itself that its parent had used one. It throws so too.
[[noreturn]] void note_lost_drivers();

// Whether this process was forked, and has not started another program since.
bool is_forked_child();

}  // namespace tilefit
