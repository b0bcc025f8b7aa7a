// tilefit._core: arrays as DLPack describes them, and the library's handles and plans.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <bit>
#include <numeric>
#include <tilefit/tilefit.hpp>

namespace {

namespace nb = nanobind;
using Size = std::int64_t;

// Empty for a type that no operand has.
const char* name_of(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  static constexpr std::array<std::tuple<Code, int, const char*>, 9> known{{{Code::Float, 32, "f32"},
                                                                            {Code::Float, 64, "f64"},
                                                                            {Code::Float, 16, "f16"},
                                                                            {Code::Bfloat, 16, "bf16"},
                                                                            {Code::Complex, 64, "c32"},
                                                                            {Code::Complex, 128, "c64"},
                                                                            {Code::Float8_E4M3FN, 8, "e4m3"},
                                                                            {Code::Int, 8, "i8"},
                                                                            {Code::Int, 32, "i32"}}};
  for (const auto& [code, bits, name] : known) {
    if (type == nb::dlpack::dtype{static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(bits), 1}) return name;
  }
  return "";
}

// It keeps the array's memory alive.
class View {
 public:
  explicit View(nb::ndarray<nb::ro> array) : array_(std::move(array)) {}

  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(array_.data()); }

  // From the first element to the end of the last, for strides that are not negative.
  Size bytes() const {
    if (array_.size() == 0) return 0;
    Size last = 0;
    for (size_t i = 0; i < array_.ndim(); ++i) last += (array_.shape_ptr()[i] - 1) * array_.stride(i);
    return (last + 1) * static_cast<Size>(array_.itemsize());
  }

  // All that a plan depends on.
  nb::tuple signature() const {
    return nb::make_tuple(name_of(array_.dtype()), device(), counts(array_.shape_ptr()), counts(array_.stride_ptr()),
                          std::gcd(address(), 16U));
  }

 private:
  // The number of a CUDA device, or -1 for the host.
  int device() const {
    const int type = array_.device_type();
    if (type == nb::device::cpu::value || type == nb::device::cuda_host::value) return -1;
    if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value) return array_.device_id();
    throw nb::type_error("tilefit takes arrays in host memory or on a CUDA device");
  }

  nb::tuple counts(const Size* first) const {
    auto all = nb::steal<nb::tuple>(PyTuple_New(static_cast<Py_ssize_t>(array_.ndim())));
    if (!all.is_valid()) throw nb::python_error();
    for (size_t i = 0; i < array_.ndim(); ++i)
      PyTuple_SetItem(all.ptr(), static_cast<Py_ssize_t>(i), nb::int_(first[i]).release().ptr());
    return all;
  }

  nb::ndarray<nb::ro> array_;
};

// A plan of the library, run once for each index of the batch axes that its own batch does not cover.
class Plan {
 public:
  using Settings = std::map<std::string, std::variant<Size, std::string>>;
  // Its name, ld, stride and alignment, and the bytes from one index to the next on each of those axes.
  using Operand = std::tuple<std::string, Size, Size, Size, std::vector<Size>>;

  Plan(const tilefit::Handle& handle, const std::string& op, const Settings& settings, std::vector<Operand> operands,
       std::vector<Size> loops)
      : operands_(std::move(operands)), loops_(std::move(loops)), plan_(handle, describe(op, settings)) {}

  // The addresses are in the order of the operands.
  void run(std::uintptr_t stream, const nb::args& addresses) const {
    std::array<const std::byte*, most_operands> firsts{};
    for (size_t i = 0; i < operands_.size(); ++i)
      firsts.at(i) = std::bit_cast<const std::byte*>(nb::cast<std::uintptr_t>(addresses[i]));
    const nb::gil_scoped_release released;
    run_from(0, firsts, tilefit::on_stream(std::bit_cast<CUstream_st*>(stream)));
  }

  std::string text(const char* name) const {
    const char* value = nullptr;
    tilefit::detail::check(tilefit_plan_get_text(plan_.get(), name, &value));
    return value;
  }

 private:
  static constexpr size_t most_operands = 6;

  tilefit::Descriptor describe(const std::string& op, const Settings& settings) const {
    tilefit::Descriptor descriptor(op);
    for (const auto& setting : settings)
      std::visit([&](const auto& value) { descriptor.set(setting.first, value); }, setting.second);
    for (const auto& [name, ld, stride, align, steps] : operands_) descriptor.operand(name, ld, stride, align);
    return descriptor;
  }

  void run_from(size_t axis, std::array<const std::byte*, most_operands> firsts, const tilefit_launch& launch) const {
    if (axis == loops_.size()) {
      std::array<tilefit_binding, most_operands> bindings{};
      for (size_t i = 0; i < operands_.size(); ++i) bindings[i] = {std::get<0>(operands_[i]).c_str(), firsts[i], 0};
      return tilefit::detail::check(
          tilefit_execute(plan_.get(), bindings.data(), static_cast<int>(operands_.size()), &launch));
    }
    for (Size index = 0; index < loops_[axis]; ++index) {
      run_from(axis + 1, firsts, launch);
      for (size_t i = 0; i < operands_.size(); ++i) firsts[i] += std::get<4>(operands_[i]).at(axis);
    }
  }

  std::vector<Operand> operands_;
  std::vector<Size> loops_;
  tilefit::ExecutionPlan plan_;
};

void translate(const std::exception_ptr& thrown, void* /*data*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const tilefit::Exception& error) {
    const tilefit_status status = error.status();
    PyErr_SetString(status == TILEFIT_INVALID_ARGUMENT ? PyExc_ValueError
                    : status == TILEFIT_OUT_OF_MEMORY  ? PyExc_MemoryError
                                                       : PyExc_RuntimeError,
                    error.what());
  }
}

}  // namespace

NB_MODULE(_core, module) {  // NOLINT
  using tilefit::Handle;
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  nb::register_exception_translator(translate);
  nb::set_leak_warnings(false);  // The caches hold plans until the process ends.

  module.def("version", tilefit_version);
  module.def(
      "devices",
      [] {
        std::vector<std::tuple<std::string, std::string, std::string, std::string, Size, int, bool>> all;
        for (const tilefit_device_info& x : tilefit::available_devices())
          all.emplace_back(x.id, x.name, x.backend, x.kind, x.memory_bytes, x.compute_units, x.has_f64 != 0);
        return all;
      },
      without_gil);

  nb::class_<View>(module, "View")
      .def(nb::init<nb::ndarray<nb::ro>>(), nb::arg().noconvert())
      .def_prop_ro("signature", &View::signature)
      .def_prop_ro("address", &View::address)
      .def_prop_ro("bytes", &View::bytes);

  nb::class_<Handle>(module, "Handle")
      .def_static(
          "on_host_memory", [](const std::string& device) { return Handle::on_host_memory(device); }, without_gil)
      .def_static(
          "on_cuda_device",
          [](int device) { return Handle::on_cuda_device(device, tilefit::Options().cuda_pool(true)); }, without_gil)
      .def(
          "set_record",
          [](const Handle& handle, const std::optional<nb::bytes>& path) {
            const char* text = path ? path->c_str() : nullptr;
            const nb::gil_scoped_release released;
            handle.set_record(text);
          },
          nb::arg().none())
      .def("synchronize", &Handle::synchronize, without_gil);

  nb::class_<Plan>(module, "Plan")
      .def(nb::init<const Handle&, const std::string&, const Plan::Settings&, std::vector<Plan::Operand>,
                    std::vector<Size>>(),
           without_gil)
      .def("run", &Plan::run)
      .def("text", &Plan::text);
}
