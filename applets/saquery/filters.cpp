#include "applets/saquery/filters.h"

#include "applets/common/fabric_options.h"
#include "base/text.h"

namespace ibx::applets::saquery {
namespace {

enum class Reading : uint8_t {
  number,
  zero_is_any,  // 0 matches any value, as in the stock tool
  key,          // as zero_is_any, but text that is no number prompts for the key
  gid,          // "::" is any
};

struct Filter {
  std::string_view names;
  std::string_view help;
  Reading reading;
  std::optional<FieldInfo> in_path, in_member;
};

using P = PathRecord;
using M = McMemberRecord;
constexpr auto neither = std::nullopt;

constexpr auto filter_options = std::to_array<Filter>({
    {"--slid", "Paths from this LID", Reading::zero_is_any, P::slid, neither},
    {"--dlid", "Paths to this LID", Reading::zero_is_any, P::dlid, neither},
    {"--sgid", "Paths from this GID", Reading::gid, P::sgid, neither},
    {"--dgid", "Paths to this GID", Reading::gid, P::dgid, neither},
    {"--service_id", "Paths for this service", Reading::zero_is_any, P::service_id, neither},
    {"-r,--reversible", "1: only paths that also work backwards", Reading::number, P::reversible, neither},
    {"-n,--numb_path", "At most so many paths for each pair of ports", Reading::number, P::path_count, neither},
    {"-Q,--qos_class", "Paths of this QoS class", Reading::number, P::qos_class, neither},
    {"--pkey", "Paths or MCMR in this partition; x asks for it", Reading::key, P::pkey, M::pkey},
    {"--sl", "Paths or MCMR with this service level", Reading::number, P::sl, M::sl},
    {"-M,--mtu", "Paths or MCMR by MTU: a selector in the top two bits, and a code", Reading::zero_is_any,
     spanning(P::mtu_selector, P::mtu), spanning(M::mtu_selector, M::mtu)},
    {"-R,--rate", "Paths or MCMR by rate, written as for --mtu", Reading::zero_is_any,
     spanning(P::rate_selector, P::rate), spanning(M::rate_selector, M::rate)},
    {"--pkt_lifetime", "Paths or MCMR by packet lifetime, written as for --mtu", Reading::zero_is_any,
     spanning(P::lifetime_selector, P::lifetime), spanning(M::lifetime_selector, M::lifetime)},
    {"-T,--tclass", "Paths or MCMR of this traffic class", Reading::zero_is_any, P::traffic_class, M::traffic_class},
    {"-F,--flow_label", "Paths or MCMR with this flow label", Reading::zero_is_any, P::flow_label, M::flow_label},
    {"-H,--hop_limit", "Paths or MCMR with this hop limit", Reading::number, P::hop_limit, M::hop_limit},
    {"--mlid", "MCMR of the group with this LID", Reading::zero_is_any, neither, M::mlid},
    {"--mgid", "MCMR of the group with this GID", Reading::gid, neither, M::mgid},
    {"--gid", "MCMR of the port with this GID", Reading::gid, neither, M::port_gid},
    {"-q,--qkey", "MCMR with this Q_Key; x asks for it", Reading::key, neither, M::qkey},
    {"--scope", "MCMR of this scope", Reading::zero_is_any, neither, M::scope},
    {"-J,--join_state", "MCMR in this join state", Reading::zero_is_any, neither, M::join_state},
});

Result<uint64_t> check_fits(const FieldInfo& field, std::optional<uint64_t> value, std::string_view text) {
  const uint64_t most = ~uint64_t{0} >> (64 - field.width);
  if (!value || *value > most) return fail("'{}' is not a number from 0 to {}", text, most);
  return *value;
}

Result<> apply_filter(const Filter& filter, std::string_view text, Filters& filters) {
  const FieldInfo shape = filter.in_path ? *filter.in_path : filter.in_member.value_or(FieldInfo{});
  const auto store = [&](const auto& value, bool any) {
    for (auto [record_query, field] : {std::pair(&filters.path, filter.in_path), {&filters.member, filter.in_member}}) {
      if (field) record_query->where(*field, value);
      if (field && any) record_query->match_any(*field);
    }
  };
  if (filter.reading == Reading::gid) {
    const Gid gid = IBX_TRY(parse_typed_gid(text));
    store(gid, gid == Gid{});
    return {};
  }
  const auto number = filter.reading == Reading::key ? IBX_TRY(read_key(text, filter.in_path ? "P_Key" : "Q_Key"))
                                                     : parse_u64(trim(text));
  const uint64_t value = IBX_TRY(check_fits(shape, number, text));
  store(value, value == 0 && filter.reading != Reading::number);
  return {};
}

Result<std::pair<std::string_view, std::string_view>> ends_of(std::string_view text, char separator) {
  const size_t middle = text.find(separator);
  if (middle == std::string_view::npos) return fail("'{}' has no '{}' between its two ends", text, separator);
  return std::pair(trim(text.substr(0, middle)), trim(text.substr(middle + 1)));
}

}  // namespace

Result<uint64_t> parse_value_of(const FieldInfo& field, std::string_view text) {
  return check_fits(field, parse_u64(trim(text)), text);
}

Result<Gid> parse_typed_gid(std::string_view text) {
  const auto gid = parse_gid(trim(text));
  if (!gid) return fail("'{}' is not a GID such as fe80::2:c903:0:1", text);
  return *gid;
}

void Filters::declare(CommandLine& line, const std::function<void()>& on_pair) {
  const auto ask_for_all_paths = [this, on_pair] {
    constexpr uint8_t most_paths = 127;
    path.where(P::path_count, most_paths);
    on_pair();
  };
  line.option("--src-to-dst", "SRC:DST", "The paths between two LIDs, GUIDs or names",
              [this, ask_for_all_paths](std::string_view text) -> Result<> {
                std::tie(source, destination) = IBX_TRY(ends_of(text, ':'));
                ask_for_all_paths();
                return {};
              });
  line.option("--sgid-to-dgid", "SGID-DGID", "The paths between two GIDs",
              [this, ask_for_all_paths](std::string_view text) -> Result<> {
                const auto ends = IBX_TRY(ends_of(text, '-'));
                for (const auto& [field, end] : {std::pair(P::sgid, ends.first), {P::dgid, ends.second}}) {
                  const Gid gid = IBX_TRY(parse_typed_gid(end));
                  if (gid != Gid{}) path.where(field, gid);
                }
                ask_for_all_paths();
                return {};
              });
  for (const Filter& filter : filter_options) {
    line.option(filter.names, filter.reading == Reading::gid ? "GID" : "N", filter.help,
                [this, &filter](std::string_view text) { return apply_filter(filter, text, *this); });
  }
  line.option("-X,--proxy_join", "N", "MCMR that were (1) or were not (0) joined by proxy",
              [this](std::string_view text) {
                return parse_value_of(M::proxy_join, text).map([this](uint64_t by_proxy) {
                  member.where(M::proxy_join, by_proxy != 0 ? M::proxy_join_bits : 0);
                });
              });
}

}  // namespace ibx::applets::saquery
