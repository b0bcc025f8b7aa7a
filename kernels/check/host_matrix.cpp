#include "kernels/check/host_matrix.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace tilefit {
namespace {

std::string text_of(Scalar value) {
  return value.imag() == 0 ? fmt::format("{}", value.real()) : fmt::format("{}{:+}i", value.real(), value.imag());
}

}  // namespace

HostMatrix::HostMatrix(Type type, const Layout& layout, Size offset, Size guard)
    : type_(type),
      layout_(layout),
      offset_(offset),
      bytes_(std::max<Size>(1, offset + layout.extent() + guard) * bytes_of(type), poison_byte) {}

void HostMatrix::set(Size row, Size column, Size matrix, Scalar value) {
  with_element(type_, [&]<class T>(T) {
    const auto element = element_from<T>(value);
    std::memcpy(&bytes_[(offset_ + layout_.index(row, column, matrix)) * sizeof(T)], &element, sizeof(T));
  });
}

void HostMatrix::fill(const Fill& fill) {
  for (Size matrix = 0; matrix < layout_.batch; ++matrix) {
    for (Size j = 0; j < layout_.columns; ++j)
      fill(&bytes_[(offset_ + layout_.index(0, j, matrix)) * bytes_of(type_)], j, matrix);
  }
}

double HostMatrix::get(Size row, Size column, Size matrix) const {
  return at(offset_ + layout_.index(row, column, matrix)).real();
}

Scalar HostMatrix::at(Size index) const {
  return with_element(type_, [&]<class T>(T element) -> Scalar {
    std::memcpy(&element, &bytes_[index * sizeof(T)], sizeof(T));
    return static_cast<Wide<T>>(element);
  });
}

bool HostMatrix::is_poison(Size index) const {
  const auto first = bytes_.begin() + index * bytes_of(type_);
  return std::all_of(first, first + bytes_of(type_), [](std::uint8_t byte) { return byte == poison_byte; });
}

Matrix HostMatrix::upload(Device& device, Queue& queue) {
  buffer_ = device.allocate(std::ssize(bytes_));
  queue.write(buffer_.get(), 0, bytes_.data(), std::ssize(bytes_));
  return {buffer_.get(), offset_, layout_.ld, layout_.stride};
}

void HostMatrix::download(Queue& queue) { queue.read(bytes_.data(), buffer_.get(), 0, std::ssize(bytes_)); }

Mistake HostMatrix::compare(const HostMatrix& expected, double tolerance, double relative, double factor) const {
  for (Size index = 0; index < std::ssize(bytes_) / bytes_of(type_); ++index) {
    if (expected.is_poison(index)) {
      if (!is_poison(index)) return fmt::format("element {} lies outside the result, and was written", index - offset_);
    } else if (const Scalar wanted = factor * expected.at(index);
               at(index) != wanted &&
               !(std::abs(at(index) - wanted) <= std::max(tolerance, relative * std::abs(wanted)))) {
      return fmt::format("element {} is {}, not {}", index - offset_, text_of(at(index)), text_of(wanted));
    }
  }
  return std::nullopt;
}

void run_once(const Plan& plan, const Operands& operands, Device& device, Queue& queue) {
  const Buffer workspace = device.allocate(plan.workspace_bytes());
  if (plan.workspace_bytes() > 0) queue.fill(workspace.get(), poison_byte, plan.workspace_bytes());
  plan.enqueue(queue, operands.with(workspace.get()));
  queue.finish();
}

}  // namespace tilefit
