#include "device/compiler.hpp"

#include "device/error.hpp"
#include "device/text.hpp"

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
  const std::string options = device_.build_options(source.register_cap);
  const std::string key = hash_of(identity_text(info.hardware, info.software) + options + text);

  if (const std::optional<std::string> binary = cache_.load(key)) {
    try {
      return device_.load(*binary, options);
    } catch (const Error&) {
      // A driver may refuse a binary that it made itself. Compiling replaces it.
    }
  }
  std::shared_ptr<Program> program = device_.compile(text, options);
  ++compiled_from_source_;
  if (cache_.writable()) unsaved_.emplace_back(key, program);
  return program;
}

void Compiler::save() {
  for (const auto& [key, program] : std::exchange(unsaved_, {})) cache_.store(key, program->binary());
}

void Compiler::drop_unused() {
  std::erase_if(programs_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

}  // namespace tilefit
