// What the example needs of MPI. Nothing here waits for longer than the timeout.
#pragma once

#include <mpi.h>

#include <chrono>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace halo {

class Ranks {
 public:
  Ranks(MPI_Comm communicator, double timeout_seconds)
      : communicator_(communicator), timeout_(timeout_seconds) {
    MPI_Comm_rank(communicator, &rank_);
    MPI_Comm_size(communicator, &size_);
  }

  int rank() const { return rank_; }
  int size() const { return size_; }

  // Those of this machine.
  Ranks machine() const {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part);
    return {part, timeout_.count()};
  }

  // This one's group, when they are taken `count` at a time.
  Ranks group(int count) const {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(communicator_, rank_ / count, rank_, &part);
    return {part, timeout_.count()};
  }

  // Everyone's value, by rank.
  template <class Value>
  std::vector<Value> gather(const Value& own) const {
    std::vector<Value> all(size_);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, communicator_, &request);
    await(request, "another rank");
    return all;
  }

  void barrier() const { gather('\0'); }

  void exchange(int other, const float* sent, float* received, int count) const {
    MPI_Request sending = MPI_REQUEST_NULL;
    MPI_Request receiving = MPI_REQUEST_NULL;
    MPI_Irecv(received, count, MPI_FLOAT, other, 0, communicator_, &receiving);
    MPI_Isend(sent, count, MPI_FLOAT, other, 0, communicator_, &sending);
    await(receiving, "rank " + std::to_string(other));
    await(sending, "rank " + std::to_string(other));
  }

 private:
  void await(MPI_Request& request, const std::string& whom) const {
    const auto deadline = std::chrono::steady_clock::now() + timeout_;
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done; std::this_thread::yield()) {
      if (std::chrono::steady_clock::now() > deadline)
        throw std::runtime_error(whom + " did not answer in time");
    }
  }

  MPI_Comm communicator_;
  std::chrono::duration<double> timeout_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace halo
