#include "config/ibdiag_config.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"

namespace ibx {
namespace {

// The value is left out of the message, since it may be a key.
template <typename Number, typename Setting>
Result<> set_number(Setting& setting, std::string_view name, std::string_view value) {
  const auto number = parse_number<Number>(value);
  if (!number) return fail("{} needs a number from 0 to {}", name, std::numeric_limits<Number>::max());
  setting = *number;
  return {};
}

Result<> apply_setting(IbdiagConfig& config, std::string_view name, std::string_view value) {
  const std::string key = to_lower(name);
  if (key == "port") return set_number<PortNumber>(config.port, name, value);
  if (key == "timeout") return set_number<uint32_t>(config.timeout_ms, name, value);
  if (key == "m_key") return set_number<uint64_t>(config.m_key, name, value);
  if (key == "sa_key") return set_number<uint64_t>(config.sa_key, name, value);
  if (key == "keys") config.key_folder = value;
  if (key == "ca") config.device = value;
  if (key == "mlx_epi") config.ask_for_fdr10 = to_lower(value) == "true";
  if (key == "nd_format") config.description_format = value;
  return {};  // other stock tools share the file, and may know other settings
}

}  // namespace

Result<> IbdiagConfig::parse(std::string_view text, std::string_view file_name) {
  return for_each_line(text, file_name, [this](const Line& line) -> Result<> {
    const std::string_view setting = trim(line.text.substr(0, line.text.find('#')));
    if (setting.empty()) return {};
    const size_t equals = setting.find('=');
    if (equals == std::string_view::npos) return fail("expected NAME=VALUE");
    std::string_view value = trim(setting.substr(equals + 1));
    if (value.size() >= 2 && value.front() == '"' && value.back() == '"') value = value.substr(1, value.size() - 2);
    return value.empty() ? Result<>() : apply_setting(*this, trim(setting.substr(0, equals)), value);
  });
}

Result<> IbdiagConfig::load(const std::string& path) { return parse(IBX_TRY(read_file(path, mebibyte)), path); }

}  // namespace ibx
