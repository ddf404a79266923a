#include "device_file.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <fstream>

namespace umadd {

DeviceFile::DeviceFile(Port& opened, bool as_issm, bool as_socket, std::string by_program)
    : port(opened),
      issm(as_issm),
      program(std::move(by_program)),
      ready(eventfd(0, EFD_NONBLOCK)),
      socket(as_socket ? std::make_unique<SocketChannel>() : nullptr) {
  if (issm) port.set_is_sm(true);
}

DeviceFile::~DeviceFile() {
  if (issm) port.set_is_sm(false);
  close(ready);
}

void DeviceFile::deliver(Header header, Mad mad) {
  header.length = static_cast<uint32_t>(sizeof header + mad.size());
  if (socket) return socket->send({header, std::move(mad)});
  if (inbox.empty()) eventfd_write(ready, 1);
  inbox.push_back({header, std::move(mad)});
}

void DeviceFile::consume_first() {
  inbox.pop_front();
  eventfd_t drained = 0;
  if (inbox.empty()) eventfd_read(ready, &drained);
}

void DeviceFile::lose_device() {
  const bool quietly = port.condition() == Condition::removed_quietly;
  agents = {};
  dead_write_error = quietly ? EINVAL : EIO;
  if (!quietly) eventfd_write(ready, 1);
}

void DeviceFile::log_tally(const std::string& log) const {
  if (tally.smp + tally.perf + tally.other == 0) return;
  std::ofstream(log, std::ios::app) << fmt::format(
      "{} {}:{} smp={} perf={} other={} resent={} overflowed={} timed_out={} held_back={} peak={}\n", program,
      port.spec().device, port.spec().number, tally.smp, tally.perf, tally.other, tally.resent, tally.overflowed,
      tally.timed_out, tally.held_back, tally.peak);
}

}  // namespace umadd
