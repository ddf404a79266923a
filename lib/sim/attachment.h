#pragma once

#include <set>

#include "sim/fabric.h"

namespace ibx::sim {

// An open port of a simulated node. It behaves as the kernel's umad device does.
class Attachment final : public Transport {
 public:
  Attachment(Fabric& fabric, PortRef port, std::string device);
  // The fabric then lasts as long as the port is open.
  Attachment(std::unique_ptr<Fabric> fabric, PortRef port, std::string device);
  Attachment(const Attachment&) = delete;
  Attachment& operator=(const Attachment&) = delete;
  ~Attachment() override;

  [[nodiscard]] const LocalPort& port() const override { return local_; }
  Result<> refresh() override;
  void set_receiver(Receiver* receiver) override { receiver_ = receiver; }
  Result<> send(const Endpoint& to, const Mad& mad, Duration listen) override;
  Result<> serve(MadClass mad_class, Method method) override;

  [[nodiscard]] PortRef where() const { return where_; }
  [[nodiscard]] bool serves(MadClass mad_class, Method method) const { return served_.contains({mad_class, method}); }
  void deliver_at(TimePoint when, const Endpoint& from, Message message);
  void lose();

 private:
  struct Incoming {
    Endpoint from;
    Message message;
  };

  void read_port();
  // Gives the time of the answer, or else of the timeout.
  TimePoint transmit(const Endpoint& to, const Mad& mad, Duration listen);
  void drop_held_back();
  void deliver_due();
  [[nodiscard]] Failed gone() const;

  std::unique_ptr<Fabric> owned_;
  Fabric& fabric_;
  PortRef where_;
  LocalPort local_;
  Receiver* receiver_ = nullptr;
  std::set<std::pair<MadClass, Method>> served_;
  bool lost_ = false;
  std::multimap<TimePoint, Incoming> incoming_;
  Timer timer_;
};

}  // namespace ibx::sim
