#include "apps/report/comparisons.hpp"

#include "dispatch/select/stored.hpp"

namespace tilefit::report {
namespace {

using Ratios = std::map<std::string, std::vector<Point>>;

void add_ratio(Ratios& ratios, const std::string& name, const Problem& problem, double ratio) {
  if (is_plausible(ratio)) ratios[name].push_back({.x = ratio, .note = describe(problem)});
}

void add_group(std::vector<Strip>& strips, const std::string& group, const Ratios& ratios) {
  for (const auto& [name, points] : ratios) strips.push_back({group, name, points});
}

std::vector<Strip> by_device(const std::vector<DeviceFindings>& devices,
                             const std::function<void(Ratios&, const ProblemFindings&)>& add) {
  std::vector<Strip> strips;
  for (const DeviceFindings& device : devices) {
    std::array<Ratios, 2> ratios;
    for (const auto& [row, found] : device.problems) add(ratios.at(found.is_tuned ? 1 : 0), found);
    add_group(strips, "Shapes that were not tuned: " + device.label, ratios[0]);
    add_group(strips, "Tuned shapes: " + device.label, ratios[1]);
  }
  return strips;
}

// "gemm split", of any type.
std::string kind_of(const Problem& problem) {
  return fmt::format("{}{}", name_of(problem.op),
                     problem.math == Math::native ? "" : fmt::format(" {}", name_of(problem.math)));
}

}  // namespace

double ratio_to_best_peer(const ProblemFindings& found) {
  double least = 0;
  for (const auto& [peer, timing] : found.peers) {
    if (timing.ratio > 0 && (least == 0 || timing.ratio < least)) least = timing.ratio;
  }
  return least;
}

std::vector<Strip> against_peers(const std::vector<DeviceFindings>& devices) {
  return by_device(devices, [](Ratios& ratios, const ProblemFindings& found) {
    add_ratio(ratios, family_of(found.problem), found.problem, ratio_to_best_peer(found));
  });
}

std::vector<Strip> against_defaults(const std::vector<DeviceFindings>& devices) {
  return by_device(devices, [](Ratios& ratios, const ProblemFindings& found) {
    if (!found.is_default && found.untuned)
      add_ratio(ratios, kind_of(found.problem), found.problem, found.untuned->ratio);
  });
}

std::vector<Strip> guests_against_hosts(const std::vector<DeviceFindings>& devices) {
  std::vector<Strip> strips;
  for (const DeviceFindings& device : devices) {
    std::map<std::string, Ratios> by_guest;
    for (const auto& [row, found] : device.problems) {
      for (const auto& [foreign, timing] : found.foreign_winners) {
        if (timing.ratio > 0) add_ratio(by_guest[foreign], kind_of(found.problem), found.problem, 1 / timing.ratio);
      }
    }
    for (const auto& [foreign, ratios] : by_guest)
      add_group(strips, fmt::format("Winners of {} on {}", foreign, device.label), ratios);
  }
  return strips;
}

std::vector<Strip> opencl_against_cuda(const std::vector<DeviceFindings>& devices) {
  std::vector<Strip> strips;
  for (const DeviceFindings& opencl : devices) {
    for (const DeviceFindings& cuda : devices) {
      if (opencl.row.backend != "opencl" || cuda.row.backend != "cuda" ||
          hardware_of(opencl.row) != hardware_of(cuda.row))
        continue;
      Ratios ratios;
      for (const auto& [row, found] : opencl.problems) {
        if (const auto twin = cuda.problems.find(row); twin != cuda.problems.end())
          add_ratio(ratios, family_of(found.problem), found.problem, twin->second.seconds / found.seconds);
      }
      add_group(strips, fmt::format("{} against {}", opencl.label, cuda.label), ratios);
    }
  }
  return strips;
}

}  // namespace tilefit::report
