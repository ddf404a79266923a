#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "acm/settings/log.h"
#include "base/event_loop.h"
#include "base/file.h"
#include "wire/acm.h"

namespace ibx::acm {

// Takes one whole reply.
using Respond = std::function<void(Bytes reply)>;

// Cuts each client's stream into requests, and sends each reply in one write. A client has one request served at a
// time, so its replies are in order and it can hold only a bounded amount of memory.
//
// The clients share one epoll descriptor in the event loop. That keeps a request to one read and one write, and an
// idle client to about a hundred bytes.
class Server {
 public:
  // Must call `respond` once, at once or later, but not after the server is destroyed.
  using Handler = std::function<void(Bytes request, const Respond& respond)>;

  // Clients beyond `max_clients` wait in the listener's queue.
  static Result<std::unique_ptr<Server>> start(EventLoop& loop, Descriptor listener, size_t max_clients, const Log& log,
                                               Handler handler);

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

 private:
  struct Client;

  Server(EventLoop& loop, Descriptor listener, size_t max_clients, const Log& log, Handler handler);

  void poll();
  void accept_clients();
  void pause_accepting(std::string_view why);
  void resume_accepting();
  void receive(Client& client);
  void serve(Client& client, Bytes input);
  void serve_stored(Client& client);
  void deliver(int fd, uint32_t serial, Bytes reply);
  void settle(Client& client);
  [[nodiscard]] bool watch(int operation, int fd, uint32_t events) const;

  Descriptor listener_;
  size_t max_clients_;
  const Log& log_;
  Handler handler_;
  Descriptor poller_;
  std::unique_ptr<Task> watch_;
  Timer accept_again_;
  std::vector<std::unique_ptr<Client>> clients_;  // by descriptor
  size_t client_count_ = 0;
  uint32_t accepted_ = 0;
  bool accepting_ = true;
  bool warned_full_ = false;
};

}  // namespace ibx::acm
