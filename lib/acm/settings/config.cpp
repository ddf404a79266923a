#include "acm/settings/config.h"

#include "base/file.h"
#include "config/ibdiag_config.h"

namespace ibx::acm {
namespace {

constexpr size_t max_config_size = 64 * mebibyte;

std::optional<std::string> file_to_read(const std::optional<std::string>& named, std::string_view default_name) {
  if (named) return named;
  std::string path = fmt::format("{}/{}", default_config_folder, default_name);
  if (!path_exists(path)) return std::nullopt;
  return path;
}

// The file is the diagnostic tools', so a fault in it must not stop the daemon.
uint64_t read_sa_key(const std::optional<std::string>& named, Warnings& warnings) {
  if (!named && !path_exists(IbdiagConfig::default_path)) return 0;
  IbdiagConfig tools;
  const Result<> loaded = tools.load(named.value_or(IbdiagConfig::default_path));
  if (!loaded) warnings.push_back(loaded.error().message);
  return tools.sa_key;
}

}  // namespace

Result<Config> load_config(const ConfigFiles& files, Warnings& warnings) {
  Config config;
  config.host_name = short_host_name();
  if (const auto path = file_to_read(files.options, options_file_name)) {
    const std::string text = IBX_TRY(read_file(*path, max_config_size));
    config.options = IBX_TRY(parse_options(text, *path, warnings));
  }
  config.options.sa_key = read_sa_key(files.ibdiag, warnings);
  if (const auto path = file_to_read(files.addresses, address_file_name)) {
    const std::string text = IBX_TRY(read_file(*path, max_config_size));
    config.own_addresses = IBX_TRY(parse_address_file(text, *path, config.options.ips_in_address_file, warnings));
  }
  if (config.options.preload_hosts) {
    const std::string& path = config.options.hosts_file;
    const auto text = read_file(path, max_config_size);
    // An unreadable hosts file is only a warning, since LIDs, GIDs and IPoIB addresses resolve without it.
    config.hosts_are_unread = !text;
    if (!text) warnings.push_back(text.error().message);
    if (text) config.hosts = IBX_TRY(parse_hosts_file(*text, path, warnings));
  }
  return config;
}

}  // namespace ibx::acm
