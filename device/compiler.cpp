#include "device/compiler.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "device/driver_scope.hpp"

namespace tilefit {

void Source::define(std::string_view macro, Size value) {
  defines += fmt::format("#define {} {}\n", upper_case(macro), value);
}

std::shared_ptr<Program> Compiler::program(const Source& source) {
  std::string key = source.key();
  if (const auto found = programs_.find(key); found != programs_.end()) return found->second;
  return programs_.emplace(std::move(key), make(source)).first->second;
}

std::shared_ptr<Program> Compiler::make(const Source& source) {
  std::string text = std::string(device_.prelude()) + source.defines;
  for (const std::string_view file : source.files) text += file;
  const DeviceInfo& info = device_.info();
  const std::string options =
      device_.build_options(source.register_cap) + (source.options.empty() ? "" : ' ' + source.options);
  const std::string key = hash_of(identity_text(info.hardware, info.software) + options + text);

  const CompilerScope scope(info);
  if (const std::optional<std::string> binary = cache_.load(key)) {
    try {
      std::shared_ptr<Program> program = device_.load(*binary, options);
      entries_[program.get()] = {key, hash_of(*binary)};
      return program;
    } catch (const Error&) {
      // A driver may refuse a binary that it made itself. Compiling replaces it.
    }
  }
  if (compiling_ == Compiling::forbidden)
    fail(Fault::not_prepared, "its program {} is not in the cache, and compiling is switched off", source.name);
  std::shared_ptr<Program> program = device_.compile(text, options);
  const std::string& more = info.more_registers_option;
  if (!more.empty() && !contains(options, more) && program->spill_bytes() > 0)
    program = device_.compile(text, options + ' ' + more);
  ++compiled_from_source_;
  entries_[program.get()] = {key, "", !cache_.folder().empty()};
  return program;
}

const Kernel& Compiler::kernel(Program& program, const std::string& name, KernelTraits traits) {
  const Kernel& kernel = program.kernel(name, traits);
  if (used_ != nullptr) used_->push_back({&program, &kernel, name});
  return kernel;
}

std::vector<UsedKernel> Compiler::kernels_used_by(const std::function<void()>& build) {
  std::vector<UsedKernel> used;
  std::vector<UsedKernel>* const outer = std::exchange(used_, &used);
  try {
    build();
  } catch (...) {
    used_ = outer;
    throw;
  }
  used_ = outer;
  return used;
}

bool Compiler::save(const Program& program) {
  CacheEntry& entry = entries_.at(&program);
  if (!std::exchange(entry.needs_saving, false)) return true;
  if (!cache_.writable()) return false;
  std::string binary;
  {
    const BlockedSignals blocked;  // PoCL aborts if Ctrl-C ends its linker, even where the application would go on.
    const CompilerScope scope(device_.info());
    binary = program.binary();
  }
  if (!cache_.store(entry.key, binary)) return false;
  if (!binary.empty()) entry.binary_hash = hash_of(binary);
  return true;
}

void Compiler::save_all() {
  for (const auto& [key, program] : programs_) save(*program);
}

void Compiler::copy_to(const BinaryCache& other, const Program& program) const {
  const std::string& key = entries_.at(&program).key;
  if (const std::optional<std::string> binary = cache_.load(key); binary && !other.load(key)) other.store(key, *binary);
}

void Compiler::drop_unused() {
  std::erase_if(programs_, [this](const auto& entry) {
    return entry.second.use_count() == 1 && entries_.erase(entry.second.get()) == 1;
  });
}

}  // namespace tilefit
