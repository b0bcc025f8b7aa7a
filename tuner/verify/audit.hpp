// Checks stored winners on a device again, in worker processes, and keeps the database's quarantine up to date.
#pragma once

#include "dispatch/select/catalog.hpp"
#include "tuner/worker/worker.hpp"

namespace tilefit {

enum class Finding { passed, quarantined, skipped };

struct Audited {
  const Winner& winner;
  Finding finding;
  std::string reason;  // Empty if it passed.
};

struct AuditSettings {
  Path database;
  WorkerSettings worker;
  const Registry* registry = &built_in_variants();
  Path cache;  // Where the library notes the winners that it will not try again.
  std::function<void(const std::string&)> warn = [](const std::string&) {};
};

// Checks winners on one device in a worker process, where a crash or a hang costs nothing more.
class Auditor {
 public:
  Auditor(const DeviceInfo& device, const WorkerSettings& worker, const Registry& registry,
          std::function<void(const std::string&)> warn);

  // On ragged sizes and at its own size. It is rejected if this device would not run it.
  Outcome examine(const Problem& problem, const Choice& choice);
  Outcome examine(const Winner& winner);

 private:
  DeviceInfo device_;
  const Registry& registry_;
  std::function<void(const std::string&)> warn_;
  TemporaryFolder exchange_;
  Worker worker_;
};

// Examines each. One that passes leaves the quarantine and loses its bans. One that this device would not run anyway is
// skipped. Throws db::Error, before any work, if the database cannot be written.
void audit(const DeviceInfo& device, const std::vector<const Winner*>& winners, const AuditSettings& settings,
           const std::function<void(const Audited&)>& report);

}  // namespace tilefit
