#pragma once

#include <optional>
#include <string>

#include "acm/settings/settings_file.h"
#include "base/event_loop.h"

namespace ibx::acm {

inline constexpr std::string_view default_config_folder = "/etc/rdma";
inline constexpr std::string_view options_file_name = "ibacm_opts.cfg", address_file_name = "ibacm_addr.cfg";
inline constexpr uint16_t default_server_port = 6125;

enum class ServerMode : uint8_t { unix_socket, loopback, open };

// The options that take effect only at the start.
struct ServerOptions {
  std::string lock_file;  // empty: beside the socket
  ServerMode mode = ServerMode::unix_socket;
  uint16_t port = default_server_port;
  bool hidden_from_librdmacm = false;
  friend bool operator==(const ServerOptions&, const ServerOptions&) = default;
};

// Of a multicast group, in the SA's codes.
struct GroupSpeed {
  uint8_t mtu = 4;   // 2048
  uint8_t rate = 3;  // 10 Gb/s
  friend bool operator==(const GroupSpeed&, const GroupSpeed&) = default;
};

struct MulticastOptions {
  bool enabled = true;
  bool gives_paths = false;  // route_prot acm
  GroupSpeed speed;
  friend bool operator==(const MulticastOptions&, const MulticastOptions&) = default;
};

// ibacm_opts.cfg. docs/acmd.md describes each option.
struct Options {
  ServerOptions server;
  std::string log_file;  // empty: depends on how the daemon runs
  unsigned log_level = 0;

  Duration timeout = std::chrono::milliseconds(2000);
  unsigned retries = 2;
  unsigned sa_depth = 8;
  bool path_table = true;
  Duration sm_check_interval = std::chrono::seconds(60);
  bool sa_notices = true;
  uint64_t sa_key = 0;  // from ibdiag.conf
  MulticastOptions multicast;

  size_t cache_size = 100'000;
  std::optional<Duration> route_lifetime = std::chrono::minutes(30);  // none: for ever
  std::optional<Duration> address_lifetime = std::chrono::minutes(1440);
  bool local_loopback = true;
  bool node_descriptions = false;
  bool ips_in_address_file = false;

  bool preload_routes = false;
  std::string route_file = "/etc/rdma/ibacm_route.data";
  bool preload_hosts = false;
  std::string hosts_file = "/etc/rdma/ibacm_hosts.data";

  // How long a client may be kept waiting while the SA says nothing.
  [[nodiscard]] Duration sa_silence_limit() const { return timeout * (retries + 1); }
  friend bool operator==(const Options&, const Options&) = default;
};

Result<Options> parse_options(std::string_view text, std::string_view file_name, Warnings& warnings);

// A file that explains every option and sets each to its default.
std::string sample_options_file();

}  // namespace ibx::acm
