#include "wire.h"

#include <algorithm>
#include <sstream>

namespace umadd {

void Wire::configure(const std::string& words) {
  std::istringstream in(words);
  for (std::string word; in >> word;) {
    if (word == "ideal") {
      settings_ = {};
    } else if (word == "timed") {
      settings_ = {.service = 30, .latency = 100};
    } else if (word == "slow") {
      settings_ = {.service = 200, .latency = 100};
    } else if (word == "service") {
      in >> settings_.service;
    } else if (word == "latency") {
      in >> settings_.latency;
    } else if (word == "smp-backlog") {
      in >> settings_.smp_backlog;
    } else if (word == "gmp-backlog") {
      in >> settings_.gmp_backlog;
    } else if (word == "kernel-window") {
      in >> settings_.smp_window;
    } else if (word == "sa-window") {
      in >> settings_.sa_window;
    } else if (word == "late") {
      in >> std::hex >> settings_.late_node >> std::dec >> settings_.lateness;
    } else if (word == "sockets") {
      settings_.sockets = true;
    } else if (word == "loss") {
      in >> settings_.loss;
    } else {
      in.setstate(std::ios::failbit);
    }
    if (in.fail()) die("wire setting '" + word + "'", EINVAL);
  }
}

size_t Wire::kernel_window(uint8_t mgmt_class) const {
  if (mgmt_class == routed_smp || mgmt_class == directed_smp) return settings_.smp_window;
  return mgmt_class == administration ? settings_.sa_window : 0;
}

bool Wire::loses_next() { return settings_.loss > 0 && std::bernoulli_distribution(settings_.loss)(random_); }

std::optional<Micros> Wire::admit(const std::string& fabric, uint64_t node, const Mad& request) {
  if (!has_queues() || node == 0) return 0;
  const Micros arrival = now();
  Micros& busy_until = busy_until_[fabric][node];
  const Micros start = std::max(busy_until, arrival);
  const int backlog = is_smp(request) ? settings_.smp_backlog : settings_.gmp_backlog;
  if (start - arrival > settings_.service * backlog) return std::nullopt;
  busy_until = start + settings_.service;
  return busy_until + settings_.latency + (node == settings_.late_node ? settings_.lateness : 0);
}

}  // namespace umadd
