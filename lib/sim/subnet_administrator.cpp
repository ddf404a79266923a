#include "sim/subnet_administrator.h"

#include "sim/fabric.h"
#include "sim/sa_search.h"
#include "wire/sa_path.h"

namespace ibx::sim {
namespace {

ClassPortInfo sa_class_port_info() {
  constexpr uint8_t about_270_ms = 16;
  constexpr uint16_t optional_records = 0x100, multicast = 0x200, capability_bit_matching = 0x2000;
  ClassPortInfo info;
  info.set(ClassPortInfo::base_version, 1).set(ClassPortInfo::class_version, 2);
  info.set(ClassPortInfo::capability_mask, optional_records | multicast | capability_bit_matching);
  info.set(ClassPortInfo::capability_mask2, SwitchInfoRecord::multicast_top_capability);
  info.set(ClassPortInfo::response_time, about_270_ms);
  return info.set(ClassPortInfo::redirect_qp, 1).set(ClassPortInfo::redirect_qkey, well_known_qkey);
}

bool subscribes_to(const InformInfo& info, const Notice& notice, Lid about) {
  const auto is = [](auto wanted, auto any, auto value) { return wanted == any || wanted == value; };
  const Gid gid = info.get(InformInfo::gid);
  const Lid first = info.get(InformInfo::first_lid);
  const bool in_range =
      first == permissive_lid || (about >= first && about <= std::max(first, info.get(InformInfo::last_lid)));
  return info.get(InformInfo::is_generic) != 0 && (gid == Gid{} ? in_range : gid == notice.get(Notice::gid)) &&
         is(info.get(InformInfo::trap), trap_number::any, notice.get(Notice::trap)) &&
         is(info.get(InformInfo::type), InformInfo::any_type, notice.get(Notice::type)) &&
         is(info.get(InformInfo::producer), InformInfo::any_producer, notice.get(Notice::producer));
}

std::set<PortRef> ports_in_service(const Subnet& subnet) {
  const auto ports = managed_end_ports(subnet);
  return {ports.begin(), ports.end()};
}

bool is_open_to_untrusted(const SaSearch& search, Method method, uint16_t attribute) {
  if (attribute == InformInfo::id) return method == Method::set;
  if (attribute == PathRecord::id && search.wants_table()) {
    const auto query = search.query<PathRecord>();
    return (query.has(PathRecord::sgid) || query.has(PathRecord::slid)) &&
           (query.has(PathRecord::dgid) || query.has(PathRecord::dlid));
  }
  return !search.wants_table() && (attribute == PathRecord::id || attribute == McMemberRecord::id ||
                                   attribute == ServiceRecord::id || attribute == ClassPortInfo::id);
}

}  // namespace

std::optional<Message> SubnetAdministrator::answer(const Delivery& delivery) {
  const Mad& request = delivery.mad;
  const Method method = request.get(Mad::method);
  if (method == Method::report_response) ++tally_.reports_confirmed;
  if (is_response(method)) return std::nullopt;

  const uint16_t attribute = request.get(Mad::attribute);
  ++tally_.requests[attribute];
  const uint64_t key = request.get(sa_mad::sm_key);
  if (quiet_ || (key != 0 && key != key_)) return std::nullopt;

  SaSearch search(fabric_, request, key != 0);
  if (enhanced_trust_ && key == 0 && !is_open_to_untrusted(search, method, attribute)) return std::nullopt;
  constexpr Method delete_method{0x15};
  const Bytes data = request.get_bytes(sa_mad::data);
  if (request.get(Mad::class_version) != 2) {
    search.refuse(mad_status::bad_version);
  } else if (method == Method::get || method == Method::get_table) {
    find(search, attribute);
  } else if (attribute == McMemberRecord::id && (method == Method::set || method == delete_method)) {
    change_join(search, method == Method::set);
  } else if (method != Method::set) {
    search.refuse(mad_status::bad_method);
  } else if (attribute == InformInfo::id) {
    search.keep(data.first(InformInfo::size));
    search.refuse(change_subscription(delivery.sender, InformInfo::from(data), search.trusted()));
  } else if (attribute == ServiceRecord::id) {
    search.keep(data.first(ServiceRecord::size));
    register_service(ServiceRecord::from(data));
  } else {
    search.refuse(mad_status::bad_attribute);
  }
  return search.reply();
}

void SubnetAdministrator::find(SaSearch& search, uint16_t attribute) const {
  if (attribute == ClassPortInfo::id && !search.wants_table()) {
    search.keep(sa_class_port_info().bytes);
  } else if (attribute == InformInfoRecord::id) {
    offer_subscriptions(search);
  } else if (attribute == ServiceRecord::id) {
    constexpr std::array<uint8_t, ServiceRecord::key.width / 8> no_key{};
    for (ServiceRecord service : services_) {
      search.offer(search.trusted() ? service : service.set_bytes(ServiceRecord::key, no_key));
    }
  } else if (!search_hardware(search, attribute) && !search_routes(search, attribute)) {
    search.refuse(mad_status::bad_attribute);
  }
}

void SubnetAdministrator::offer_subscriptions(SaSearch& search) const {
  std::map<PortRef, uint16_t> counted;
  for (const auto& [subscriber, info] : subscriptions_) {
    InformInfoRecord record;
    record.set(InformInfoRecord::subscriber_gid, fabric_.gid(subscriber));
    record.set(InformInfoRecord::subscriber_enum, counted[subscriber]++).set_part(InformInfoRecord::info, info);
    if (!search.trusted()) record.set(InformInfoRecord::qpn, 0);
    search.offer(record);
  }
}

uint16_t SubnetAdministrator::change_subscription(PortRef subscriber, InformInfo info, bool trusted) {
  constexpr uint16_t first_security_trap = 256, last_security_trap = 259;
  const uint16_t trap = info.get(InformInfo::trap);
  if (!trusted && trap >= first_security_trap && trap <= last_security_trap) return sa_status::denied;

  const bool wanted = info.get(InformInfo::subscribe) != 0;
  const Subscription subscription{subscriber, info.set(InformInfo::subscribe, 1)};
  if (subscriptions_.empty()) in_service_ = ports_in_service(fabric_);
  const bool existed = std::erase(subscriptions_, subscription) != 0;
  if (wanted) subscriptions_.push_back(subscription);
  return wanted || existed ? 0 : sa_status::invalid_request;
}

// The first to join creates the group, and must say what it is to be like.
void SubnetAdministrator::change_join(SaSearch& search, bool wanted) {
  const auto query = search.query<McMemberRecord>();
  McMemberRecord record = query.record;
  const Gid group = record.get(McMemberRecord::mgid);
  const std::pair join{record.get(McMemberRecord::port_gid), group};
  if (!wanted) {
    if (joins_.erase(join) == 0) return search.refuse(sa_status::invalid_request);
    return search.keep(record.bytes);
  }
  if (!group_lids_.contains(group) && !(query.has(McMemberRecord::qkey) && query.has(McMemberRecord::pkey))) {
    return search.refuse(sa_status::too_few_components);
  }
  constexpr uint16_t after_broadcast_group = 0xc001;
  const Lid next{static_cast<uint16_t>(after_broadcast_group + group_lids_.size())};
  joins_.insert(join);
  search.keep(record.set(McMemberRecord::mlid, group_lids_.emplace(group, next).first->second).bytes);
}

void SubnetAdministrator::register_service(const ServiceRecord& service) {
  const auto identity = [](const ServiceRecord& record) {
    return std::tuple(record.get(ServiceRecord::service_id), record.get(ServiceRecord::gid),
                      record.get(ServiceRecord::pkey));
  };
  std::erase_if(services_, [&](const ServiceRecord& old) { return identity(old) == identity(service); });
  services_.push_back(service);
}

void SubnetAdministrator::on_link_change(const Link& /*link*/, bool /*up*/) {
  if (subscriptions_.empty() || !fabric_.master_sm()) return;
  const std::set<PortRef> before = std::exchange(in_service_, ports_in_service(fabric_));
  for (const PortRef port : before) {
    if (!in_service_.contains(port)) report(trap_number::gid_out_of_service, port);
  }
  for (const PortRef port : in_service_) {
    if (!before.contains(port)) report(trap_number::gid_in_service, port);
  }
}

void SubnetAdministrator::report(uint16_t trap, PortRef about) {
  const auto sm = fabric_.master_sm();
  if (quiet_ || !sm) return;
  Notice notice;
  notice.set(Notice::is_generic, true).set(Notice::type, Notice::subnet_management_type);
  notice.set(Notice::producer, Notice::class_manager).set(Notice::trap, trap).set(Notice::gid, fabric_.gid(about));
  notice.set(Notice::issuer_lid, fabric_.lid(*sm)).set(Notice::issuer_gid, fabric_.gid(*sm));
  for (const auto& [subscriber, info] : subscriptions_) {
    if (!in_service_.contains(subscriber) || !subscribes_to(info, notice, fabric_.lid(about))) continue;
    Mad mad = Mad::request(MadClass::sa, Method::report, Notice::id);
    mad.set(Mad::transaction, ++tally_.reports_sent).set_bytes(sa_mad::data, notice.bytes);
    fabric_.send_unsolicited(*sm, fabric_.lid(subscriber), mad);
  }
}

}  // namespace ibx::sim
