#include "dispatch/verdict_file.hpp"

namespace tilefit {

VerdictFile::VerdictFile(const BinaryCache& cache, const std::string& key) {
  const Path folder = cache.folder() / "verdicts";
  if (!cache.writable() || !make_writable_folder(folder)) return;
  file_ = File::open(folder / key);
  if (!file_) return;
  file_.lock(File::Lock::exclusive);
  for (const State state : {State::started, State::passed, State::failed}) {
    if (file_.read_at(0, 2) == std::string(1, static_cast<char>(state))) state_ = state;
  }
}

void VerdictFile::mark(State state) {
  state_ = state;
  if (file_) file_.write_at(0, std::string(1, static_cast<char>(state)));
}

}  // namespace tilefit
