#include "dispatch/offload/tally.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace tilefit {

void Tally::count(const Key& key) {
  const std::scoped_lock lock(mutex_);
  Count& count = counts_[key];
  if (++count.calls > count.written + count.written / 8) write(key, count);
}

void Tally::flush() {
  const std::scoped_lock lock(mutex_);
  for (auto& [key, count] : counts_) {
    if (count.calls > count.written) write(key, count);
  }
}

void Tally::write(const Key& key, Count& count) {
  file_.lock(File::Lock::exclusive);
  if (file_.append(fmt::format("{}\t{}\t{}\t{}\n", key[0], key[1], printable(key[2]), count.calls - count.written)))
    count.written = count.calls;
  file_.unlock();
}

std::map<Tally::Key, std::int64_t> Tally::read(const Path& path) {
  std::map<Key, std::int64_t> sums;
  const std::string text = read_file(path).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> cells = split(line, '\t');
    if (cells.size() != 4) continue;
    sums[{std::string(cells[0]), std::string(cells[1]), std::string(cells[2])}] += parse_integer(cells[3]).value_or(0);
  }
  return sums;
}

}  // namespace tilefit
