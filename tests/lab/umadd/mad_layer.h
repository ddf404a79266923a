#pragma once

#include <functional>
#include <map>

#include "device_file.h"
#include "event_loop.h"
#include "m_keys.h"
#include "vendor_link.h"
#include "wire.h"

namespace umadd {

// The kernel's MAD layer: agents, transaction ids, timeouts, retries and its window.
// An int result is 0 or a negative errno.
class MadLayer {
 public:
  MadLayer(EventLoop& loop, Ports& ports, Wire& wire, VendorLink& vendor, MKeys& keys);

  void attach(DeviceFile& file) { files_.push_back(&file); }
  void detach(DeviceFile& file);
  // Ends the agents and requests of every file that is open on `port`.
  void remove(const Port& port);

  // Gives the agent's slot in `file`, or a negative errno.
  int add_agent(DeviceFile& file, Agent agent);
  int remove_agent(DeviceFile& file, uint32_t slot);

  int send(DeviceFile& file, const Header& header, Mad mad);
  // Sends what waits in the socket of `file`, if it has one.
  void send_written(DeviceFile& file);
  // Takes in all that ibsim has for `port`.
  void receive(Port& port);

 private:
  struct Request {
    DeviceFile* file = nullptr;
    Header header{};
    Mad mad;
    uint32_t retries_left = 0;
    EventLoop::Timer timeout{};
    uint64_t node = 0;
    Micros reply_due = 0;
    bool sent = false;
    Target keyed{};  // of an SMP, once some port has an M_Key
  };

  // Of one class on one port, for all programs. What does not fit waits in order, and its timeout has not begun.
  struct Window {
    size_t awaiting_answer = 0;
    std::deque<uint64_t> held_back;  // transaction ids
  };
  using WindowKey = std::pair<const Port*, uint8_t>;

  struct Recipient {
    DeviceFile* file;
    uint32_t slot;
  };

  int send_request(DeviceFile& file, const Header& header, Mad mad);
  static WindowKey window_of(const Request& request);
  void send_held_back(WindowKey key);
  void leave_window(uint64_t transaction, const Request& request);
  void drop_requests(const std::function<bool(const Request&)>& unwanted);
  void attempt(uint64_t transaction, Request& request);
  void expire(uint64_t transaction);
  [[nodiscard]] long count_expired(const DeviceFile& file) const;
  void transmit(Port& port, const Header& header, Mad mad, Request* request);
  void pass_to_ibsim(Port& port, uint16_t lid, Mad mad);
  void carry_between_ports(const Port& port, uint16_t lid, const Mad& mad);
  void pass_to_vendor_agent(Port& port, uint16_t lid, Mad mad, Request& request);
  void take_vendor_replies();
  bool book(Port& port, uint16_t lid, Mad& mad, Request& request);
  void arrive(const Port& port, uint16_t from, Mad mad);
  std::optional<Recipient> server_of(const Port& port, uint8_t mgmt_class, uint8_t version, size_t method) const;
  std::optional<Recipient> finish_request(uint64_t transaction);

  EventLoop& loop_;
  Ports& ports_;
  Wire& wire_;
  VendorLink& vendor_;
  MKeys& keys_;
  std::vector<DeviceFile*> files_;
  std::unordered_map<uint64_t, Request> requests_;
  std::map<WindowKey, Window> windows_;
  uint16_t last_agent_ = 0;
};

}  // namespace umadd
