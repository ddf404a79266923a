#include "acm/service/run_files.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "acm/service/socket_address.h"

namespace ibx::acm {
namespace {

Result<> bind_and_listen(const Descriptor& socket, const SocketAddress& address, std::string_view place) {
  // The kernel cuts the queue's length down to its own limit.
  if (!socket || bind(socket.get(), address.get(), address.size) < 0 || listen(socket.get(), INT_MAX) < 0) {
    return fail_errno(fmt::format("cannot listen on {}", place));
  }
  return {};
}

}  // namespace

RunFiles::~RunFiles() {
  for (const std::string& file : made_) unlink(file.c_str());
}

std::string RunFiles::path(std::string_view name) const { return fmt::format("{}/{}", folder_, name); }

Result<> RunFiles::lock(const ServerOptions& options) {
  const std::string file = options.lock_file.empty() ? path("ibacm.pid") : options.lock_file;
  lock_ = Descriptor(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0640));
  if (!lock_) return fail_errno(fmt::format("cannot open the lock file {}", file));
  // This kind of lock conflicts with the stock daemon's lockf.
  const struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(lock_.get(), F_OFD_SETLK, &whole) == 0) return {};
  if (errno == EAGAIN || errno == EACCES) return fail("another daemon is running: it has locked {}", file);
  return fail_errno(fmt::format("cannot lock {}", file));
}

Result<> RunFiles::write_process_id() const {
  const std::string line = fmt::format("{}\n", getpid());
  if (ftruncate(lock_.get(), 0) < 0 || pwrite(lock_.get(), line.data(), line.size(), 0) < 0) {
    return fail_errno("cannot write to the lock file");
  }
  return {};
}

Result<Descriptor> RunFiles::listen(const ServerOptions& options, Descriptor inherited) {
  // librdmacm would follow a leftover port file, and never try the unix socket.
  unlink(path(port_link_name).c_str());
  unlink(path(port_file_name).c_str());
  if (inherited) {
    place_ = "the socket from the service manager";
    return inherited;
  }
  unlink(path(socket_link_name).c_str());
  unlink(path(socket_name).c_str());

  const bool is_unix = options.mode == ServerMode::unix_socket;
  Descriptor socket = IBX_TRY(is_unix ? listen_on_unix_socket() : listen_on_tcp(options));
  if (!options.hidden_from_librdmacm) {
    IBX_TRY(is_unix ? link(socket_name, socket_link_name) : link(port_file_name, port_link_name));
  }
  return socket;
}

Result<Descriptor> RunFiles::listen_on_unix_socket() {
  place_ = path(socket_name);
  const SocketAddress address = IBX_TRY(unix_socket_address(place_));
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  IBX_TRY(bind_and_listen(socket, address, place_));
  made_.push_back(place_);
  if (chmod(place_.c_str(), 0777) < 0) return fail_errno(fmt::format("cannot open {} to all users", place_));
  return socket;
}

Result<Descriptor> RunFiles::listen_on_tcp(const ServerOptions& options) {
  const std::string_view host = options.mode == ServerMode::open ? "0.0.0.0" : "127.0.0.1";
  Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // Accepted sockets inherit these. Keepalives free the descriptors of hosts that have gone.
  const int on = 1;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(socket.get(), SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  IBX_TRY(bind_and_listen(socket, tcp_socket_address(Address::from_ip(host).value_or(Address()), options.port),
                          fmt::format("{}:{}", host, options.port)));

  sockaddr_in bound{};
  socklen_t size = sizeof bound;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&bound), &size);
  const uint16_t port = ntohs(bound.sin_port);
  place_ = fmt::format("{}:{}", host, port);
  constexpr mode_t readable_by_clients = 0644;
  IBX_TRY(replace_file(path(port_file_name), fmt::format("{}\n", port), readable_by_clients));
  made_.push_back(path(port_file_name));
  return socket;
}

Result<> RunFiles::link(std::string_view target, std::string_view name) {
  const std::string file = path(name);
  if (symlink(std::string(target).c_str(), file.c_str()) < 0) return fail_errno(fmt::format("cannot make {}", file));
  made_.push_back(file);
  return {};
}

}  // namespace ibx::acm
