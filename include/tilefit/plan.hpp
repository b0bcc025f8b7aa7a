// A part of <tilefit/tilefit.hpp>: plans, and the list of devices.
#pragma once

#include <initializer_list>
#include <tilefit/handle.hpp>
#include <vector>

namespace tilefit {

class Descriptor {
 public:
  explicit Descriptor(const std::string& op) {
    tilefit_desc made = nullptr;
    detail::check(tilefit_desc_create(&made, op.c_str()));
    desc_.reset(made);
  }

  Descriptor& set(const std::string& name, std::int64_t value) {
    detail::check(tilefit_desc_set_int(get(), name.c_str(), value));
    return *this;
  }

  Descriptor& set(const std::string& name, const std::string& value) {
    detail::check(tilefit_desc_set_text(get(), name.c_str(), value.c_str()));
    return *this;
  }

  Descriptor& operand(const std::string& name, std::int64_t ld, std::int64_t stride = TILEFIT_PACKED,
                      std::int64_t align = 0) {
    detail::check(tilefit_desc_set_operand(get(), name.c_str(), tilefit_type{}, ld, stride, align));
    return *this;
  }

  tilefit_desc get() const { return desc_.get(); }

 private:
  std::unique_ptr<tilefit_desc_s, void (*)(tilefit_desc)> desc_{nullptr, tilefit_desc_destroy};
};

inline tilefit_launch on_stream(CUstream_st* stream, void* workspace = nullptr) {
  return {sizeof(tilefit_launch), stream, nullptr, workspace, nullptr};
}

inline tilefit_launch on_queue(_cl_command_queue* queue, _cl_mem* workspace = nullptr,
                               const tilefit_events* events = nullptr) {
  return {sizeof(tilefit_launch), nullptr, queue, workspace, events};
}

// An operand, alpha or beta, by its name.
struct Binding : tilefit_binding {
  Binding(const char* its_name, const void* memory, std::int64_t first = 0)
      : tilefit_binding{its_name, memory, first} {}
};

class ExecutionPlan {
 public:
  ExecutionPlan(const Handle& handle, const Descriptor& descriptor) {
    tilefit_plan made = nullptr;
    detail::check(tilefit_plan_create(handle.get(), descriptor.get(), &made));
    plan_.reset(made);
  }

  void execute(std::initializer_list<Binding> bindings, const tilefit_launch& launch = on_stream(nullptr)) const {
    static_assert(sizeof(Binding) == sizeof(tilefit_binding));
    detail::check(tilefit_execute(get(), bindings.begin(), static_cast<int>(bindings.size()), &launch));
  }

  std::int64_t workspace_bytes() const {
    std::int64_t bytes = 0;
    detail::check(tilefit_plan_get_int(get(), "workspace_bytes", &bytes));
    return bytes;
  }

  Explanation explain() const {
    return {text("kernel"), text("config"), text("children"), text("origin"),
            text("match"),  text("reason"), workspace_bytes()};
  }

  tilefit_plan get() const { return plan_.get(); }

 private:
  std::string text(const char* name) const {
    const char* value = nullptr;
    detail::check(tilefit_plan_get_text(get(), name, &value));
    return value;
  }

  std::unique_ptr<tilefit_plan_s, void (*)(tilefit_plan)> plan_{nullptr, tilefit_plan_destroy};
};

inline std::vector<tilefit_device_info> available_devices() {
  int count = 0;
  detail::check(tilefit_device_count(&count));
  std::vector<tilefit_device_info> all(static_cast<std::size_t>(count));
  for (tilefit_device_info& device : all) {
    device.size = sizeof(device);
    detail::check(tilefit_device_get(static_cast<int>(&device - all.data()), &device));
  }
  return all;
}

}  // namespace tilefit
