#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "base/result.h"

namespace ibx {

// The settings of the stock tools' ibdiag.conf.
struct IbdiagConfig {
  static constexpr const char* default_path = "/etc/infiniband-diags/ibdiag.conf";

  std::string device;
  std::optional<PortNumber> port;
  std::optional<uint32_t> timeout_ms;
  bool ask_for_fdr10 = true;  // MLX_EPI
  uint64_t m_key = 0;
  uint64_t sa_key = 0;
  std::string key_folder;          // keys
  std::string description_format;  // nd_format

  // Change only the settings that the file has.
  Result<> parse(std::string_view text, std::string_view file_name);
  Result<> load(const std::string& path);
};

}  // namespace ibx
