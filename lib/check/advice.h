// The commands that advice suggests. All are built here, so that each can be pasted into a shell and does what is said.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/snapshot.h"

namespace ibx::check {

// One word for a shell. It escapes with backslashes, because advice sets a whole command between single quotes.
std::string shell_word(std::string_view word);

// Each result is a noun for a sentence: 'ibx ...', with a warning in brackets after one that needs --force.
class Commands {
 public:
  // An empty `via` is left out. The snapshot must outlive this.
  Commands(const Snapshot& snapshot, std::string_view via) : snapshot_(snapshot), via_(via) {}

  // 'ibx APPLET --via PORT ARGUMENTS...'
  [[nodiscard]] std::string ibx(std::string_view applet, const std::vector<std::string>& arguments = {}) const;

  // Has the link at this port train again, from the end at which that works.
  [[nodiscard]] std::string retrain(PortRef port) const;
  [[nodiscard]] std::string enable(PortRef port) const;
  // Shows the widths and speeds that the port supports and has enabled.
  [[nodiscard]] std::string show_settings(PortRef port) const;
  // Zeroes these counters. That takes a command for each attribute that they were read from, joined by "and".
  [[nodiscard]] std::string clear(const PortReading& reading, CounterSet counters) const;

 private:
  [[nodiscard]] std::vector<std::string> address_and_port(PortRef port) const;
  [[nodiscard]] PortRef nearer_end(PortRef port) const;
  [[nodiscard]] size_t hops_to(NodeIndex index) const;
  [[nodiscard]] std::string_view cost_of_cutting(PortRef port) const;

  const Snapshot& snapshot_;
  const Graph& graph_ = snapshot_.graph();
  std::string_view via_;
  mutable std::vector<size_t> hops_;                    // by node, once it is needed
  mutable std::optional<std::set<PortRef>> lifelines_;  // of the subnet managers, likewise
};

}  // namespace ibx::check
