#include "device/identity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"

namespace tilefit {
namespace {

using Alias = std::pair<std::string_view, std::string_view>;

constexpr auto vendor_marks = std::to_array<Alias>({{"nvidia", "nvidia"},
                                                    {"intel", "intel"},
                                                    {"advanced micro", "amd"},
                                                    {"amd", "amd"},
                                                    {"apple", "apple"},
                                                    {"qualcomm", "qualcomm"}});

// Mesa and AMD's older drivers give a chip's code name where ROCm gives its instruction set.
constexpr auto amd_chips = std::to_array<Alias>({
    {"tahiti", "gfx600"},
    {"hawaii", "gfx701"},
    {"carrizo", "gfx801"},
    {"tonga", "gfx802"},
    {"fiji", "gfx803"},
    {"ellesmere", "gfx803"},
    {"baffin", "gfx803"},
    {"polaris10", "gfx803"},
    {"polaris11", "gfx803"},
    {"polaris12", "gfx803"},
    {"vegam", "gfx803"},
    {"vega10", "gfx900"},
    {"raven", "gfx902"},
    {"vega12", "gfx904"},
    {"vega20", "gfx906"},
    {"arcturus", "gfx908"},
    {"mi100", "gfx908"},
    {"raven2", "gfx909"},
    {"aldebaran", "gfx90a"},
    {"mi200", "gfx90a"},
    {"renoir", "gfx90c"},
    {"navi10", "gfx1010"},
    {"navi12", "gfx1011"},
    {"navi14", "gfx1012"},
    {"navi21", "gfx1030"},
    {"navi22", "gfx1031"},
    {"navi23", "gfx1032"},
    {"vangogh", "gfx1033"},
    {"navi24", "gfx1034"},
    {"rembrandt", "gfx1035"},
    {"raphael_mendocino", "gfx1036"},
    {"navi31", "gfx1100"},
    {"navi32", "gfx1101"},
    {"navi33", "gfx1102"},
    {"phoenix", "gfx1103"},
    {"phoenix2", "gfx1103"},
    {"gfx1103_r1", "gfx1103"},
    {"gfx1103_r2", "gfx1103"},
});

std::string normalise_vendor(const std::string& vendor, const std::string& name) {
  for (const std::string& text : {vendor, name}) {
    for (const auto& [mark, known] : vendor_marks) {
      if (contains(text, mark)) return std::string(known);
    }
  }
  return std::string(trim(vendor));
}

// PoCL puts its driver and code generator first: "pthread-skylake-avx512-Intel(R) Xeon(R) ...".
std::string_view without_pocl_prefix(std::string_view name) {
  if (!name.starts_with("pthread-") && !name.starts_with("cpu-") && !name.starts_with("basic-")) return name;
  size_t model = 0;
  for (size_t i = 0; i < name.size() && name[i] != ' ' && (name[i] < 'A' || name[i] > 'Z'); ++i) {
    if (name[i] == '-') model = i + 1;
  }
  return name.substr(model);
}

// Parentheses hold trade marks, and Mesa's kernel and compiler versions.
std::string without_parentheses(std::string_view name) {
  std::string result;
  int depth = 0;
  for (const char c : name) {
    if (c == '(') ++depth;
    if (depth == 0) result += c;
    if (c == ')' && depth > 0) --depth;
  }
  return result;
}

std::string amd_instruction_set(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return c == '(' || c == ')' || c == ',' || c == ':'; }, ' ');
  for (const std::string_view word : split(name, ' ')) {
    const auto* chip = std::ranges::find(amd_chips, word, &Alias::first);
    if (chip != amd_chips.end()) return std::string(chip->second);
    if (word.starts_with("gfx")) return std::string(word);
  }
  return {};
}

}  // namespace

Hardware normalise_hardware(std::string_view vendor, std::string_view name, std::string_view architecture,
                            int compute_units) {
  const std::string plain = lower_case(without_pocl_prefix(trim(name)));
  Hardware hardware{normalise_vendor(lower_case(vendor), plain), "", lower_case(architecture), compute_units};
  // AMD's drivers agree on nothing but the instruction set; with the compute units, it tells the models apart.
  if (const std::string set = amd_instruction_set(plain); hardware.vendor == "amd" && !set.empty()) {
    hardware.model = hardware.architecture = set;
    return hardware;
  }
  const std::string words = without_parentheses(plain);
  for (const std::string_view word : split(words, ' ')) {
    if (word.empty() || word == hardware.vendor || (word == "mesa" && hardware.model.empty())) continue;
    if (!hardware.model.empty()) hardware.model += ' ';
    hardware.model += word;
  }
  return hardware;
}

std::string pci_unit(unsigned domain, unsigned bus, unsigned device) {
  return fmt::format("{:04x}:{:02x}:{:02x}", domain, bus, device);
}

std::string identity_text(const Hardware& hardware, const Software& software) {
  return fmt::format("{}|{}|{}|{}|{}|{}|{}", hardware.vendor, hardware.model, hardware.architecture,
                     hardware.compute_units, software.backend, software.driver, software.compiler);
}

}  // namespace tilefit
