#include "tuner/portfolio/prepare.hpp"

#include "dispatch/select/stored_portfolios.hpp"
#include "tuner/worker/compile_pool.hpp"

namespace tilefit {

void prepare_portfolios(const DeviceInfo& device, const Catalog& catalog, const std::vector<Problem>& families,
                        const TuneSettings& settings, const std::function<void(const PreparedFamily&)>& report) {
  std::vector<std::pair<Problem, StoredPortfolios::Found>> serving;
  for (const Problem& family : families) {
    const Problem plain = family_of({family, device}).value();
    const auto found = serving_portfolio(catalog, *settings.registry, {plain, device}, Compiling::forbidden);
    if (!found) continue;
    // Not all of them take a variable batch.
    std::vector<Member>& members = serving.emplace_back(family, *found).second.portfolio.members;
    std::erase_if(members, [&](const Member& one) {
      return family.is_variable && !check_choice(one.choice, {family, device});
    });
    if (members.empty()) serving.pop_back();
  }
  if (serving.empty()) return;

  Worker worker(settings.worker, device, settings.cache, [] { return false; });
  worker.start();  // Before the compilers, in case that only one process may open the device.
  CompilePool pool(compile_lanes(device, 0, settings), settings.worker, device, settings.cache, settings.warn);
  std::unordered_map<Problem, size_t, ProblemHash> compiling;
  for (const auto& [family, found] : serving) {
    const std::vector<Member>& members = found.portfolio.members;
    for (const Member& member : members) pool.submit({family, member.choice});
    compiling[family] = members.size();
  }
  for (const auto& [family, found] : serving) {
    const std::vector<Member>& members = found.portfolio.members;
    while (compiling[family] > 0) {
      for (const CompileJob& job : pool.take(1)) --compiling[job.problem];
    }
    PreparedFamily prepared{family, found.origin, static_cast<int>(members.size())};
    for (const Member& member : members) {
      const Failure failure = worker.prepare(member.choice, family, settings.cache);
      if (failure && prepared.failure.empty()) prepared.failure = describe(*failure);
    }
    report(prepared);
  }
}

}  // namespace tilefit
