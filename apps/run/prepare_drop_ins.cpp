#include "apps/run/prepare_drop_ins.hpp"

#include <atomic>
#include <thread>

#include "apps/commands/commands.hpp"
#include "apps/input/problem_selection.hpp"
#include "apps/input/workload.hpp"
#include "apps/output/text_output.hpp"
#include "apps/public_calls.hpp"
#include "base/text.hpp"
#include "device/backends.hpp"
#include "dispatch/offload/leads.hpp"
#include "kernels/core/portfolio.hpp"
#include "tuner/portfolio/prepare.hpp"

namespace tilefit {
namespace {

// Each loads its own copy of the programs.
constexpr int most_threads = 8;

bool is_cuda(const DeviceInfo& device) { return location_of(device) == TILEFIT_CUDA_MEMORY; }

// Each card that CUDA reaches, and the device of the drop-in BLAS.
std::vector<DeviceInfo> devices_of_drop_ins() {
  std::vector<DeviceInfo> devices = list_devices().devices;
  if (devices.empty()) return devices;
  const std::string host = open_compiler(environment("TILEFIT_DEVICE"))->info().id;
  std::erase_if(devices, [&](const DeviceInfo& device) { return !is_cuda(device) && device.id != host; });
  return devices;
}

// Changes with whatever may change a choice.
std::string state_of_sources() {
  std::string state = environment("TILEFIT_BUILTIN");
  std::vector<Path> files = usual_databases();
  files.emplace_back(own_program());
  for (const Path& file : files) {
    std::error_code missing;
    state += fmt::format(" {} {}", file.string(),
                         std::filesystem::last_write_time(file, missing).time_since_epoch().count());
  }
  return state;
}

// False if a kernel is not ready.
bool prepare_families(const DeviceInfo& device, const Path& cache, bool with_builtin) {
  bool is_ready = true;
  const std::vector<Problem> families = ProblemSelection(Arguments(prepare_command(), {})).families_for(device);
  prepare_portfolios(device, load_catalog(usual_databases(), with_builtin), families,
                     {.cache = cache, .worker = own_workers(), .warn = warn}, [&](const PreparedFamily& prepared) {
                       is_ready = is_ready && prepared.failure.empty();
                       warn(fmt::format("preparing {}: {}: {}", device.id, describe_family(prepared.family),
                                        prepared.failure.empty() ? "ready" : prepared.failure));
                     });
  return is_ready;
}

// As the drop-in will plan them. A batch may come in either form.
bool prepare_problems(const DeviceInfo& device, const std::vector<Problem>& problems) {
  const int index = std::stoi(device.id.substr(device.id.find(':') + 1));
  std::atomic<size_t> begun = 0;
  std::atomic<size_t> ended = 0;
  std::atomic<bool> is_ready = true;
  const auto work = [&] {
    std::optional<Handle> handle;
    for (size_t i = begun++; i < problems.size(); i = begun++) {
      try {
        if (!handle) {
          handle = Handle::on_cuda_device(
              index, Options().kernels(TILEFIT_KERNELS_OWN).compile(TILEFIT_COMPILE_AS_NEEDED).cuda_pool(true));
        }
        Descriptor descriptor = descriptor_of(problems[i]);
        const ExecutionPlan strided(*handle, descriptor);
        if (problems[i].batch > 1) const ExecutionPlan by_pointers(*handle, descriptor.set("batching", "pointers"));
      } catch (const Exception& error) {
        is_ready = is_ready && error.status() == TILEFIT_UNSUPPORTED;  // Trying again would not help that.
        warn(fmt::format("{} {}: {}", device.id, describe(problems[i]), error.what()));
      }
      if (const size_t count = ++ended; count % 20 == 0 || count == problems.size())
        warn(fmt::format("preparing {}: {} of {} problems", device.id, count, problems.size()));
    }
  };
  std::vector<std::jthread> threads(std::min(usable_processors(), most_threads));
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  return is_ready;
}

// The list is removed first: a damaged one would otherwise stay for good, and the drop-in makes a new one as needed.
std::vector<Problem> take_unprepared(const Path& list) {
  const std::string text = read_file(list).value_or("");
  if (text.empty()) return {};
  std::filesystem::remove(list);
  std::vector<Problem> problems;
  for (const WeightedProblem& row : workload_of(parse_csv(text, list.string(), "n"))) problems.push_back(row.problem);
  return problems;
}

void prepare_device(const DeviceInfo& device, const Path& cache) {
  const bool with_builtin = wants_builtin(environment("TILEFIT_BUILTIN"));
  const Path note = cache / "prepared" / hash_of(identity_text(device.hardware, device.software));
  const std::string state = state_of_sources();
  if (read_file(note) != state) {
    bool is_ready = prepare_families(device, cache, with_builtin);
    if (is_cuda(device) && !prepare_problems(device, Leads(device, usual_databases(), with_builtin).typical_problems()))
      is_ready = false;
    if (is_ready) publish_file(note, state);
  }
  if (is_cuda(device)) prepare_problems(device, take_unprepared(unprepared_list(cache, device)));
}

}  // namespace

// A cache that is read-only may well have been filled beforehand.
void prepare_drop_ins() {
  const Path cache = default_cache_path();
  if (!BinaryCache(cache).writable())
    return warn(fmt::format("nothing is compiled ahead, as the cache '{}' cannot be written", cache.string()));
  for (const DeviceInfo& device : devices_of_drop_ins()) {
    try {
      prepare_device(device, cache);
    } catch (const std::runtime_error& error) {
      warn(fmt::format("{} is not prepared: {}", device.id, error.what()));
    }
  }
}

}  // namespace tilefit
