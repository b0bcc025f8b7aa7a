#include <fmt/ranges.h>

#include "apps/commands/commands.hpp"
#include "apps/differences.hpp"
#include "apps/input/shared_options.hpp"
#include "apps/output/json_output.hpp"
#include "apps/output/text_output.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "db/connection.hpp"
#include "dispatch/select/stored.hpp"
#include "kernels/core/portfolio.hpp"

namespace tilefit {
namespace {

const char* name_of(Change change) {
  return std::array{"unchanged", "added", "lost", "faster", "slower", "changed"}.at(static_cast<size_t>(change));
}

// A problem that this release does not know is given as it is stored.
std::string describe_stored(const db::ProblemRow& row, std::string (*describe_known)(const Problem&)) try {
  return describe_known(problem_of(row));
} catch (const Error&) {
  return fmt::format("{} {} {} {}x{}x{} batch {} {}", row.op, row.type, row.math, row.m, row.n, row.k, row.batch,
                     row.attributes);
}

std::string subject_of(const db::WinnerRow& row) { return describe_stored(row.problem, describe); }
std::string subject_of(const db::PortfolioRow& row) { return describe_stored(row.family, describe_family); }

Json side_of(const db::WinnerRow* row) {
  if (row == nullptr) return {};
  return {{"driver", row->device.driver},
          {"kernel", row->library ? row->library.name : row->choice.kernel},
          {"config", row->library ? Json::object() : object_in(row->choice.config)},
          {"seconds", served_seconds(*row)}};
}

Json side_of(const db::PortfolioRow* row) {
  if (row == nullptr) return {};
  return {{"driver", row->device.driver}, {"members", row->members.size()}, {"gain", row->gain}};
}

std::vector<std::string> cells_of(const Difference<db::WinnerRow>& difference) {
  const auto& [change, old_row, new_row] = difference;
  const auto time = [](const db::WinnerRow* row) {
    return row != nullptr ? format_seconds(served_seconds(*row)) : "-";
  };
  return {time(old_row), time(new_row),
          change == Change::faster || change == Change::slower
              ? format_gain(served_seconds(*old_row), served_seconds(*new_row))
          : change == Change::changed ? "same"
                                      : "-",
          side_of(&difference.row())["kernel"]};
}

std::vector<std::string> cells_of(const Difference<db::PortfolioRow>& difference) {
  const auto gain = [](const db::PortfolioRow* row) { return row != nullptr ? format_rate(row->gain) + "x" : "-"; };
  return {gain(difference.old_row), gain(difference.new_row)};
}

template <class Row>
std::string title_for(const Difference<Row>& difference) {
  const db::DeviceRow& device = difference.row().device;
  const bool has_moved = difference.old_row != nullptr && difference.old_row->device.driver != device.driver;
  return fmt::format("{}, driver {}{}", label_of(device), has_moved ? difference.old_row->device.driver + " to " : "",
                     device.driver);
}

class Listing {
 public:
  explicit Listing(const Arguments& arguments) : is_selected_(arguments.all("device")) {}

  template <class Row>
  Json add(const std::vector<Difference<Row>>& found, Table& table) {
    std::map<std::string, std::vector<const Difference<Row>*>> by_title;
    for (const Difference<Row>& difference : found) {
      if (!is_selected_(difference.row().device)) continue;
      ++counts_.at(static_cast<size_t>(difference.change));
      if (difference.change != Change::none) by_title[title_for(difference)].push_back(&difference);
    }
    Json rows = Json::array();
    for (const auto& [title, group] : by_title) {
      for (const Difference<Row>* difference : group) {
        const Row& row = difference->row();
        std::vector<std::string> cells = cells_of(*difference);
        cells.insert(cells.begin(), {subject_of(row), name_of(difference->change)});
        rows.push_back({{"device_name", row.device.name},
                        {"backend", row.device.backend},
                        {"problem", cells[0]},
                        {"change", cells[1]},
                        {"old", side_of(difference->old_row)},
                        {"new", side_of(difference->new_row)}});
        table.add(title, std::move(cells));
      }
    }
    return rows;
  }

  Json summary() const {
    is_selected_.warn_of_idle_selectors();
    Json summary;
    for (size_t i = 0; i < counts_.size(); ++i) summary[name_of(static_cast<Change>(i))] = counts_[i];
    return summary;
  }

 private:
  StoredDeviceFilter is_selected_;
  std::array<int, 6> counts_{};
};

Contents contents_of(const std::string& file) try { return read_contents(file); } catch (const db::Error& error) {
  fail(Fault::device, "cannot read {}: {}", printable(file), printable(error.what()));
}

ExitStatus run(const Arguments& arguments) {
  const std::vector<std::string> files = arguments.all("FILE...");
  require(files.size() == 2, "give two files, the old one and the new one");
  const Contents old_contents = contents_of(files[0]);
  const Contents new_contents = contents_of(files[1]);
  Listing listing(arguments);
  Table winners({"problem", "change", ">old", ">new", ">gain", "kernel"});
  Table portfolios({"portfolio", "change", ">old gain", ">new gain"});
  const Json rows = listing.add(differences(old_contents.winners, new_contents.winners), winners);
  const Json portfolio_rows = listing.add(differences(old_contents.portfolios, new_contents.portfolios), portfolios);
  const Json summary = listing.summary();
  if (arguments.has("json")) {
    print_json({{"results", rows}, {"portfolios", portfolio_rows}, {"summary", summary}});
    return exit_done;
  }
  for (const Table* table : {&portfolios, &winners}) {
    if (!table->empty()) fmt::print("{}\n", table->text());
  }
  std::vector<std::string> counts;
  for (const auto& [name, count] : summary.items()) {
    if (count > 0) counts.push_back(fmt::format("{} {}", count.get<int>(), name));
  }
  fmt::print("{}{}{}\n", winners.empty() && portfolios.empty() ? "No difference. " : "",
             counts.empty() ? "Neither has a winner or a portfolio" : "Winners and portfolios: ",
             fmt::format("{}.", fmt::join(counts, ", ")));
  return exit_done;
}

}  // namespace

Command diff_command() {
  std::vector<OptionSpec> options = shared_options();
  std::erase_if(options, [](const OptionSpec& option) { return option.name == "db"; });
  return {"diff",
          "Compares two databases or exports: what was added, lost, faster or slower\n"
          "The old file comes first. Rows of a new driver are set against those of the old one.",
          "tilefit diff before.json after.json",
          options,
          run,
          "FILE..."};
}

}  // namespace tilefit
