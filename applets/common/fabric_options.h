#pragma once

#include <string>
#include <vector>

#include "applets/common/applet.h"
#include "config/ibdiag_config.h"
#include "via/connection.h"

namespace ibx::applets {

// --via, and IBX_VIA where that is not given.
class ViaOption {
 public:
  void declare(CommandLine& line);
  [[nodiscard]] bool typed() const { return !typed_.empty(); }
  [[nodiscard]] std::vector<std::string> values() const;

 private:
  std::vector<std::string> typed_;
};

// The options that every applet which talks to a fabric shares, and the ports that they lead to:
// --via, -C, -P, -z, -t, -r, -y, --keys, -Y, -e, -v and -d, with their long names.
class FabricOptions {
 public:
  // Call it after declaring the applet's own options: a name that the applet has taken is left to it.
  void declare(CommandLine& line);

  // One connection for each distinct fabric. A port that is missed is reported, and noted in the context.
  Result<std::vector<Connection>> open(const Context& context);
  // The same, refusing more than one fabric, or a missed port, which may lead to another.
  // `because` completes "one fabric is needed to ...".
  Result<Connection> open_one(const Context& context, std::string_view because);
  // Opens one port anew, as after its device has gone.
  [[nodiscard]] Result<Connection> reopen(EventLoop& loop, const std::string& via, const EngineOptions& options) const;

  // The ports that were passed over though they may lead to a fabric: they went down, or could not be opened.
  [[nodiscard]] const std::vector<std::string>& missed_ports() const { return missed_ports_; }
  // The ports that were left out because another leads into their fabric.
  [[nodiscard]] const std::vector<std::string>& spare_ports() const { return spare_ports_; }
  // To be changed before open(), by a command that sends no SMPs or can ask the local adapter.
  PortNeeds& port_needs() { return needs_; }

  // ibdiag.conf, as changed by the command line.
  [[nodiscard]] const IbdiagConfig& config() const { return config_; }
  // To be changed before open(), as discover's -o does. Timeout and M_Key come from config().
  EngineOptions& engine_options() { return engine_; }
  // -v is left out of the help, unless an applet that uses it describes it with CommandLine::explain().
  [[nodiscard]] int verbosity() const { return verbosity_; }
  [[nodiscard]] bool port_typed() const { return via_.typed() || stock_port_typed_; }
  // What to give choose_ports().
  [[nodiscard]] Result<std::vector<std::string>> vias() const;
  // The same, and none where vias() fails.
  [[nodiscard]] std::vector<std::string> named_ports() const { return vias().value_or(std::vector<std::string>()); }
  // What another command needs to reach the fabric at `via`, which may be empty. It has no key, but asks for one.
  [[nodiscard]] std::vector<std::string> options_for_advice(const std::string& via) const;
  // What to give connect().
  [[nodiscard]] EngineOptions final_engine_options() const;

 private:
  [[nodiscard]] Result<Connection> connect_to(EventLoop& loop, PortChoice choice, EngineOptions options) const;

  ViaOption via_;
  PortNeeds needs_;
  std::optional<uint16_t> pkey_index_;
  IbdiagConfig config_;
  Result<> default_config_;
  bool stock_port_typed_ = false;
  bool m_key_typed_ = false;
  std::vector<std::string> key_folders_;
  EngineOptions engine_;
  std::optional<uint8_t> retries_;
  int verbosity_ = 0;
  bool show_errors_ = false;
  bool trace_ = false;
  std::vector<std::string> missed_ports_, spare_ports_;
};

// A usage error unless there is just one of these fabrics. `because` is as for open_one().
Result<> check_one_fabric(std::span<const std::string> vias, std::string_view because);

// A key as typed, which is then erased from the process's command line. Text that is not a number asks for the key on
// the terminal, without echo, as the stock tools do.
Result<uint64_t> read_key(std::string_view typed, std::string_view key_name);

}  // namespace ibx::applets
