#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace ibx {

// What an audit needs of opensm.conf. It holds no key. Members begin as OpenSM's defaults.
struct OpensmConfig {
  std::string path;
  bool has_default_sm_key = true, has_default_sa_key = true;
  bool has_m_key = false;
  bool has_m_key_per_port = false;
  bool has_enhanced_trust = false;
  std::vector<std::string> unenforced_keys;  // settings such as vs_key_enable that the file has, and not as 2

  // Errors never show a value.
  static Result<OpensmConfig> parse(std::string_view text, std::string_view file_name);
  static Result<OpensmConfig> load(const std::string& path);
};

}  // namespace ibx
