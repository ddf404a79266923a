// umadd plays the kernel's ib_umad driver for a command and all its children, on top of ibsim. See docs/dev/lab.md.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <sstream>

#include "guest.h"
#include "sysfs.h"
#include "system_calls.h"

namespace umadd {
namespace {

constexpr Micros sysfs_period = 100'000;

Ports attach_ports(char** first, char** last) {
  Ports ports;
  for (char** argument = first; argument != last; ++argument) {
    std::istringstream in(*argument);
    PortSpec spec;
    std::string number;
    getline(in, spec.device, ':');
    getline(in, number, ':');
    getline(in, spec.fabric, ':');
    getline(in, spec.node);
    spec.number = static_cast<uint8_t>(std::stoi(number));
    ports.emplace_back(std::move(spec));
  }
  for (Port& port : ports) {
    for (const Port& other : ports) port.share_device_with(other);
  }
  return ports;
}

class Driver {
 public:
  Driver(const std::string& state, Ports ports)
      : ports_(std::move(ports)),
        vendor_(state),
        keys_(state + "/violations.log"),
        mads_(loop_, ports_, wire_, vendor_, keys_),
        files_(loop_, mads_, state + "/mads.log"),
        sysfs_(state + "/class"),
        wire_commands_(open((state + "/wire").c_str(), O_RDWR | O_CLOEXEC)) {
    loop_.watch(wire_commands_, [this] { take_wire_command(); });
    keep_refreshing();
  }

  // Serves the guest until it exits, and gives its status as a shell would.
  int serve(Guest guest) {
    SystemCalls calls(guest.listener, ports_, wire_, files_, mads_);
    std::optional<int> status;
    loop_.watch_listener(guest.listener, [&] { calls.answer_one(); });
    loop_.watch(open_pidfd(guest.process), [&] { waitpid(guest.process, &status.emplace(), 0); });
    while (!status) loop_.turn();
    return WIFEXITED(*status) ? WEXITSTATUS(*status) : 128 + WTERMSIG(*status);
  }

 private:
  // Any line, even an empty one, also brings sysfs up to date at once.
  void take_wire_command() {
    std::array<char, 1024> line{};
    if (read(wire_commands_, line.data(), line.size() - 1) > 0) {
      std::istringstream words(line.data());
      std::string verb, subject, setting;
      words >> verb >> subject >> setting;
      if (verb == "device") {
        change_device(subject, setting);
      } else if (verb == "keys") {
        keys_.load(subject, std::stoi(setting));
      } else if (verb == "recabled") {
        std::ranges::for_each(ports_, &Port::forget_routes);
      } else {
        wire_.configure(line.data());
      }
    }
    refresh();
  }

  void change_device(const std::string& device, const std::string& condition) {
    constexpr std::array names{"working", "forbidden", "virtual", "removed", "removed-quietly"};
    const auto* const name = std::find(names.begin(), names.end(), condition);
    if (name == names.end()) die("device condition '" + condition + "'", EINVAL);
    for (Port& port : ports_) {
      if (port.spec().device != device) continue;
      port.set_condition(static_cast<Condition>(name - names.begin()));
      if (port.is_removed()) mads_.remove(port);
    }
  }

  void refresh() {
    vendor_.flush();
    for (size_t index = 0; index < ports_.size(); ++index) {
      Port& port = ports_[index];
      port.refresh();  // its round trips prove that ibsim is reading
      mads_.receive(port);
      port.reopen_window();
      sysfs_.show(port, index);
    }
  }

  void keep_refreshing() {
    refresh();
    loop_.at(now() + sysfs_period, [this] { keep_refreshing(); });
  }

  EventLoop loop_;
  Ports ports_;
  Wire wire_;
  VendorLink vendor_;
  MKeys keys_;
  MadLayer mads_;
  FileTable files_;
  Sysfs sysfs_;
  int wire_commands_;
};

}  // namespace
}  // namespace umadd

int main(int argc, char** argv) {
  char** const end = argv + argc;
  char** const dashes = std::find(argv, end, std::string_view("--"));
  if (dashes - argv < 3 || end - dashes < 2) {
    umadd::die("usage: umadd STATE_FOLDER DEVICE:PORT:IBSIM_SOCKET:NODE... -- COMMAND...", EINVAL);
  }
  umadd::Driver driver(argv[1], umadd::attach_ports(argv + 2, dashes));
  const umadd::Guest guest = umadd::start_guest(dashes + 1);
  signal(SIGINT, SIG_IGN);  // the command gets it too, and decides
  prctl(PR_SET_TIMERSLACK, 1);
  return driver.serve(guest);
}
