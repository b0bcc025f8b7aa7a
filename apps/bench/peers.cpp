#include "apps/bench/peers.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apps/input/input_file.hpp"
#include "apps/output/text_output.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace tilefit {
namespace {

void transfer(Queue& to_queue, Memory to, Queue& from_queue, Memory from, Size bytes) {
  std::vector<std::byte> staging(std::min(bytes, Size{8} << 20));
  for (Size offset = 0; offset < bytes; offset += std::ssize(staging)) {
    const Size count = std::min(std::ssize(staging), bytes - offset);
    from_queue.read(staging.data(), from, offset, count);
    to_queue.write(to, offset, staging.data(), count);
  }
}

// The fixture's operands on another back end.
class Mirror {
 public:
  Mirror(Fixture& fixture, Queue& home, Device& device, Queue& queue)
      : fixture_(fixture), home_(home), queue_(queue), operands_(fixture.operands()) {
    fixture.reset_output();
    const auto copy_of = [&](size_t i) {
      Memory copy = buffers_.emplace_back(device.allocate(fixture.bytes_in(i))).get();
      transfer(queue, copy, home, fixture.operands()[i].memory, fixture.bytes_in(i));
      return copy;
    };
    for (size_t i = 0; i < slot_count; ++i) {
      if (fixture.bytes_in(i) > 0) operands_[i].memory = copy_of(i);
      if (fixture.is_output(i) && i != slot::info) initial_[i] = copy_of(i);
    }
  }

  const Operands& operands() const { return operands_; }

  void reset() {
    for (size_t i = 0; i < slot_count; ++i) {
      if (initial_[i] != nullptr) queue_.copy(operands_[i].memory, initial_[i], fixture_.bytes_in(i));
    }
  }

  double error() {
    for (size_t i = 0; i < slot_count; ++i) {
      if (fixture_.is_output(i))
        transfer(home_, fixture_.operands()[i].memory, queue_, operands_[i].memory, fixture_.bytes_in(i));
    }
    return fixture_.error_of_result_alone();
  }

 private:
  Fixture& fixture_;
  Queue& home_;
  Queue& queue_;
  std::vector<Buffer> buffers_;
  Operands operands_;
  BySlot<Memory> initial_{};
};

}  // namespace

Peers::Peers(Device& device, Queue& queue, const std::vector<std::string>& names, const LibraryOptions& options)
    : device_(device), queue_(queue) {
  for (const LibraryEntry& entry : known_libraries()) {
    const bool named = std::ranges::count(names, entry.name) > 0;
    if (!named && !names.empty()) continue;
    try {
      Peer peer{std::string(entry.name)};
      if (entry.backend != device.info().software.backend) {
        if (entry.open_device == nullptr) fail(Fault::no_device, "it needs an {} device", entry.backend);
        peer.device = entry.open_device(device.info());
        peer.queue = peer.device->make_queue();
      }
      peer.library = entry.load(peer.device ? *peer.device : device, options);
      tell(fmt::format("{}: peer {} {}", device.info().id, peer.name, peer.library->version()));
      peers_.push_back(std::move(peer));
    } catch (const Error& error) {
      if (error.fault() == Fault::invalid_argument) throw;
      const bool expected = named || (entry.name == "clblast" && !options.clblast.empty());
      if (expected || error.fault() != Fault::no_device)
        warn(fmt::format("{} is left out: {}", entry.name, error.what()));
    }
  }
}

std::vector<Contender> Peers::contenders(Fixture& fixture) {
  std::vector<Contender> contenders;
  for (Peer& peer : peers_) {
    std::shared_ptr<Mirror> mirror;
    for (std::unique_ptr<Plan>& owned : peer_plans(*peer.library, fixture.problem())) {
      const std::shared_ptr<Plan> plan = std::move(owned);
      if (!peer.device) {
        contenders.push_back(contender_on(fixture, peer.name, queue_, device_, plan));
        contenders.back().error = [&fixture] { return fixture.error_of_result_alone(); };
        continue;
      }
      const Buffer workspace = peer.device->allocate(plan->workspace_bytes());
      if (!mirror) mirror = std::make_shared<Mirror>(fixture, queue_, *peer.device, *peer.queue);
      contenders.push_back(
          {peer.name, peer.queue.get(),
           [&, plan, mirror, workspace] { plan->enqueue(*peer.queue, mirror->operands().with(workspace.get())); },
           [mirror] { mirror->reset(); }, [mirror] { return mirror->error(); }});
    }
  }
  return contenders;
}

std::string Peers::version_of(const std::string& name) const {
  return std::ranges::find(peers_, name, &Peer::name)->library->version();
}

ClblastTuning read_clblast_tuning(const Path& path) {
  const std::string name = printable(path.string());
  try {
    const auto json = nlohmann::json::parse(read_input(path));
    const std::string precision = json.at("precision");
    const std::string parameters = json.at("best_parameters");
    ClblastTuning tuning{json.at("best_kernel"), static_cast<int>(parse_integer(precision).value_or(0))};
    if (tuning.kernel.starts_with("XgemmDirect")) tuning.kernel = "XgemmDirect";  // One set serves all transposes.
    for (const std::string_view setting : split(trim(parameters), ' ')) {
      const std::vector<std::string_view> parts = split(setting, '=');
      const Size value = parts.size() == 2 ? parse_integer(parts[1]).value_or(-1) : -1;
      require(value >= 0, "{}: '{}' in best_parameters is not NAME=NUMBER", name, printable(setting));
      if (parts[0] != "PRECISION") tuning.parameters[std::string(parts[0])] = value;
    }
    return tuning;
  } catch (const nlohmann::json::exception& error) {
    fail(Fault::invalid_argument, "{} is not a result of CLBlast's tuner: {}", name, error.what());
  }
}

}  // namespace tilefit
