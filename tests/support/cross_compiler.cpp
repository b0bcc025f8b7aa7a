#include "tests/support/cross_compiler.hpp"

#include <fmt/ranges.h>

#include <map>

#include "device/architecture.hpp"
#include "device/opencl/features.hpp"
#include "tests/support/shell.hpp"

namespace tilefit::test {
namespace {

using Driver = CrossCompiler::Driver;

bool is_amd(const std::string& target) { return target.starts_with("gfx"); }

DeviceInfo device_of(const std::string& target, Driver driver) {
  const std::map<std::string, int> compute_units{{"gfx90a", 104}, {"gfx942", 304}, {"gfx950", 256}, {"gfx1030", 40},
                                                 {"gfx1100", 48}, {"gfx1201", 32}, {"dg2", 512},    {"pvc", 448}};
  const Size local_bytes = Size{target == "gfx950" ? 160 : target == "pvc" ? 128 : 64} << 10;
  DeviceInfo device{
      .name = target,
      .hardware = {is_amd(target) ? "amd" : "intel", target, is_amd(target) ? target : "", compute_units.at(target)},
      .software = {"opencl", "1", "1"},
      .max_group_size = is_amd(target) ? 256 : 1024,
      .local_bytes = local_bytes,
      .pool_bytes = local_bytes,
      .memory_bytes = Size{16} << 30,
      .max_allocation = Size{8} << 30,
      .has_f64 = target != "dg2"};
  if (driver == Driver::plain) return device;
  device.language_option = is_amd(target) ? "-cl-std=CL2.0" : "-cl-std=CL3.0";
  device.has_device_atomics = device.has_matrix_functions = true;
  device.sub_group_size = target.starts_with("gfx9") ? 64 : is_amd(target) ? 32 : target == "pvc" ? 16 : 8;
  return with_capabilities(device);
}

// Of the numbers that follow the key; `absent` if none does.
Size largest_after(std::string_view text, std::string_view key, Size absent = -1) {
  Size largest = absent;
  for (size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    const std::string_view rest = trim(text.substr(at + key.size(), 16));
    largest = std::max(largest, parse_integer(rest.substr(0, rest.find_first_not_of("0123456789"))).value());
  }
  REQUIRE_MESSAGE(largest >= 0, "the assembly has no ", key);
  return largest;
}

// A loop reaches from a label to a later instruction that names it. The shortest with a matrix instruction counts.
void count_loop(std::string_view text, std::string_view comment, Assembly& assembly) {
  std::map<std::string_view, std::pair<Size, Size>> labels;
  Size all = 0;
  Size matrix = 0;
  for (std::string_view line : split(text, '\n')) {
    line = trim(line.substr(0, line.find(comment)));
    if (line.ends_with(':')) labels[line.substr(0, line.size() - 1)] = {all, matrix};
    if (line.empty() || line.ends_with(':') || line.starts_with('.')) continue;
    ++all;
    matrix += line.starts_with("v_mfma_") || line.starts_with("v_wmma_") || contains(line, "dpas.") ? 1 : 0;
    for (const std::string_view word : split(line, ' ')) {
      const auto start = labels.find(word);
      if (start == labels.end() || matrix == start->second.second) continue;
      if (assembly.loop_instructions > 0 && all - start->second.first >= assembly.loop_instructions) continue;
      assembly.loop_instructions = all - start->second.first;
      assembly.matrix_instructions = matrix - start->second.second;
    }
  }
}

std::string run(const Words& command, const Words& variables = {}) {
  const Finished finished = Running(command, variables).wait();
  REQUIRE_MESSAGE(finished.status == 0, finished.out, finished.err);
  return finished.out;
}

// All but the file and its options.
Words command_for(const std::string& target, Driver driver) {
  if (!is_amd(target)) return {"ocloc", "compile", "-q", "-device", target};
  const bool is_plain = driver == Driver::plain;
  return {is_plain ? "clang-15" : "clang-22",
          "-cl-std=CL1.2",
          "-w",
          "-target",
          "amdgcn-amd-amdhsa",
          "-mcpu=" + target,
          "--rocm-device-lib-path=" +
              (is_plain ? TILEFIT_ROCM_LIBRARIES : environment("TILEFIT_TEST_ROCM") + "/lib/amdgcn/bitcode"),
          "-O3",
          "-S",
          "-o",
          "-"};
}

// ocloc answers into a file of the current folder.
std::string version_of(const std::string& compiler) {
  if (compiler != "ocloc") return run({compiler, "--version"});
  const User user;
  run({"env", "-C", user.path(""), compiler, "query", "OCL_DRIVER_VERSION"});
  return read_file(user.path("OCL_DRIVER_VERSION")).value();
}

// A plain driver has no extension, but f64 for the types that need it.
std::string compile_for_amd(Words command, Driver driver, const std::string& source, const std::string& options) {
  const User user;
  command.push_back(user.write("kernel.cl", source));
  for (const std::string_view option : split(options, ' ')) command.emplace_back(option);
  const bool has_f64 = contains(source, "#define TYPE_F64");
  if (driver == Driver::plain)
    command.insert(command.end(), {"-Xclang", has_f64 ? "-cl-ext=-all,+cl_khr_fp64" : "-cl-ext=-all"});
  return run(command);
}

// Unlike the driver, the offline compiler has to be told of the extension.
std::string compile_for_intel(Words command, const std::string& source, const std::string& options) {
  const User user;
  const Path dump = user.path("dump");
  command.insert(command.end(), {"-file", user.write("kernel.cl", source), "-out_dir", dump, "-options",
                                 "-w -Dcl_intel_subgroup_matrix_multiply_accumulate " + options});
  run(command, {"IGC_ShaderDumpEnable=1", "IGC_DumpToCustomDir=" + dump.string()});
  std::string text;
  for (const auto& entry : std::filesystem::directory_iterator(dump)) {
    if (entry.path().extension() == ".asm") text += read_file(entry).value();
  }
  return text;
}

Assembly read_amd(std::string_view text) {
  REQUIRE_MESSAGE(!contains(text, "s_swappc"), "a function was not found or not inlined");
  Assembly assembly{.registers = largest_after(text, ".vgpr_count:"),
                    .spilled_bytes = std::max(4 * largest_after(text, ".vgpr_spill_count:"),
                                              largest_after(text, ".private_segment_fixed_size:")),
                    .local_bytes = largest_after(text, ".group_segment_fixed_size:"),
                    .occupancy = largest_after(text, "; Occupancy:")};
  count_loop(text, ";", assembly);
  return assembly;
}

Assembly read_intel(std::string_view text) {
  Assembly assembly{.registers = largest_after(text, "numGRF="),
                    .spilled_bytes = std::max(largest_after(text, "//.spill size", 0),
                                              largest_after(text, "//.private memory size", 0))};
  assembly.occupancy = 1024 / assembly.registers;
  count_loop(text, "//", assembly);
  return assembly;
}

}  // namespace

CrossCompiler::CrossCompiler(const std::string& target, Driver driver)
    : AbsentDevice(device_of(target, driver)),
      target_(target),
      driver_(driver),
      prelude_(opencl::prelude_for(info())),
      command_(command_for(target, driver)),
      version_(version_of(command_.front())),
      kept_(Path(built("../assemblies")) / (command_.front() + '-' + target)) {}

std::unique_ptr<Program> CrossCompiler::compile(const std::string& source, const std::string& options) {
  const std::string key = hash_of(fmt::format("{}{} {}\n{}", version_, fmt::join(command_, " "), options, source));
  std::optional<std::string> text = kept_.load(key);
  if (!text) {
    text = is_amd(target_) ? compile_for_amd(command_, driver_, source, options)
                           : compile_for_intel(command_, source, options);
    kept_.store(key, *text);
  }
  if (std::exchange(last_source_, source) == source && !assemblies_.empty()) assemblies_.pop_back();
  assemblies_.push_back(is_amd(target_) ? read_amd(*text) : read_intel(*text));
  return std::make_unique<CompiledProgram>(*text, info().max_group_size, largest_after(*text, "//.spill size", 0));
}

}  // namespace tilefit::test
