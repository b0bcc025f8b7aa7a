// tilefit._core: what Python sees of arrays, and of the library's handles and plans.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "repeats.hpp"

namespace {

using namespace tilefit::python;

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
      .def("overlaps", &View::overlaps);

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
      .def("run",
           [](const Plan& plan, std::uintptr_t stream, const nb::args& views) {
             Plan::Firsts firsts{};
             for (size_t i = 0; i < views.size(); ++i) firsts.at(i) = nb::cast<const View&>(views[i]).data();
             plan.run(stream, firsts);
           })
      .def("text", &Plan::text);

  nb::class_<Repeats>(module, "Repeats")
      .def(nb::init<>())
      .def("remember", &Repeats::remember)
      .def("repeat", &Repeats::repeat)
      .def("clear", &Repeats::clear)
      .def("__len__", &Repeats::size);
}
