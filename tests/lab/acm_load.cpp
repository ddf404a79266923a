// A job start as an ACM daemon sees it: CLIENTS connections, each resolving COUNT destination LIDs one after another,
// as librdmacm does. Checks every reply and prints the rate.
#include <endian.h>
#include <fmt/format.h>
#include <infiniband/acm.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

constexpr unsigned time_limit_seconds = 50;
constexpr size_t request_length = ACM_MSG_HDR_LENGTH + ACM_MSG_EP_LENGTH;

struct Load {
  long clients;
  long count;
  long first_lid;
  long lids;
};

struct Client {
  int fd;
  long lid;
  long asked;
};

[[noreturn]] void fail(const char* what) {
  fmt::print("acm-load: {}\n", what);
  exit(1);
}

void allow_many_files() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

std::vector<Client> connect_clients(const Load& load) {
  const sockaddr_un daemon{AF_UNIX, "/run/ibacm.sock"};
  std::vector<Client> clients;
  for (long i = 0; i < load.clients; ++i) {
    const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (connect(fd, reinterpret_cast<const sockaddr*>(&daemon), sizeof daemon) < 0) fail("cannot connect");
    clients.push_back({fd, load.first_lid + i * load.lids / load.clients, 0});
  }
  return clients;
}

void ask(Client& client) {
  acm_msg request{};
  request.hdr.version = ACM_VERSION;
  request.hdr.opcode = ACM_OP_RESOLVE;
  request.hdr.length = request_length;
  acm_ep_addr_data& destination = *request.resolve_data;
  destination.type = ACM_EP_INFO_PATH;
  destination.info.path.dlid = htobe16(client.lid);
  destination.info.path.reversible_numpath = IBV_PATH_RECORD_REVERSIBLE | 1;
  if (send(client.fd, &request, request_length, MSG_NOSIGNAL) < 0) fail("the daemon closed a connection");
  ++client.asked;
}

void check_reply(const Client& client) {
  acm_msg reply{};
  const long size = recv(client.fd, &reply, sizeof reply, 0);
  if (size <= 0) fail("the daemon closed a connection");
  const bool right_path = be16toh(reply.resolve_data->info.path.dlid) == client.lid;
  if (size != reply.hdr.length || reply.hdr.status != 0 || !right_path) fail("a wrong reply");
}

void resolve_all(const Load& load, std::vector<Client>& clients, int poller) {
  for (Client& client : clients) ask(client);
  std::array<epoll_event, 64> events{};
  for (long busy = load.clients; busy > 0;) {
    const int ready = epoll_wait(poller, events.data(), events.size(), -1);
    for (int i = 0; i < ready; ++i) {
      Client& client = *static_cast<Client*>(events[i].data.ptr);
      check_reply(client);
      client.lid = load.first_lid + (client.lid - load.first_lid + 1) % load.lids;
      if (client.asked < load.count) {
        ask(client);
      } else {
        --busy;
      }
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) fail("usage: acm-load CLIENTS COUNT FIRST_LID LAST_LID");
  const long first_lid = std::stol(argv[3]);
  const Load load{std::stol(argv[1]), std::stol(argv[2]), first_lid, std::stol(argv[4]) - first_lid + 1};
  allow_many_files();
  alarm(time_limit_seconds);

  std::vector<Client> clients = connect_clients(load);
  const int poller = epoll_create1(0);
  for (Client& client : clients) {
    epoll_event event{EPOLLIN, {.ptr = &client}};
    epoll_ctl(poller, EPOLL_CTL_ADD, client.fd, &event);
  }
  const auto start = std::chrono::steady_clock::now();
  resolve_all(load, clients, poller);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  fmt::print("{:.3f} s {:.0f} resolutions/s\n", took.count(),
             static_cast<double>(load.clients * load.count) / took.count());
}
