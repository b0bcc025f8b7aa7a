#include "dispatch/verdict_file.hpp"

namespace tilefit {

VerdictFile::VerdictFile(const BinaryCache& cache, const std::string& key) {
  const Path folder = cache.folder() / "verdicts";
  if (cache.folder().empty()) return;
  if (make_writable_folder(folder)) file_ = File::open(folder / key);
  if (file_) file_.lock(File::Lock::exclusive);
  const std::string text = file_ ? file_.read_at(0, 2) : read_file(folder / key).value_or("");
  for (const State state : {State::started, State::passed, State::failed}) {
    // Without the lock, a check that has started may still be running.
    if (text == std::string(1, static_cast<char>(state)) && (file_ || state != State::started)) state_ = state;
  }
}

void VerdictFile::mark(State state) {
  state_ = state;
  if (file_) file_.write_at(0, std::string(1, static_cast<char>(state)));
}

}  // namespace tilefit
