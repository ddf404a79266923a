#include "acm/service/server.h"

#include <fcntl.h>
#include <sys/socket.h>

#include <asio/generic/stream_protocol.hpp>
#include <asio/write.hpp>
#include <cerrno>
#include <cstring>

#include "base/asio_loop.h"

namespace ibx::acm {

// Asio completes every operation from its queue, so a busy client takes turns with the others, the SA and the timers.
class Server::Client : public std::enable_shared_from_this<Client> {
 public:
  using Socket = asio::generic::stream_protocol::socket;

  Client(Server& server, Clients::iterator place, Socket socket)
      : server_(server), place_(place), socket_(std::move(socket)) {}

  // Answers the first request that was received, or else reads on.
  void serve() {
    const Bytes input(input_.data(), received_);
    if (input.size() < header_size) return receive();
    const auto size = message_size(input);
    if (!size || *size > max_request_size) {
      server_.log_.detail("closing a connection that does not follow the protocol");
      is_refused_ = true;
      return send(Message(decode_header(input).reply(Status::invalid)).bytes());
    }
    if (input.size() < *size) return receive();
    server_.handler_(input.first(*size), [self = shared_from_this()](Bytes reply) { self->send(reply); });
    received_ -= *size;
    std::memmove(input_.data(), input_.data() + *size, received_);
    if (output_.empty()) notice_hangup();
  }

  // The server is not touched after this, so it may be destroyed while operations are still queued.
  void close() {
    if (!socket_.is_open()) return;
    std::error_code ignored;
    socket_.close(ignored);
    server_.remove(place_);
  }

 private:
  void receive() {
    socket_.async_read_some(asio::buffer(input_) + received_,
                            [self = shared_from_this()](std::error_code error, size_t size) {
                              if (error || !self->socket_.is_open()) return self->close();
                              self->received_ += size;
                              self->serve();
                            });
  }

  void send(Bytes reply) {
    output_.assign(reply.begin(), reply.end());
    asio::async_write(socket_, asio::buffer(output_), [self = shared_from_this()](std::error_code error, size_t) {
      if (error || self->is_refused_ || !self->socket_.is_open()) return self->close();
      self->output_.clear();
      self->serve();
    });
  }

  // Nothing is read while an answer is awaited, and a client that gives up must not keep its descriptor until then.
  void notice_hangup() {
    if (std::exchange(notices_hangup_, true)) return;
    socket_.async_wait(Socket::wait_error, [self = shared_from_this()](std::error_code) { self->close(); });
  }

  Server& server_;
  Clients::iterator place_;
  Socket socket_;
  std::array<uint8_t, max_request_size> input_{};
  size_t received_ = 0;
  std::vector<uint8_t> output_;
  bool is_refused_ = false, notices_hangup_ = false;
};

Server::Server(EventLoop& loop, Descriptor listener, size_t max_clients, const Log& log, Handler handler)
    : loop_(loop),
      listener_(std::move(listener)),
      max_clients_(max_clients),
      log_(log),
      handler_(std::move(handler)),
      accept_again_(loop) {}

Server::~Server() {
  while (!clients_.empty()) clients_.front()->close();
}

Result<std::unique_ptr<Server>> Server::start(EventLoop& loop, Descriptor listener, size_t max_clients, const Log& log,
                                              Handler handler) {
  if (fcntl(listener.get(), F_SETFL, O_NONBLOCK) < 0) return fail_errno("cannot wait for clients");
  std::unique_ptr<Server> server(new Server(loop, std::move(listener), max_clients, log, std::move(handler)));
  server->resume_accepting();
  return server;
}

void Server::accept_clients() {
  constexpr int accepts_per_turn = 256;
  for (int i = 0; i < accepts_per_turn; ++i) {
    if (clients_.size() >= max_clients_) return pause_accepting("the limit on open files is reached");
    sockaddr_storage peer{};
    socklen_t peer_size = sizeof peer;
    const int fd = accept4(listener_.get(), reinterpret_cast<sockaddr*>(&peer), &peer_size, SOCK_CLOEXEC);
    if (fd < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED)) return;
    if (fd < 0) return pause_accepting(std::strerror(errno));

    Client::Socket socket(dynamic_cast<AsioLoop&>(loop_).context());
    if (std::error_code error; socket.assign({peer.ss_family, 0}, fd, error)) {
      ::close(fd);
      return pause_accepting(error.message());
    }
    const auto place = clients_.emplace(clients_.end());
    *place = std::make_shared<Client>(*this, place, std::move(socket));
    (*place)->serve();
  }
}

// New clients are left in the listener's queue and not closed, since a closed connection kills a program that uses
// librdmacm.
void Server::pause_accepting(std::string_view why) {
  if (!std::exchange(warned_full_, true)) {
    log_.notice("new clients must wait, with {} connected: {}", clients_.size(), why);
  }
  accepting_.reset();
  accept_again_.start_after(std::chrono::seconds(1), [this] { resume_accepting(); });
}

void Server::resume_accepting() {
  if (!accepting_) accepting_ = loop_.watch_readable(listener_.get(), [this] { accept_clients(); });
}

void Server::remove(Clients::iterator client) {
  clients_.erase(client);
  if (clients_.size() < max_clients_ / 2) warned_full_ = false;
  resume_accepting();
}

}  // namespace ibx::acm
