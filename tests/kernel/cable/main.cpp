// Cables the virtual adapters to ibsim and to each other, inside the virtual machine.
//
// SMPs and performance MADs go to ibsim. Every other packet, RMPP segments and IPoIB included, goes straight to the
// virtual port that owns its LID, or to all of them if the LID is multicast.
//
// usage: vhca-cable COMMAND_FIFO DEVICE:IBSIM_SOCKET:NODE...
//
// The commands are "loss SHARE", "plug DEVICE", "unplug DEVICE" and an empty line. Each is answered on stdout, once it
// has been carried out and the ports are up to date, with the number of packets lost so far.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <random>
#include <sstream>
#include <utility>
#include <vector>

#include "adapter.h"
#include "port_info.h"

namespace cable {
namespace {

constexpr uint16_t first_multicast_lid = 0xc000;
constexpr uint8_t set_method = 0x02;
constexpr int follow_interval_ms = 100;
constexpr int packets_per_turn = 4;

bool is_for_ibsim(const vhca_packet& packet) {
  return packet.qp == 0 || (packet.qp == 1 && packet.payload[umadd::at::mgmt_class] == umadd::performance);
}

bool stays_in_adapter(const vhca_packet& packet) {
  return packet.qp == 0 && packet.payload[umadd::at::mgmt_class] == umadd::directed_smp &&
         packet.payload[umadd::at::hop_count] == 0;
}

bool asks_to_reregister(const umadd::Mad& mad) {
  return umadd::is_smp(mad) && mad[umadd::at::method] == set_method && umadd::attribute_of(mad) == umadd::port_info &&
         (mad[umadd::at::data + field::client_reregister] & client_reregister_bit) != 0;
}

class Cable {
 public:
  explicit Cable(std::vector<Adapter> adapters) : adapters_(std::move(adapters)) {}

  [[noreturn]] void run(int commands) {
    for (Adapter& adapter : adapters_) adapter.plug_in();
    while (true) {
      std::vector<pollfd> watched{{commands, POLLIN, 0}};
      for (const Adapter& adapter : adapters_) {
        watched.insert(watched.end(), {{adapter.kernel_fd(), POLLIN, 0}, {adapter.ibsim_fd(), POLLIN, 0}});
      }
      poll(watched.data(), watched.size(), follow_interval_ms);
      if (watched[0].revents != 0) read_commands(commands);
      for (Adapter& adapter : adapters_) take_turn(adapter);
      if (umadd::now() >= next_look_) follow_ports();
    }
  }

 private:
  void read_commands(int commands) {
    std::array<char, 512> text{};
    if (read(commands, text.data(), text.size() - 1) < 0) umadd::die("read a command");
    std::istringstream lines(text.data());
    for (std::string line; getline(lines, line);) {
      obey(line);
      follow_ports();
      fmt::print("lost {}\n", lost_);
      fflush(stdout);
    }
  }

  void obey(const std::string& line) {
    std::string verb;
    std::string argument;
    std::istringstream(line) >> verb >> argument;
    if (verb == "loss") {
      loses_ = std::bernoulli_distribution(stod(argument));
    } else if (verb == "plug") {
      named(argument).plug_in();
    } else if (verb == "unplug") {
      named(argument).unplug();
    } else if (!verb.empty()) {
      umadd::die(line, EINVAL);
    }
  }

  Adapter& named(const std::string& name) {
    for (Adapter& adapter : adapters_) {
      if (adapter.name() == name) return adapter;
    }
    umadd::die(name, ENODEV);
  }

  void follow_ports() {
    for (Adapter& adapter : adapters_) adapter.follow_port();
    next_look_ = umadd::now() + follow_interval_ms * umadd::Micros{1000};
  }

  void drain_ibsim() {
    for (Adapter& adapter : adapters_) adapter.drain_ibsim();
  }

  // ibsim spins while its socket to us is full, so its replies are taken after every packet.
  void take_turn(Adapter& from) {
    drain_ibsim();
    vhca_message message;
    for (int i = 0; i < packets_per_turn && from.read_from_kernel(message); ++i) {
      carry(from, message);
      drain_ibsim();
    }
  }

  void carry(Adapter& from, const vhca_message& message) {
    if (message.kind == VHCA_IS_SM) {
      from.set_is_sm(message.is_sm != 0);
    } else if (!stays_in_adapter(message.packet) && loses_(random_)) {
      ++lost_;
    } else if (is_for_ibsim(message.packet)) {
      carry_to_ibsim(from, message.packet);
    } else {
      carry_to_adapters(from, message);
    }
  }

  void carry_to_ibsim(Adapter& from, const vhca_packet& packet) {
    umadd::Mad mad(packet.payload, packet.payload + umadd::mad_size);
    if (asks_to_reregister(mad)) {
      const uint16_t lid = umadd::get_big_endian(&mad[umadd::at::data + field::lid], 2);
      for (const Adapter& to : adapters_) {
        if (to.shares_fabric_with(from) && to.owns(lid))
          to.tell_kernel({.kind = VHCA_REREGISTER, .is_sm = 0, .packet = {}});
      }
    }
    from.send_to_ibsim(packet.lid, std::move(mad));
  }

  void carry_to_adapters(const Adapter& from, const vhca_message& message) {
    const uint16_t lid = message.packet.lid;
    for (const Adapter& to : adapters_) {
      const bool connected = to.shares_fabric_with(from) && from.is_active() && to.is_active();
      if (connected && (lid >= first_multicast_lid || to.owns(lid))) to.tell_kernel(message);
    }
  }

  std::vector<Adapter> adapters_;
  umadd::Micros next_look_ = 0;
  std::bernoulli_distribution loses_{0};
  std::minstd_rand random_;
  uint64_t lost_ = 0;
};

Adapter adapter_of(const std::string& argument) {
  std::istringstream fields(argument);
  std::string name;
  std::string fabric;
  std::string node;
  if (!getline(getline(getline(fields, name, ':'), fabric, ':'), node)) umadd::die(argument, EINVAL);
  return {name, fabric, node};
}

}  // namespace
}  // namespace cable

int main(int argc, char** argv) {
  if (argc < 3) umadd::die("usage: vhca-cable COMMAND_FIFO DEVICE:IBSIM_SOCKET:NODE...", EINVAL);
  const int commands = open(argv[1], O_RDWR | O_CLOEXEC);
  if (commands < 0) umadd::die(argv[1]);
  std::vector<cable::Adapter> adapters;
  for (int i = 2; i < argc; ++i) adapters.push_back(cable::adapter_of(argv[i]));
  cable::Cable(std::move(adapters)).run(commands);
}
