// Between the database's rows and the things that they stand for.
#pragma once

#include "db/records.hpp"
#include "kernels/core/choice.hpp"

namespace tilefit {

db::DeviceRow row_of(const DeviceInfo& device);
db::ProblemRow row_of(const Problem& problem);
db::ChoiceRow row_of(const Choice& choice, const DeviceInfo& device);

Hardware hardware_of(const db::DeviceRow& row);
Software software_of(const db::DeviceRow& row);

// Whether the row is of the device's hardware: under the same driver and compiler, or through the same back end.
bool has_identity_of(const db::DeviceRow& row, const DeviceInfo& device);
bool has_backend_of(const db::DeviceRow& row, const DeviceInfo& device);

// Both throw Fault::invalid_argument for a row that this release cannot make sense of.
Problem problem_of(const db::ProblemRow& row);
Choice choice_of(const Registry& registry, const db::ChoiceRow& row);

}  // namespace tilefit
