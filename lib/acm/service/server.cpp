#include "acm/service/server.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

namespace ibx::acm {
namespace {

// Bounds on the work done for one source before the others, the SA and the timers get their turn.
constexpr int events_per_turn = 256, accepts_per_turn = 256;
constexpr size_t bytes_per_turn = 1024;

bool only_has_to_wait() { return errno == EAGAIN || errno == EINTR; }

std::optional<size_t> request_size(Bytes header) {
  const auto size = message_size(header);
  return size <= max_request_size ? size : std::nullopt;
}

}  // namespace

struct Server::Client {
  Descriptor socket;
  uint32_t serial = 0;          // tells it from an earlier client with the same descriptor
  uint32_t watched = EPOLLIN;   // the events that epoll has for it
  std::vector<uint8_t> input;   // received and not yet served
  std::vector<uint8_t> output;  // what the socket had no room for
  bool awaits_answer = false;
  bool being_served = false;  // serve() is on the stack
  bool said_all = false;      // nothing more will be read
  bool broken = false;

  [[nodiscard]] bool idle() const { return !awaits_answer && output.empty() && !broken; }

  // Whether `input` begins with something to answer: a whole request, or a header that must be refused.
  [[nodiscard]] bool has_request() const {
    return input.size() >= header_size && input.size() >= request_size(input).value_or(0);
  }

  // Keeps what does not fit. `bytes` may be `output` itself.
  void send(Bytes bytes) {
    const ssize_t sent = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && !only_has_to_wait()) broken = true;
    output = std::vector<uint8_t>(bytes.begin() + std::max<ssize_t>(sent, 0), bytes.end());
  }
};

Server::Server(EventLoop& loop, Descriptor listener, size_t max_clients, const Log& log, Handler handler)
    : listener_(std::move(listener)),
      max_clients_(max_clients),
      log_(log),
      handler_(std::move(handler)),
      poller_(epoll_create1(EPOLL_CLOEXEC)),
      accept_again_(loop) {}

Server::~Server() = default;

Result<std::unique_ptr<Server>> Server::start(EventLoop& loop, Descriptor listener, size_t max_clients, const Log& log,
                                              Handler handler) {
  std::unique_ptr<Server> server(new Server(loop, std::move(listener), max_clients, log, std::move(handler)));
  const int fd = server->listener_.get();
  if (!server->poller_ || fcntl(fd, F_SETFL, O_NONBLOCK) < 0 || !server->watch(EPOLL_CTL_ADD, fd, EPOLLIN)) {
    return fail_errno("cannot wait for clients");
  }
  server->watch_ = loop.watch_readable(server->poller_.get(), [self = server.get()] { self->poll(); });
  return server;
}

bool Server::watch(int operation, int fd, uint32_t events) const {
  epoll_event event{events, {.fd = fd}};
  return epoll_ctl(poller_.get(), operation, fd, &event) == 0;
}

void Server::poll() {
  epoll_event events[events_per_turn];
  const int count = epoll_wait(poller_.get(), events, events_per_turn, 0);
  bool clients_wait = false;
  for (const epoll_event& event : std::span(events, std::max(count, 0))) {
    if (event.data.fd == listener_.get()) {
      clients_wait = true;
      continue;
    }
    Client* client = clients_[event.data.fd].get();
    if (client == nullptr) continue;
    if ((event.events & EPOLLOUT) != 0) {
      if (!client->output.empty()) client->send(client->output);
      serve_stored(*client);
    } else if ((event.events & EPOLLIN) != 0) {
      receive(*client);
    } else {
      client->broken = true;
    }
    settle(*client);
  }
  // Last, so that no event above is taken for a new client with the same descriptor.
  if (clients_wait) accept_clients();
}

void Server::accept_clients() {
  for (int i = 0; i < accepts_per_turn; ++i) {
    if (client_count_ >= max_clients_) return pause_accepting("the limit on open files is reached");
    Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket && (only_has_to_wait() || errno == ECONNABORTED)) return;
    if (!socket || !watch(EPOLL_CTL_ADD, socket.get(), EPOLLIN)) return pause_accepting(std::strerror(errno));

    const auto index = static_cast<size_t>(socket.get());
    if (clients_.size() <= index) clients_.resize(index + 1);
    clients_[index] = std::make_unique<Client>(Client{std::move(socket), ++accepted_});
    ++client_count_;
  }
}

// Newcomers wait and are not turned away, since librdmacm dies of a closed connection.
void Server::pause_accepting(std::string_view why) {
  if (!std::exchange(warned_full_, true))
    log_.notice("new clients must wait, with {} connected: {}", client_count_, why);
  accepting_ = !watch(EPOLL_CTL_MOD, listener_.get(), 0);
  accept_again_.start_after(std::chrono::seconds(1), [this] { resume_accepting(); });
}

void Server::resume_accepting() {
  if (!accepting_) accepting_ = watch(EPOLL_CTL_MOD, listener_.get(), EPOLLIN);
}

void Server::receive(Client& client) {
  uint8_t buffer[bytes_per_turn];
  const ssize_t size = recv(client.socket.get(), buffer, sizeof buffer, MSG_DONTWAIT);
  if (size <= 0) {
    client.said_all = size == 0;
    client.broken = size < 0 && !only_has_to_wait();
  } else if (client.input.empty()) {
    serve(client, Bytes(buffer, size));
  } else {
    client.input.insert(client.input.end(), buffer, buffer + size);
    serve_stored(client);
  }
}

// Serves whole requests for as long as they are answered at once, and stores the rest.
void Server::serve(Client& client, Bytes input) {
  client.being_served = true;
  while (client.idle() && input.size() >= header_size) {
    const auto size = request_size(input);
    if (!size) {
      log_.detail("closing a connection that does not follow the protocol");
      client.send(Message(decode_header(input).reply(Status::invalid)).bytes());
      client.said_all = true;
      input = {};
    } else if (*size <= input.size()) {
      client.awaits_answer = true;
      handler_(input.first(*size),
               [this, fd = client.socket.get(), serial = client.serial](Bytes reply) { deliver(fd, serial, reply); });
      input = input.subspan(*size);
    } else {
      break;
    }
  }
  client.input.assign(input.begin(), input.end());
  client.being_served = false;
}

void Server::serve_stored(Client& client) {
  const std::vector<uint8_t> stored = std::exchange(client.input, {});
  serve(client, stored);
}

void Server::deliver(int fd, uint32_t serial, Bytes reply) {
  Client* client = clients_[fd].get();
  if (client == nullptr || client->serial != serial) return;
  client->awaits_answer = false;
  client->send(reply);
  if (!client->being_served) settle(*client);
}

// Closes the client if it is finished, or else waits for whatever lets it go on.
void Server::settle(Client& client) {
  const bool has_request = client.has_request();
  if (client.broken || (client.said_all && client.idle() && !has_request)) {
    clients_[client.socket.get()].reset();
    if (--client_count_ < max_clients_ / 2) warned_full_ = false;
    return resume_accepting();
  }
  // A request stored behind a late answer is served from poll(), not from inside whoever gave that answer.
  uint32_t wanted = 0;
  if (!client.output.empty() || (has_request && client.idle())) {
    wanted = EPOLLOUT;
  } else if (!client.said_all && !has_request) {
    wanted = EPOLLIN;
  }
  if (wanted != client.watched && watch(EPOLL_CTL_MOD, client.socket.get(), wanted)) client.watched = wanted;
}

}  // namespace ibx::acm
