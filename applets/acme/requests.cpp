#include "applets/acme/requests.h"

#include <cerrno>
#include <map>

#include "acm/client/host_lookup.h"
#include "acm/service/run_files.h"
#include "base/text.h"

namespace ibx::applets::acme {
namespace {

using acm::Address;

struct Typed {
  AddressFormat format;
  std::string text;
};

std::string run_file(std::string_view name) { return fmt::format("{}/{}", acm::default_run_folder, name); }

std::optional<Lid> parse_lid(std::string_view text) {
  const auto number = parse_number<uint16_t>(text, text.starts_with("0x") ? 16 : 10);
  return number ? std::optional(Lid{*number}) : std::nullopt;
}

// Without -f, a number is taken as a LID. A name that resolves to an IP address is replaced by that address, and any
// other name is sent to the daemon as it is.
Typed classify(const std::string& text, AddressFormat format) {
  if (format != AddressFormat::unspecified) return {format, text};
  if (parse_u64(text, text.starts_with("0x") ? 16 : 10)) return {AddressFormat::lid, text};
  if (Address::from_ip(text)) return {AddressFormat::ip, text};
  if (const auto ip = acm::look_up_host(text)) return {AddressFormat::ip, to_string(*ip)};
  return {AddressFormat::name, text};
}

// The messages about IP addresses and GIDs are the stock client's.
Result<Address> parse_address(AddressFormat format, const std::string& text, std::string_view role) {
  const bool is_name = format == AddressFormat::name;
  if (const auto address = is_name ? Address::from_name(text) : Address::from_ip(text)) return *address;
  if (is_name) return fail("the {} name is longer than {} characters", role, acm::max_name_length);
  return fail("inet_pton error on {} address ({}): 0x0", role, text);
}

Result<> set_path_end(PathRecord& path, AddressFormat format, const std::string& text, bool is_source) {
  if (format == AddressFormat::lid) {
    const auto lid = parse_lid(text);
    if (!lid) return fail("'{}' is not a LID", text);
    path.set(is_source ? PathRecord::slid : PathRecord::dlid, *lid);
  } else {
    const auto gid = parse_gid(text);
    if (!gid) return fail("inet_pton error on {} address ({}): 0x0", is_source ? "source" : "dest", text);
    path.set(is_source ? PathRecord::sgid : PathRecord::dgid, *gid);
  }
  return {};
}

class Asker {
 public:
  Asker(acm::Client& client, const Requests& requests, Answers& answers)
      : client_(client),
        requests_(requests),
        answers_(answers),
        flags_(requests.cached_only ? acm::entry_flag::no_delay : 0) {}

  void resolve_all() {
    for (const std::string& typed : requests_.destinations) {
      const Typed destination = classify(typed, requests_.format);
      if (requests_.sources.empty()) resolve(destination, std::nullopt);
      for (const std::string& source : requests_.sources) resolve(destination, source);
      if (client_.broken()) return;
    }
  }

  void count() {
    if (requests_.counters == CounterScope::source) return count_by_source(requests_.sources.front());
    if (requests_.counters != CounterScope::each_endpoint) {
      return answers_.counters({requests_.counted_endpoint, {}, client_.counters(requests_.counted_endpoint)});
    }
    for (uint8_t index = 1; index != 0; ++index) {
      const auto values = client_.counters(index);
      if (!values) break;
      answers_.counters({index, {}, values});
    }
  }

  // The stock client numbers the endpoints of each port number separately, and lists them by that index.
  void list(uint8_t wanted_index) {
    const auto endpoints = client_.endpoints();
    if (!endpoints) return;
    std::map<PortNumber, unsigned> seen;
    std::map<std::pair<unsigned, PortNumber>, const acm::EndpointInfo*> in_order;
    for (const acm::EndpointInfo& endpoint : *endpoints) {
      const unsigned index = ++seen[endpoint.port];
      if (wanted_index == 0 || wanted_index == index) in_order[{index, endpoint.port}] = &endpoint;
    }
    for (const auto& [place, endpoint] : in_order) answers_.endpoint(place.first, *endpoint);
    if (in_order.empty() && wanted_index != 0) answers_.no_endpoint(wanted_index);
  }

