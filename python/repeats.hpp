// A call that used its arrays where they lay runs again on arrays like those, without being checked and planned.
#pragma once

#include <optional>

#include "plan.hpp"

namespace tilefit::python {

class Repeats {
 public:
  // `others` are the views of the plan's operands that follow the arrays. `hooks` are the framework's.
  void remember(nb::handle options, const nb::tuple& arrays, const nb::tuple& hooks, nb::handle plan,
                const nb::tuple& others) {
    hooks_[arrays[0].type()] = hooks;
    if (const std::optional<Seen> seen = look_at(options, arrays, hooks))
      calls_[seen->key] = nb::make_tuple(plan, others);
  }

  // Whether the call was known, and has run. `written` are places among the arrays.
  bool repeat(nb::handle options, const nb::tuple& arrays, const nb::args& written) const {
    const nb::object hooks = hooks_.get(arrays[0].type(), nb::none());
    std::optional<Seen> seen = hooks.is_none() ? std::nullopt : look_at(options, arrays, nb::borrow<nb::tuple>(hooks));
    const nb::object call = seen ? calls_.get(seen->key, nb::none()) : nb::none();
    if (!seen || call.is_none()) return false;
    size_t next = arrays.size();
    for (const nb::handle other : nb::object(call[1])) seen->firsts.at(next++) = nb::cast<const View&>(other).data();
    nb::cast<const Plan&>(call[0]).run(seen->stream, seen->firsts);
    for (const nb::handle place : written) hooks[note_written](arrays[nb::cast<size_t>(place)]);
    return true;
  }

  void clear() { calls_.clear(); }
  size_t size() const { return calls_.size(); }

 private:
  // Places among the hooks.
  static constexpr int to_dlpack = 0;
  static constexpr int flags = 1;
  static constexpr int current_stream = 2;
  static constexpr int note_written = 3;

  struct Seen {
    nb::object key;
    Plan::Firsts firsts{};
    std::uintptr_t stream = 0;
  };

  // The key has all that decides how a call uses its arrays. Nothing for arrays that the full call will refuse.
  static std::optional<Seen> look_at(nb::handle options, const nb::tuple& arrays, const nb::tuple& hooks) try {
    Seen seen;
    std::array<View, Plan::most_operands> views;
    std::vector<Size> key;
    key.reserve(128);
    for (size_t i = 0; i < arrays.size(); ++i) {
      const nb::handle array = arrays[i];
      if (!array.type().is(arrays[0].type())) return std::nullopt;
      for (const nb::handle flag : nb::borrow<nb::tuple>(hooks[flags]))
        key.push_back(static_cast<Size>(nb::hash(flag(array))));
      views.at(i) = View(nb::cast<nb::ndarray<nb::ro>>(hooks[to_dlpack](array), false));
      views[i].append_signature(key);
      for (size_t j = 0; j < i; ++j) key.push_back(views[i].overlaps(views[j]) ? 1 : 0);
      seen.firsts[i] = views[i].data();
    }
    if (const int device = views[0].device(); device >= 0)
      seen.stream = nb::cast<std::uintptr_t>(hooks[current_stream](device));
    key.push_back(static_cast<Size>(seen.stream));
    seen.key = nb::make_tuple(options, arrays[0].type(), nb::bytes(key.data(), key.size() * sizeof(Size)));
    return seen;
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    return std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }

  nb::dict hooks_;  // By the arrays' class.
  nb::dict calls_;
};

}  // namespace tilefit::python
