// tilefit-mpi: what `tilefit tune --mpi` becomes, so that no other command needs MPI's libraries to start.
#include <thread>

#include "apps/cluster/coordinator.hpp"
#include "apps/cluster/division.hpp"
#include "apps/cluster/world.hpp"
#include "apps/command_line.hpp"
#include "apps/commands/commands.hpp"
#include "apps/commands/tune.hpp"
#include "apps/input/problem_selection.hpp"
#include "apps/output/text_output.hpp"
#include "base/error.hpp"

namespace tilefit {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Seen, unit, kind)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sight, host, devices)

namespace {

std::string kind_of(const DeviceInfo& device) { return identity_text(device.hardware, {device.software.backend}); }

// A node without such a device takes no part.
std::vector<DeviceInfo> devices_if_any(const Arguments& arguments, const World& world) {
  try {
    return selected_devices(arguments);
  } catch (const Error& error) {
    warn(fmt::format("rank {} tunes nothing: {}", world.rank(), error.what()));
    return {};
  }
}

ExitStatus run(const Arguments& arguments) {
  require(!arguments.has("shard"), "--mpi divides the problems by itself; leave out --shard");
  const ProblemSelection problems(arguments);
  TuneSettings settings = tune_settings(arguments);
  settings.follows_calls = problems.counts_calls();
  World world;
  std::optional<Coordinator> coordinator;
  if (world.rank() == 0) coordinator.emplace(open_result_store(settings.database, wait_aloud(settings.database, warn)));

  const std::vector<DeviceInfo> seen = devices_if_any(arguments, world);
  Sight sight{world.host()};
  for (const DeviceInfo& device : seen) sight.devices.push_back({device.unit, kind_of(device)});
  const std::vector<Sight> ranks = Message(world.exchange(sight));
  if (std::ranges::all_of(ranks, [](const Sight& other) { return other.devices.empty(); }))
    fail(Fault::no_device, "no rank has a device to tune");
  std::vector<DeviceInfo> devices;
  std::map<std::string, Shard> shards;
  for (const Duty& duty : duties_of(world.rank(), ranks))
    shards[devices.emplace_back(seen[duty.device]).id] = duty.shard;
  if (const auto peers = std::ranges::count(ranks, sight.host, &Sight::host); settings.jobs == 0 && peers > 1) {
    settings.jobs = std::max(2, usable_processors() / static_cast<int>(peers));
  }

  const auto answer = [&](const Message& request) {
    return coordinator ? coordinator->answer(request) : world.ask(request);
  };
  const auto client = std::make_shared<CoordinatorClient>(answer);
  settings.result_store = client;
  settings.workload = [&](const DeviceInfo& device, const Ceilings& ceilings) {
    return share_of(client->agree_on(kind_of(device), problems.beside_portfolios(device, ceilings)),
                    shards.at(device.id));
  };
  settings.families = [&](const DeviceInfo& device) {
    return share_of_families(problems.families_for(device), shards.at(device.id));
  };
  TuneReport all;
  {
    std::jthread server;
    if (coordinator) server = std::jthread([&](const std::stop_token& stop) { world.serve(answer, stop); });
    client->hand_in(world.rank(), tune_with_progress(devices, settings));
    if (coordinator) all = coordinator->report_of(world.size());
  }
  world.finish();
  return coordinator ? print_report(all, arguments) : exit_done;
}

}  // namespace
}  // namespace tilefit

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if standard error itself fails.
  tilefit::Command command = tilefit::tune_command();
  command.run = tilefit::run;
  return tilefit::run_command_line({argv + 1, argv + argc}, {command});
}
