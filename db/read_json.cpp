// Hands on each record as its object closes, and forgets it, so that memory does not grow with the file.
#include <fmt/format.h>

#include <array>

#include "db/choice_json.hpp"
#include "db/exchange.hpp"

namespace tilefit::db {
namespace {

using Json = nlohmann::json;

// Gives the parser the text, and refuses to go on where too much of it has passed without a record's end.
class Meter final : public std::streambuf {
 public:
  explicit Meter(std::istream& text) : text_(text) {}
  void restart() { unclaimed_ = 0; }

 private:
  int_type underflow() override {
    if (unclaimed_ > most_record_bytes)
      throw Error(fmt::format("it has a record of more than {} MiB", most_record_bytes >> 20));
    text_.read(buffer_.data(), std::ssize(buffer_));
    unclaimed_ += text_.gcount();
    setg(buffer_.data(), buffer_.data(), buffer_.data() + text_.gcount());
    return text_.gcount() > 0 ? traits_type::to_int_type(buffer_[0]) : traits_type::eof();
  }

  std::istream& text_;
  std::array<char, 16384> buffer_{};
  std::streamsize unclaimed_ = 0;
};

// A record's members. A missing one reads as null.
class Members {
 public:
  explicit Members(const Json& object) : object_(object) {}

  const Json& any(const char* key) const {
    static const Json null;
    const auto found = object_.find(key);
    return found != object_.end() ? *found : null;
  }

  std::string text(const char* key) const { return checked(key, any(key).is_string(), "text"); }
  std::int64_t integer(const char* key) const { return checked(key, any(key).is_number_integer(), "a whole number"); }
  double real(const char* key) const { return checked(key, any(key).is_number(), "a number"); }
  std::optional<double> real_or_null(const char* key) const {
    return any(key).is_null() ? std::nullopt : std::optional(real(key));
  }

  ProblemRow problem() const {
    return {text("op"),   text("type"), text("math"),     integer("m"),
            integer("n"), integer("k"), integer("batch"), text("attributes")};
  }

  ChoiceRow choice() const {
    ChoiceRow row{.kernel = text("kernel"), .source_hash = text("source_hash")};
    set_objects(row, any("config"), any("children"));
    return row;
  }

 private:
  const Json& checked(const char* key, bool is_right, const char* kind) const {
    if (!is_right) throw BadRecord(fmt::format("its '{}' is not {}", key, kind));
    return any(key);
  }

  const Json& object_;
};

std::vector<MemberRow> members_in(const Json& list) {
  if (!list.is_array()) throw BadRecord("its 'members' is not a list");
  std::vector<MemberRow> members;
  for (const Json& member : list) members.push_back({Members(member).choice(), Members(member).any("weights").dump()});
  return members;
}

void check_version(const Json& version) {
  if (version.is_number_integer() && version > exchange_version) {
    throw Error(fmt::format("it has format version {}, from a newer release; this one reads up to version {}",
                            version.dump(), exchange_version));
  }
}

class Reader {
 public:
  Reader(std::istream& text, Receiver& receiver) : meter_(text), receiver_(receiver) {}

  void read() {
    std::istream metered(&meter_);
    const Json rest = Json::parse(
        metered, [this](int depth, Json::parse_event_t event, Json& value) { return keeps(depth, event, value); });
    const Members top(rest);
    if (top.any("format") != "tilefit" || top.any("version") != exchange_version || !top.any("devices").is_array()) {
      throw Error("it is JSON, but not a tilefit export");
    }
  }

 private:
  bool keeps(int depth, Json::parse_event_t event, const Json& value) {
    using Event = Json::parse_event_t;
    if (depth > most_nesting) throw Error(fmt::format("it is nested more than {} deep", most_nesting));
    if (event == Event::key && depth < std::ssize(keys_)) keys_[depth] = value.get_ref<const std::string&>();
    if (event == Event::value && depth == 1 && keys_[1] == "version") check_version(value);
    if (event != Event::object_end || keys_[1] != "devices") return true;

    const Members record(value);
    if (depth == 2) {
      take_device(record);
    } else if (depth == 4 && keys_[3] == "runs") {
      take_run(record);
    } else if (depth == 4 && keys_[3] == "winners") {
      take_or_skip("winner", record, &Reader::take_winner);
    } else if (depth == 4 && keys_[3] == "portfolios") {
      take_or_skip("portfolio", record, &Reader::take_portfolio);
    } else if (depth == 6 && keys_[3] == "runs" && keys_[5] == "trials") {
      take_or_skip("trial", record, &Reader::take_trial);
    } else {
      return true;
    }
    if (++records_ > most_records) throw Error(fmt::format("it has more than {} records", most_records));
    meter_.restart();
    return false;
  }

  void take_or_skip(const char* what, const Members& record, void (Reader::*take)(const Members&)) {
    try {
      (this->*take)(record);
    } catch (const BadRecord& bad) {
      receiver_.skip(what, bad.what());
    }
  }

  void take_device(const Members& d) try {
    receiver_.device(devices_, {d.text("vendor"), d.text("model"), d.text("architecture"), d.integer("compute_units"),
                                d.text("backend"), d.text("driver"), d.text("compiler"), d.text("name")});
    ++devices_;
  } catch (const BadRecord& bad) {
    throw Error(fmt::format("device {} is not as a tilefit export has it: {}", devices_ + 1, bad.what()));
  }

  void take_run(const Members& r) try {
    receiver_.run(runs_, devices_,
                  {r.text("version"), r.text("strategy"), r.integer("seed"), r.real_or_null("budget_seconds")},
                  r.text("started"));
    ++runs_;
  } catch (const BadRecord& bad) {
    throw Error(fmt::format("run {} is not as a tilefit export has it: {}", runs_ + 1, bad.what()));
  }

  void take_winner(const Members& w) {
    WinnerRow winner{
        {}, w.problem(), w.choice(), "", w.real("seconds"), w.real("spread"), w.real_or_null("default_seconds")};
    if (const Members library(w.any("library")); !w.any("library").is_null()) {
      winner.library = {library.text("name"), library.real("seconds"), library.real("spread")};
    }
    receiver_.winner(devices_, winner);
  }

  void take_portfolio(const Members& p) {
    PortfolioRow portfolio{{}, p.problem(), "", p.real("gain"), p.real("lowest_gain"), p.integer("test_shapes")};
    portfolio.members = members_in(p.any("members"));
    receiver_.portfolio(devices_, portfolio);
  }

  void take_trial(const Members& t) {
    receiver_.trial(
        runs_, t.problem(),
        {t.choice(), t.text("stage"), t.text("outcome"), t.real_or_null("seconds"), t.real_or_null("spread")},
        t.text("ended"));
  }

  Meter meter_;
  Receiver& receiver_;
  std::array<std::string, 6> keys_;  // The latest at each depth.
  Id devices_ = 0;                   // Those that have closed, which is the id of the open one.
  Id runs_ = 0;
  std::int64_t records_ = 0;
};

}  // namespace

std::vector<MemberRow> read_members(std::string_view text) { return members_in(Json::parse(text)); }

void read_json(std::istream& text, Receiver& receiver) try {
  Reader(text, receiver).read();
} catch (const Json::parse_error& error) {
  throw Error(fmt::format("it is neither a database nor whole JSON: the fault is at byte {}", error.byte));
} catch (const Json::out_of_range&) {
  throw Error("it has a number that is too large");
}

}  // namespace tilefit::db