 private:
  void resolve(const Typed& destination, const std::optional<std::string>& source) {
    if (client_.broken()) return;
    PathAnswer answer{destination.text, source};
    const bool by_path = destination.format == AddressFormat::lid || destination.format == AddressFormat::gid;
    const Result<> understood = by_path ? resolve_path(destination, answer) : resolve_address(destination, answer);
    if (!understood) answer.mistake = understood.error().message;
    if (requests_.verify && answer.found) {
      const auto verified = client_.resolve(answer.found->path, acm::entry_flag::query_sa);
      answer.verification = verified ? 0 : verified.error().error_number;
    }
    answers_.path(answer);
  }

  Result<> resolve_path(const Typed& destination, PathAnswer& answer) {
    auto example = PathRecord().set(PathRecord::reversible, true).set(PathRecord::path_count, 1);
    if (answer.source) IBX_TRY(set_path_end(example, destination.format, *answer.source, true));
    IBX_TRY(set_path_end(example, destination.format, destination.text, false));
    repeat("path", answer, [&] { return client_.resolve(example, flags_); });
    return {};
  }

  Result<> resolve_address(const Typed& destination, PathAnswer& answer) {
    std::optional<Address> from;
    if (answer.source) {
      const Typed source = classify(*answer.source, requests_.format);
      from = IBX_TRY(parse_address(source.format, source.text, "source"));
    }
    const Address to = IBX_TRY(parse_address(destination.format, destination.text, "destination"));
    if (from && from->is_ip() && to.is_ip() && from->type != to.type) {
      return fail("source and destination address families don't match");
    }
    repeat(to.is_ip() ? "ip" : "name", answer, [&] { return client_.resolve(from, to, flags_); });
    if (answer.found && requests_.repetitions > 1) answer.found->chosen_source.reset();
    return {};
  }

  void repeat(std::string_view kind, PathAnswer& answer,
              const std::function<acm::ClientResult<acm::Resolution>()>& attempt) {
    answer.kind = kind;
    for (unsigned i = 0; i < requests_.repetitions && !client_.broken(); ++i) {
      const auto found = attempt();
      answer.found = found ? std::optional(*found) : std::nullopt;
      if (!found) answer.errors.push_back(found.error().error_number);
    }
  }

  void count_by_source(const std::string& typed) {
    const Typed source = classify(typed, requests_.format);
    std::optional<Address> address;
    if (source.format == AddressFormat::lid) {
      const auto lid = parse_lid(source.text);
      if (lid) address = Address::from(*lid);
    } else if (source.format == AddressFormat::gid) {
      if (const auto gid = parse_gid(source.text)) address = Address::from(acm::EntryType::gid, gid->bytes());
    } else if (const auto parsed = parse_address(source.format, source.text, "source")) {
      address = *parsed;
    }
    answers_.counters(
        {0, source.text, address ? client_.counters(*address) : tl::make_unexpected(acm::ClientFailure{EINVAL})});
  }

  acm::Client& client_;
  const Requests& requests_;
  Answers& answers_;
  uint32_t flags_;
};

}  // namespace

acm::ClientResult<acm::Client> connect_to_service(const std::string& service, Duration timeout) {
  if (service.find('/') != std::string::npos) return acm::Client::connect_unix(service, timeout);
  const auto ip = acm::look_up_host(service);
  if (!ip) return tl::make_unexpected(acm::ClientFailure{ENXIO});
  const std::string port = read_file(run_file(acm::port_file_name), 64).value_or("");
  return acm::Client::connect_tcp(*ip, parse_number<uint16_t>(trim(port), 10).value_or(acm::default_server_port),
                                  timeout);
}

std::string local_service() {
  return path_exists(run_file(acm::port_file_name)) ? "127.0.0.1" : run_file(acm::socket_name);
}

void ask(acm::Client& client, const Requests& requests, Answers& answers) {
  Asker asker(client, requests, answers);
  asker.resolve_all();
  if (requests.counters != CounterScope::none && !client.broken()) asker.count();
  if (requests.listed_endpoint && !client.broken()) asker.list(*requests.listed_endpoint);
}

}  // namespace ibx::applets::acme
