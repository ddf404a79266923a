#include "model/naming/host_name.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "model/chassis.h"
#include "model/naming/names.h"
#include "model/tiers.h"

namespace ibx {
namespace {

bool is_host_name(std::string_view word) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  const bool is_adapter_alone = word.starts_with("HCA-") || word.starts_with("mlx4_") || word.starts_with("mlx5_");
  return !word.empty() && word[0] != '.' && std::ranges::all_of(word, fits) && !is_adapter_alone &&
         word.substr(0, word.find('.')) != "localhost";
}

std::string_view without_domain(std::string_view host) {
  const bool is_ip_address = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return is_ip_address ? host : host.substr(0, host.find('.'));
}

}  // namespace

bool is_adapter_device_name(std::string_view word) {
  constexpr std::string_view stems[] = {"mlx4_", "mlx5_", "hca", "ibp", "ibs", "ibo", "qib", "mthca", "hfi1_"};
  const std::string lower = to_lower(word);
  return lower.find(' ') == std::string::npos && lower.find_first_of("0123456789") != std::string::npos &&
         std::ranges::any_of(stems, [&lower](std::string_view stem) { return lower.starts_with(stem); });
}

bool is_factory_description(std::string_view description) {
  return description.find("Mellanox Technologies") != std::string_view::npos;
}

std::optional<AdapterName> parse_adapter_name(std::string_view name) {
  name = trim(name);
  if (is_factory_description(name)) return std::nullopt;
  constexpr std::string_view qib_mark = "Infiniband HCA";  // that driver puts the host last
  std::string_view host = name.substr(0, name.find_first_of(" \t"));
  std::string_view adapter = trim(name.substr(host.size()));
  if (const size_t mark = name.find(qib_mark); mark != std::string_view::npos) {
    host = trim(name.substr(mark + qib_mark.size()));
    adapter = {};
  }
  if (!is_host_name(host)) return std::nullopt;
  return AdapterName{std::string(without_domain(host)), std::string(host), std::string(adapter)};
}

std::optional<AdapterName> adapter_name_of(const Node& node, const NodeNameMap& names) {
  return is_host_adapter(node) ? parse_adapter_name(name_of(node, names)) : std::nullopt;
}

std::string short_switch_name(std::string_view name) {
  const auto managed = parse_managed_name(name);
  if (!managed) return std::string(name);
  std::string brief(managed->name);
  if (!managed->slot.empty()) brief += fmt::format("/{}", managed->slot);
  if (managed->unit != "U1") brief += fmt::format("/{}", managed->unit);
  return brief;
}

std::string_view name_after_model(std::string_view description) {
  constexpr std::string_view makers[] = {"cisco",  "dell",   "hp",     "hpe",         "ibm", "intel",   "mellanox",
                                         "nvidia", "oracle", "qlogic", "silverstorm", "sun", "voltaire"};
  const auto words = split_words(description);
  const auto address = std::ranges::find_if(words, [](std::string_view word) {
    return std::ranges::count(word, '.') == 3 && word.find_first_not_of("0123456789.") == std::string_view::npos;
  });
  if (address - words.begin() < 3 || is_factory_description(description)) return {};
  if (address == words.end() && std::ranges::find(makers, to_lower(words[0])) == std::end(makers)) return {};
  return is_host_name(address[-1]) ? address[-1] : std::string_view();
}

std::string short_name(std::string_view name, NodeType type) {
  const auto parts = type == NodeType::adapter ? parse_adapter_name(name) : std::nullopt;
  if (!parts) return short_switch_name(name);
  return parts->adapter.empty() ? parts->host : parts->host + " " + parts->adapter;
}

}  // namespace ibx
