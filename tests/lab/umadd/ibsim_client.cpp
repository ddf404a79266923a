#include "ibsim_client.h"

#include <endian.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>

namespace umadd {
namespace {

struct ControlDatagram {
  uint32_t magic, client, type, length;
  IbsimClient::Block data;
};

struct MadDatagram {
  uint32_t dlid, slid, dqp, sqp, status;
  uint64_t length;
  std::array<uint8_t, mad_size> mad;
};

MadDatagram datagram_of(const IbsimClient::Outgoing& outgoing) {
  const uint32_t queue_pair = htobe32(queue_pair_of(outgoing.mad));
  const uint32_t source = outgoing.to == permissive_lid ? permissive_lid : 0;
  MadDatagram datagram{htobe16(outgoing.to), source, queue_pair, queue_pair, 0, htobe64(mad_size), {}};
  std::copy_n(outgoing.mad.begin(), mad_size, datagram.mad.begin());
  return datagram;
}

IbsimClient::Packet packet_of(const MadDatagram& datagram) {
  return {be16toh(static_cast<uint16_t>(datagram.slid)), datagram.status != 0,
          Mad(datagram.mad.begin(), datagram.mad.end())};
}

// Room for the datagrams of one sendmmsg or recvmmsg.
struct Burst {
  static constexpr int size = 16;

  Burst() {
    for (int i = 0; i < size; ++i) {
      buffers[i] = {&datagrams[i], sizeof(MadDatagram)};
      headers[i].msg_hdr.msg_iov = &buffers[i];
      headers[i].msg_hdr.msg_iovlen = 1;
    }
  }

  std::array<MadDatagram, size> datagrams{};
  std::array<iovec, size> buffers{};
  std::array<mmsghdr, size> headers{};
};

// ibsim's names are abstract, and include their final zero.
int with_name(decltype(connect)* call, int fd, const std::string& name) {
  sockaddr_un address{AF_UNIX, {}};
  name.copy(address.sun_path + 1, sizeof address.sun_path - 2);
  return call(fd, reinterpret_cast<sockaddr*>(&address), offsetof(sockaddr_un, sun_path) + name.size() + 2);
}

int bound_socket(const std::string& name) {
  const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (with_name(bind, fd, name) < 0) die("bind " + name);
  return fd;
}

// ibsim says that it is ready just before it binds.
void connect_patiently(int fd, const std::string& name) {
  for (int tries = 0; with_name(connect, fd, name) < 0; usleep(10'000)) {
    if (++tries == 500) die("connect " + name);
  }
}

}  // namespace

IbsimClient::IbsimClient(const std::string& socket_name, const std::string& node) {
  constexpr size_t node_name_offset = 12;
  constexpr size_t node_name_length = 31;
  static uint32_t next_id = 1;
  const uint32_t id = next_id++;
  control_ = bound_socket(fmt::format("{}:ctl{}", socket_name, id));
  data_ = bound_socket(fmt::format("{}:in{}", socket_name, id));
  connect_patiently(control_, socket_name + ":ctl");
  Block hello{};
  memcpy(hello.data(), &id, sizeof id);
  node.copy(reinterpret_cast<char*>(&hello[node_name_offset]), node_name_length);
  memcpy(&client_, control(attach, hello).data(), sizeof client_);
  connect_patiently(data_, fmt::format("{}:out{}", socket_name, client_));
}

IbsimClient::Block IbsimClient::control(Control type, const Block& data) const {
  ControlDatagram message{0xdeadbeef, client_, type, sizeof data, data};
  if (write(control_, &message, sizeof message) < 0 || read(control_, &message, sizeof message) < 0) {
    die("ibsim has gone");
  }
  if (message.type == 0) die("ibsim has no such node, or more than five ports are on one fabric", ECONNREFUSED);
  return message.data;
}

void IbsimClient::send(const std::vector<Outgoing>& mads) const {
  static Burst burst;
  for (size_t done = 0; done < mads.size();) {
    const size_t count = std::min<size_t>(mads.size() - done, Burst::size);
    for (size_t i = 0; i < count; ++i) burst.datagrams[i] = datagram_of(mads[done + i]);
    const int sent = sendmmsg(data_, burst.headers.data(), count, 0);
    if (sent < 0) die("ibsim has gone");
    done += sent;
  }
}

std::vector<IbsimClient::Packet> IbsimClient::receive_waiting() const {
  static Burst burst;
  std::vector<Packet> packets;
  for (int count = Burst::size; count == Burst::size;) {
    count = recvmmsg(data_, burst.headers.data(), Burst::size, MSG_DONTWAIT, nullptr);
    for (int i = 0; i < count; ++i) {
      if (burst.headers[i].msg_len == sizeof(MadDatagram)) packets.push_back(packet_of(burst.datagrams[i]));
    }
  }
  return packets;
}

std::optional<IbsimClient::Packet> IbsimClient::exchange(const Outgoing& question) const {
  send({question});
  MadDatagram datagram{};
  if (recv(data_, &datagram, sizeof datagram, 0) != sizeof datagram) return std::nullopt;
  return packet_of(datagram);
}

}  // namespace umadd
