#include "dispatch/select/bans.hpp"

#include "base/text.hpp"
#include "kernels/check/plan_check.hpp"

namespace tilefit {
namespace {

// No sound kernel takes this long to compile and check.
constexpr std::chrono::seconds patience{120};

Path folder_in(const Path& cache) { return cache / "verdicts"; }

std::string prefix_for(const Choice& choice, const DeviceInfo& device) {
  return hash_of(identity_text(device.hardware, device.software) + text_of(choice).joined() +
                 source_hash_of(choice, device.software.backend));
}

}  // namespace

Ban::Ban(const Path& cache, const Choice& choice, Setting setting) {
  if (cache.empty()) return;
  file_ = folder_in(cache) /
          fmt::format("{}-{}.ban", prefix_for(choice, setting.device), hash_of(describe(probes_for(setting).front())));
}

std::string Ban::reason() const {
  const std::optional<std::string> text = file_.empty() ? std::nullopt : read_file(file_);
  if (!text) return "";
  return (text->empty() ? "a process ended while checking it" : printable(*text)) +
         ", until `tilefit verify` passes it";
}

void Ban::impose(const std::string& reason) const {
  if (!file_.empty()) publish_file(file_, reason);
}

std::unique_ptr<CrashNote> Ban::impose_on_crash() const {
  if (file_.empty() || !make_writable_folder(file_.parent_path())) return nullptr;
  return std::make_unique<CrashNote>(file_, patience);
}

void lift_bans(const Path& cache, const Choice& choice, const DeviceInfo& device) {
  if (cache.empty()) return;
  const std::string prefix = prefix_for(choice, device);
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder_in(cache), ignored)) {
    if (entry.path().filename().string().starts_with(prefix)) std::filesystem::remove(entry, ignored);
  }
}

}  // namespace tilefit
