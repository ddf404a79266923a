#include "config/opensm_config.h"

#include <algorithm>

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"

namespace ibx {
namespace {

Result<uint64_t> opensm_number(std::string_view name, std::string_view value) {
  if (const auto number = parse_u64(value)) return *number;
  return fail("{} needs a number", name);
}

Result<bool> opensm_truth(std::string_view name, std::string_view value) {
  if (value == "TRUE" || value == "FALSE") return value == "TRUE";
  return fail("{} needs TRUE or FALSE, in capitals", name);
}

Result<> apply_opensm_setting(OpensmConfig& config, std::string_view name, std::string_view value) {
  // OpenSM's default is 1, which its old versions sent in the host's byte order.
  const auto is_default = [](uint64_t key) { return key <= 1 || key == uint64_t{1} << 56; };
  if (name == "sm_key") config.has_default_sm_key = is_default(IBX_TRY(opensm_number(name, value)));
  if (name == "sa_key") config.has_default_sa_key = is_default(IBX_TRY(opensm_number(name, value)));
  if (name == "m_key") config.has_m_key = IBX_TRY(opensm_number(name, value)) != 0;
  if (name == "m_key_per_port") config.has_m_key_per_port = IBX_TRY(opensm_truth(name, value));
  if (name == "sa_enhanced_trust_model") config.has_enhanced_trust = IBX_TRY(opensm_truth(name, value));
  if (name == "vs_key_enable" || name == "cc_key_enable" || name == "n2n_key_enable") {
    constexpr uint64_t enforced = 2;
    std::erase(config.unenforced_keys, name);
    if (IBX_TRY(opensm_number(name, value)) != enforced) config.unenforced_keys.emplace_back(name);
  }
  return {};
}

}  // namespace

Result<OpensmConfig> OpensmConfig::parse(std::string_view text, std::string_view file_name) {
  OpensmConfig config{std::string(file_name)};
  IBX_TRY(for_each_line(text, file_name, [&config](const Line& line) -> Result<> {
    const auto words = split_words(line.text.substr(0, line.text.find('#')));
    if (words.empty()) return {};
    const auto is_of_name = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_'; };
    if (!std::ranges::all_of(to_lower(words[0]), is_of_name)) {
      return fail("expected a setting of opensm.conf, as NAME VALUE{}", hint_at_unseen(line.text));
    }
    std::string_view value = words.size() == 2 ? words[1] : "";
    if (value.size() >= 2 && value.front() == '"' && value.back() == '"') value = value.substr(1, value.size() - 2);
    return apply_opensm_setting(config, words[0], value);
  }));
  return config;
}

Result<OpensmConfig> OpensmConfig::load(const std::string& path) {
  return parse(IBX_TRY(read_file(path, mebibyte)), path);
}

}  // namespace ibx
