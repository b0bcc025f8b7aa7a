// What changed between two databases or exports.
#pragma once

#include <vector>

#include "base/files.hpp"
#include "db/records.hpp"

namespace tilefit {

// What an import of a file would bring.
struct Contents {
  std::vector<db::WinnerRow> winners;
  std::vector<db::PortfolioRow> portfolios;
};

// Throws db::Error.
Contents read_contents(const Path& file);

// `changed` is another kernel at the same speed, or a portfolio with other members or weights.
enum class Change { none, added, lost, faster, slower, changed };

template <class Row>
struct Difference {
  Change change;
  const Row* old_row;  // Either may be null.
  const Row* new_row;

  const Row& row() const { return new_row != nullptr ? *new_row : *old_row; }
};

// Rows of one hardware, back end and problem are set against each other: each new one against that of its own driver,
// or else against that of the latest old driver. The result is in the order of devices and problems.
std::vector<Difference<db::WinnerRow>> differences(const std::vector<db::WinnerRow>& old_rows,
                                                   const std::vector<db::WinnerRow>& new_rows);
std::vector<Difference<db::PortfolioRow>> differences(const std::vector<db::PortfolioRow>& old_rows,
                                                      const std::vector<db::PortfolioRow>& new_rows);

// That of a vendor's library, if one beat our kernel.
inline double served_seconds(const db::WinnerRow& winner) {
  return winner.library ? winner.library.seconds : winner.seconds;
}

}  // namespace tilefit
