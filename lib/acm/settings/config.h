#pragma once

#include "acm/settings/address_files.h"
#include "acm/settings/options.h"

namespace ibx::acm {

// A file that was named must exist; one at its default place need not.
struct ConfigFiles {
  std::optional<std::string> options;
  std::optional<std::string> addresses;
  std::optional<std::string> ibdiag;  // for its sa_key
};

// All that the daemon reads at the start and on SIGHUP, but for the route file: that is read for each port.
struct Config {
  Options options;
  std::optional<std::vector<OwnAddress>> own_addresses;  // none: default_addresses()
  Hosts hosts;
  bool hosts_are_unread = false;  // there is a file to read, and that failed
  std::string host_name;
};

Result<Config> load_config(const ConfigFiles& files, Warnings& warnings);

}  // namespace ibx::acm
