#include "apps/cluster/world.hpp"

#include <mpi.h>

#include <numeric>
#include <thread>

#include "base/error.hpp"

namespace tilefit {
namespace {

void check(int status) {
  if (status != MPI_SUCCESS) fail(Fault::device, "MPI failed with status {}", status);
}

void send(const Message& message, int rank) {
  const std::string text = line_of(message);
  check(MPI_Send(text.data(), static_cast<int>(text.size()), MPI_CHAR, rank, 0, MPI_COMM_WORLD));
}

// With its sender. It polls, as MPI's own wait spins on a processor that may be being measured.
std::optional<std::pair<Message, int>> receive(int rank, const std::stop_token& stop = {}) {
  MPI_Status status;
  for (int has_come = 0; has_come == 0;) {
    if (stop.stop_requested()) return std::nullopt;
    check(MPI_Iprobe(rank, 0, MPI_COMM_WORLD, &has_come, &status));
    if (has_come == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  int length = 0;
  check(MPI_Get_count(&status, MPI_CHAR, &length));
  std::string text(length, '\0');
  check(MPI_Recv(text.data(), length, MPI_CHAR, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  return std::pair(Message::parse(text), status.MPI_SOURCE);
}

}  // namespace

World::World() {
  int provided = 0;
  check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided));
  if (provided < MPI_THREAD_SERIALIZED) fail(Fault::device, "this MPI cannot be called from threads");
  check(MPI_Comm_rank(MPI_COMM_WORLD, &rank_));
  check(MPI_Comm_size(MPI_COMM_WORLD, &size_));
}

// The others wait here for rank 0, which may be measuring; so by a barrier that can be polled.
void World::finish() {
  const std::scoped_lock lock(mutex_);
  MPI_Request barrier = MPI_REQUEST_NULL;
  check(MPI_Ibarrier(MPI_COMM_WORLD, &barrier));
  for (int is_over = 0; is_over == 0; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    check(MPI_Test(&barrier, &is_over, MPI_STATUS_IGNORE));
  }
  check(MPI_Finalize());
}

std::string World::host() const {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  check(MPI_Get_processor_name(name.data(), &length));
  return name.data();
}

std::vector<Message> World::exchange(const Message& ours) const {
  const std::string text = line_of(ours);
  const auto length = static_cast<int>(text.size());
  std::vector<int> lengths(size_);
  check(MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, MPI_COMM_WORLD));
  std::vector<int> starts(size_);
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string all(starts.back() + lengths.back(), '\0');
  check(MPI_Allgatherv(text.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR,
                       MPI_COMM_WORLD));
  std::vector<Message> messages(size_);
  for (int rank = 0; rank < size_; ++rank) messages[rank] = Message::parse(all.substr(starts[rank], lengths[rank]));
  return messages;
}

Message World::ask(const Message& request) {
  const std::scoped_lock lock(mutex_);
  send(request, 0);
  return receive(0).value().first;
}

void World::serve(const std::function<Message(const Message&)>& answer, const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  while (const auto request = receive(MPI_ANY_SOURCE, stop)) send(answer(request->first), request->second);
}

}  // namespace tilefit
