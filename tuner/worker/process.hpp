// Child processes and the lines that pass between them and us: all that a port has to change about processes.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace tilefit {

class Channel {
 public:
  explicit Channel(File socket = {}) : socket_(std::move(socket)) {}

  // False if the other side is gone.
  bool send(const std::string& line) const;

  // Nothing if the other side is gone, or once `keep_waiting`, which is asked many times a second, says no.
  std::optional<std::string> receive(const std::function<bool()>& keep_waiting = {});

 private:
  File socket_;
  std::string received_;
};

// A fresh program, not a fork: drivers do not survive one. It dies with the thread that started it.
class ChildProcess {
 public:
  ChildProcess(const std::vector<std::string>& command, const std::vector<std::string>& variables);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { end(); }

  Channel& channel() { return channel_; }

  // Kills it and its own children, if they still run, and says how it ended.
  std::string end();

 private:
  pid_t id_ = 0;
  Channel channel_;
};

// For a command, first thing. A closed standard stream keeps its number, and writes to it still fail. Children can be
// waited for. A file that grows too large is an error like any other, and no signal.
void undo_inherited_state();

// For the child, first thing. Throws if this process was not started by a ChildProcess.
Channel connect_to_parent();

// As NAME=value. Take it before any driver is loaded: some OpenCL loaders cut OCL_ICD_FILENAMES short as they read it.
std::vector<std::string> all_variables();

// As the system takes arguments and variables, with a null at the end.
std::vector<char*> pointers_to(const std::vector<std::string>& texts);

// The file of the running program.
std::string own_program();

// Replaces this process with a program from its own program's folder. Returns only if that fails; errno then says why.
void become_neighbour(const std::vector<std::string>& command);

// How many processors this process may run on.
int usable_processors();

}  // namespace tilefit
