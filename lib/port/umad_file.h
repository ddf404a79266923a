#pragma once

#include <memory>
#include <set>
#include <vector>

#include "base/file.h"
#include "port/transport.h"

namespace ibx {

// One open /dev/infiniband/umadN: its agents, and the kernel's header around each MAD.
class UmadFile {
 public:
  struct Message {
    Endpoint from;  // its pkey is left 0
    uint16_t pkey_index = 0;
    Bytes bytes;  // valid until the next receive(); empty for a notice that is not a MAD
  };

  // `port` is for messages.
  static Result<std::unique_ptr<UmadFile>> open(const std::string& path, const std::string& port);
  UmadFile(Descriptor descriptor, std::string port) : descriptor_(std::move(descriptor)), port_(std::move(port)) {}

  [[nodiscard]] int fd() const { return descriptor_.get(); }

  // Gives errno on failure, since the caller acts on it.
  Result<void, int> send(const Endpoint& to, uint16_t pkey_index, const Mad& mad, Duration listen);
  // Nothing once the queue is empty.
  Result<std::optional<Message>> receive();
  Result<> serve(MadClass mad_class, Method method, std::optional<uint32_t> oui = {});
  // True for a virtual function. sysfs may not show that, so the test is whether the kernel refuses an agent for SMPs.
  [[nodiscard]] bool lacks_qp0();
  // Whether the device has been removed since it was opened. The file then never works again.
  [[nodiscard]] bool removed();
  [[nodiscard]] Error removal() const;

 private:
  Result<uint32_t, int> agent_for(MadClass mad_class);
  Result<uint32_t, int> register_agent(MadClass mad_class, std::optional<Method> served = {},
                                       std::optional<uint32_t> oui = {});

  Descriptor descriptor_;
  std::string port_;
  std::vector<std::pair<MadClass, uint32_t>> agents_;
  std::set<std::pair<MadClass, Method>> served_;
  std::vector<uint8_t> inbox_;
};

}  // namespace ibx
