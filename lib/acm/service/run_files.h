#pragma once

#include <string>
#include <vector>

#include "acm/settings/options.h"
#include "base/file.h"

namespace ibx::acm {

inline constexpr std::string_view default_run_folder = "/run";
// ib_acme uses the first of each pair; librdmacm uses the second, which is a link to it.
inline constexpr std::string_view socket_name = "ibacm-unix.sock", socket_link_name = "ibacm.sock";
inline constexpr std::string_view port_file_name = "ibacm-tcp.port", port_link_name = "ibacm.port";

// The socket, port and lock files through which clients and other daemons find this one. Destroying it removes the
// socket and port files.
class RunFiles {
 public:
  explicit RunFiles(std::string folder) : folder_(std::move(folder)) {}
  RunFiles(const RunFiles&) = delete;
  RunFiles& operator=(const RunFiles&) = delete;
  ~RunFiles();

  // Fails if this or the stock daemon already runs. The lock survives a fork.
  Result<> lock(const ServerOptions& options);
  Result<> write_process_id() const;
  // Gives the listening socket, which is `inherited` if that is open. Call it with the lock held.
  Result<Descriptor> listen(const ServerOptions& options, Descriptor inherited);
  // Where clients connect, in words.
  [[nodiscard]] const std::string& place() const { return place_; }

 private:
  [[nodiscard]] std::string path(std::string_view name) const;
  Result<Descriptor> listen_on_unix_socket();
  Result<Descriptor> listen_on_tcp(const ServerOptions& options);
  Result<> link(std::string_view target, std::string_view name);

  std::string folder_;
  std::string place_;
  Descriptor lock_;
  std::vector<std::string> made_;
};

}  // namespace ibx::acm
