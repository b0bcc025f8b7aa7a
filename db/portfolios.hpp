// Portfolios in their two tables, and their weights as text.
#pragma once

#include "db/connection.hpp"
#include "db/records.hpp"

namespace tilefit::db {

constexpr size_t most_members = 64;

using Weights = std::map<std::string, double>;

// With four significant digits.
std::string text_of_weights(const Weights& weights);
// Nothing unless the text is an object of named numbers, none negative.
std::optional<Weights> weights_in(const std::string& text);

// By the ids of device and problem, with neither of those rows filled in. For a file of version 5 or later, which need
// not be trusted: members beyond one more than `most_members` are left out.
std::map<std::pair<Id, Id>, PortfolioRow> read_portfolios(Connection& connection);

// Within a transaction. It replaces the family's earlier one.
void write_portfolio(Connection& connection, Id device, Id problem, const PortfolioRow& portfolio);

}  // namespace tilefit::db
