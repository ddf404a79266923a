// The commands that advice suggests. All are built here, so that each can be pasted into a shell and does what is said.
// They give nodes by GUID: a route holds on one host only, and a LID or a name can pass to another node.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/snapshot.h"

namespace ibx::check {

// One word for a shell. It escapes with backslashes, because advice sets a whole command between single quotes.
std::string shell_word(std::string_view word);

// Each result is a noun for a sentence: 'ibx ...'.
class Commands {
 public:
  // `port_options` lead to this fabric, as --via and --keys do. The graph must outlive this.
  Commands(const Graph& graph, std::span<const std::string> port_options);

  // 'ibx APPLET PORT-OPTIONS... ARGUMENTS...'
  [[nodiscard]] std::string ibx(std::string_view applet, const std::vector<std::string>& arguments = {}) const;

  // Has the link at this port train again. portstate says if that needs --force, which depends on where it is run.
  [[nodiscard]] std::string retrain(PortRef port) const;
  [[nodiscard]] std::string enable(PortRef port) const;
  // Shows the widths and speeds that the port supports and has enabled.
  [[nodiscard]] std::string show_settings(PortRef port) const;
  // Zeroes just these counters. That takes a command for each attribute that has them, joined by "and".
  [[nodiscard]] std::string clear(const PortReading& reading, CounterSet counters) const;
  // The end port, as other applets take it.
  [[nodiscard]] std::string address_of(PortRef port) const;

 private:
  [[nodiscard]] std::string at_port(std::string_view applet, std::vector<std::string> before, PortRef port,
                                    std::string_view after = {}) const;

  const Graph& graph_;
  std::string port_options_;  // quoted, each after a blank
};

}  // namespace ibx::check
