#pragma once

#include <functional>
#include <list>
#include <memory>

#include "acm/settings/log.h"
#include "base/event_loop.h"
#include "base/file.h"
#include "wire/acm.h"

namespace ibx::acm {

// Takes one whole reply.
using Respond = std::function<void(Bytes reply)>;

// Cuts each client's stream into requests, and sends each reply in one write. A client has one request served at a
// time, so its replies are in order and it can hold only a bounded amount of memory.
class Server {
 public:
  // Must call `respond` once, at once or later.
  using Handler = std::function<void(Bytes request, const Respond& respond)>;

  // `loop` must be Asio's. Clients beyond `max_clients` wait in the listener's queue.
  static Result<std::unique_ptr<Server>> start(EventLoop& loop, Descriptor listener, size_t max_clients, const Log& log,
                                               Handler handler);

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

 private:
  class Client;
  using Clients = std::list<std::shared_ptr<Client>>;

  Server(EventLoop& loop, Descriptor listener, size_t max_clients, const Log& log, Handler handler);

  void accept_clients();
  void pause_accepting(std::string_view why);
  void resume_accepting();
  void remove(Clients::iterator client);

  EventLoop& loop_;
  Descriptor listener_;
  size_t max_clients_;
  const Log& log_;
  Handler handler_;
  std::unique_ptr<Task> accepting_;
  Timer accept_again_;
  Clients clients_;
  bool warned_full_ = false;
};

}  // namespace ibx::acm
