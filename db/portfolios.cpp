#include "db/portfolios.hpp"

#include <fmt/format.h>

#include "db/choice_json.hpp"
#include "db/exchange.hpp"
#include "db/rows.hpp"

namespace tilefit::db {
namespace {

constexpr size_t longest_text = 4096;

}  // namespace

std::string text_of_weights(const Weights& weights) {
  std::string text;
  for (const auto& [name, weight] : weights)
    text += fmt::format(R"({}"{}":{:.4g})", text.empty() ? "" : ",", name, weight);
  return "{" + text + "}";
}

std::optional<Weights> weights_in(const std::string& text) {
  if (text.size() > longest_text) return std::nullopt;
  const auto json = nlohmann::json::parse(text, nullptr, false);
  if (!json.is_object()) return std::nullopt;
  Weights weights;
  for (auto weight = json.begin(); weight != json.end(); ++weight) {
    if (!is_name(weight.key()) || !weight->is_number() || *weight < 0 || *weight > 1e9) return std::nullopt;
    weights[weight.key()] = *weight;
  }
  return weights;
}

std::map<std::pair<Id, Id>, PortfolioRow> read_portfolios(Connection& connection) {
  std::map<std::pair<Id, Id>, PortfolioRow> portfolios;
  std::pair<Id, Id> key;
  std::int64_t count = 0;
  const auto has_next = [&](Statement& rows) {
    if (!rows.step()) return false;
    if (++count > most_keys) throw Error(fmt::format("it has more than {} portfolios and members", most_keys));
    rows.read(key.first, key.second);
    return true;
  };
  for (Statement rows = connection.prepare(
           "SELECT device, problem, origin, gain, lowest_gain, test_shapes FROM portfolios NOT INDEXED");
       has_next(rows);) {
    PortfolioRow& portfolio = portfolios[key];
    rows.read(portfolio.origin, portfolio.gain, portfolio.lowest_gain, portfolio.test_shapes);
  }
  for (Statement rows = connection.prepare(
           fmt::format("SELECT device, problem, {}, weights FROM members NOT INDEXED", choice_columns));
       has_next(rows);) {
    const auto found = portfolios.find(key);
    if (found == portfolios.end() || found->second.members.size() > most_members) continue;
    MemberRow& member = found->second.members.emplace_back();
    read_row(rows, member.choice);
    rows.read(member.weights);
  }
  return portfolios;
}

void write_portfolio(Connection& connection, Id device, Id problem, const PortfolioRow& portfolio) {
  query(connection, "DELETE FROM members WHERE (device, problem) = (?, ?)", device, problem).step();
  query(connection, "INSERT OR REPLACE INTO portfolios VALUES (?, ?, ?, ?, ?, ?)", device, problem, portfolio.origin,
        portfolio.gain, portfolio.lowest_gain, portfolio.test_shapes)
      .step();
  Statement insert = connection.prepare("INSERT INTO members VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
  std::int64_t place = 0;
  for (const MemberRow& member : portfolio.members)
    with(insert, device, problem, place++, member.choice, member.weights).step();
}

}  // namespace tilefit::db
