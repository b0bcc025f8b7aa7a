#include "tests/fuzz/readers.hpp"

#include <fstream>

#include "apps/input/workload.hpp"
#include "apps/sharing.hpp"
#include "base/error.hpp"

namespace tilefit::test {

bool is_imported(const Path& file) try {
  db::merge(Path(file) += ".none", {[&](db::Receiver& to) { db::read_shared_file(file, to); }}, appraise, true);
  return true;
} catch (const db::Error&) {
  return false;
}

bool is_workload(const Path& file) try {
  read_workload(file);
  return true;
} catch (const Error& error) {
  if (error.fault() != Fault::invalid_argument) throw;
  return false;
}

}  // namespace tilefit::test

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's entry.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, size_t size) {
  static const tilefit::TemporaryFolder folder;
  const tilefit::Path file = folder.path() / "input";
  std::ofstream out;
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out.open(file, std::ios::binary);
  const std::string_view content(reinterpret_cast<const char*>(bytes), size);
  out << content << std::flush;
  tilefit::test::is_imported(file);
  // Databases are long, and would take most of the time.
  if (!content.starts_with("SQLite")) tilefit::test::is_workload(file);
  return 0;
}
