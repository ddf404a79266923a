#pragma once

#include <bitset>
#include <memory>

#include "port.h"
#include "socket_channel.h"

namespace umadd {

using Header = ib_user_mad_hdr;

struct Agent {
  uint8_t mgmt_class = 0;
  uint8_t version = 0;
  bool rmpp = false;
  std::bitset<128> methods;  // the requests that it serves
  uint16_t id = 0;           // goes into its transaction ids
};

struct Tally {
  long smp = 0;
  long perf = 0;
  long other = 0;
  long resent = 0;
  long overflowed = 0;
  long timed_out = 0;
  long held_back = 0;  // by the kernel's window
  long waiting = 0;
  long peak = 0;
};

// An open /dev/infiniband/umadN or issmN.
struct DeviceFile {
  DeviceFile(Port& opened, bool as_issm, bool as_socket, std::string by_program);
  DeviceFile(const DeviceFile&) = delete;
  DeviceFile& operator=(const DeviceFile&) = delete;
  ~DeviceFile();

  // Our copy of what the program holds.
  int descriptor() const { return socket ? socket->program_end() : ready; }
  bool has_agent(uint32_t slot) const { return slot < agents.size() && agents[slot]; }
  void deliver(Header header, Mad mad);
  void consume_first();
  void lose_device();
  // Appends a line to `log`, unless nothing was sent.
  void log_tally(const std::string& log) const;

  Port& port;
  const bool issm;
  const std::string program;
  const int ready;                              // an eventfd, readable while `inbox` has something
  const std::unique_ptr<SocketChannel> socket;  // if there is one, it takes the place of both
  std::array<std::optional<Agent>, 32> agents;
  std::deque<Message> inbox;
  int dead_write_error = 0;  // once set, the file is dead, even if its device returns
  Tally tally;
};

}  // namespace umadd
