#include "history/record_format.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace ibx::history {
namespace {

using check::Place;
using check::PlaceEnd;

constexpr std::string_view segment_prefix = "events-", heartbeat_type = "heartbeat";
constexpr size_t max_heartbeat_size = 4096;

void put(FieldWriter& fields, const std::string& text) { fields.text(text); }
void get(FieldReader& fields, std::string& text) { text = fields.text(); }

void put(FieldWriter& fields, uint32_t number) { fields.number(number); }
void get(FieldReader& fields, uint32_t& number) { number = static_cast<uint32_t>(fields.number(UINT32_MAX)); }

void put(FieldWriter& fields, check::Kind kind) { fields.text(to_string(kind)); }
void get(FieldReader& fields, check::Kind& kind) {
  const auto known = check::parse_kind(fields.text());
  if (!known) fields.refuse();
  kind = known.value_or(check::Kind{});
}

void put(FieldWriter& fields, std::optional<LinkRate> rate) { fields.text(rate ? to_string(*rate) : ""); }
void get(FieldReader& fields, std::optional<LinkRate>& rate) {
  const auto text = fields.optional_text();
  rate = text ? parse_link_rate(*text) : std::nullopt;
}

void put(FieldWriter& fields, const LinkEnd& end) {
  fields.guid(end.guid).number(end.port).number(end.lid ? std::optional(raw(*end.lid)) : std::nullopt);
  fields.text(end.name.value_or("")).text(end.short_name.value_or("")).number(end.shares_name ? 1 : 0);
}
void get(FieldReader& fields, LinkEnd& end) {
  end.guid = fields.guid();
  if (const auto port = fields.optional_number(UINT8_MAX)) end.port = static_cast<PortNumber>(*port);
  if (const auto lid = fields.optional_number(UINT16_MAX)) end.lid = static_cast<Lid>(*lid);
  end.name = fields.optional_text();
  end.short_name = fields.optional_text();
  end.shares_name = fields.number(1) != 0;
}

void put(FieldWriter& fields, const PlaceEnd& end) {
  put(fields, static_cast<const LinkEnd&>(end));
  fields.text(end.host);
}
void get(FieldReader& fields, PlaceEnd& end) {
  get(fields, static_cast<LinkEnd&>(end));
  end.host = fields.text();
}

void put(FieldWriter& fields, const Place& place) {
  if (const auto* address = std::get_if<check::AtAddress>(&place)) {
    fields.text("address").number(raw(address->type)).number(address->value);
  } else if (const auto* host = std::get_if<check::AtHost>(&place)) {
    fields.text("host").text(host->name);
  } else {
    const auto ends = check::ends_of({&place, 1});
    const bool is_node = std::holds_alternative<check::AtNode>(place);
    fields.text(ends.empty() ? "fabric" : ends.size() == 2 ? "cable" : is_node ? "node" : "port");
    for (const PlaceEnd* end : ends) put(fields, *end);
  }
}
void get(FieldReader& fields, Place& place) {
  using check::AtAddress;
  const std::string type = fields.text();
  if (type == "cable") {
    check::AtCable& cable = place.emplace<check::AtCable>();
    get(fields, cable.a);
    get(fields, cable.b);
  } else if (type == "node") {
    get(fields, place.emplace<check::AtNode>().end);
  } else if (type == "port") {
    get(fields, place.emplace<check::AtPort>().end);
  } else if (type == "host") {
    place = check::AtHost{fields.text()};
  } else if (type == "address") {
    const auto address_type = static_cast<AtAddress::Type>(fields.number(raw(AtAddress::Type::port_guid)));
    place = AtAddress{address_type, fields.number()};
  } else if (type != "fabric") {
    fields.refuse();
  }
}

void put(FieldWriter& fields, const check::CounterEvidence& one) {
  put(fields, one.at);
  fields.text(to_string(one.counter)).number(one.value).number(one.threshold).number(one.gained);
  for (const bool flag : {one.is_full, one.is_unbelievable, one.was_cleared}) fields.number(flag ? 1 : 0);
}
void get(FieldReader& fields, check::CounterEvidence& one) {
  get(fields, one.at);
  const auto counter = parse_counter(fields.text());
  if (!counter) fields.refuse();
  one.counter = counter.value_or(Counter{});
  one.value = fields.number();
  one.threshold = fields.optional_number();
  one.gained = fields.optional_number();
  for (bool* flag : {&one.is_full, &one.is_unbelievable, &one.was_cleared}) *flag = fields.number(1) != 0;
}

template <typename Item>
void put(FieldWriter& fields, const std::vector<Item>& items) {
  fields.number(items.size());
  for (const Item& item : items) put(fields, item);
}
template <typename Item>
void get(FieldReader& fields, std::vector<Item>& items) {
  for (size_t left = fields.count(); left != 0 && fields.ok(); --left) get(fields, items.emplace_back());
}

// The fields after the head, in their order.
template <typename SomeEvent, typename Visit>
void visit_body(SomeEvent& event, Visit visit) {
  auto& finding = event.finding;
  const auto visit_all = [&](auto&... members) { (visit(members), ...); };
  visit_all(finding.kind, finding.problem, finding.advice, finding.details, finding.subject, finding.places,
            event.falls, finding.cuts_off, finding.also, finding.rate, finding.expected_rate, finding.counters);
  if (finding.kind == check::Kind::congestion) visit_all(finding.root, finding.held_back);
}

}  // namespace

Segment segment_at(const std::string& folder, WallTime begins) {
  return {fmt::format("{}/{}{:013}", folder, segment_prefix, to_milliseconds(begins.time_since_epoch())), begins};
}

std::vector<Segment> segments_in(const std::string& folder) {
  constexpr uint64_t latest = std::chrono::floor<std::chrono::milliseconds>(Duration::max()).count();
  std::vector<Segment> segments;
  for (const std::string& name : list_folder(folder)) {
    const auto begins = name.starts_with(segment_prefix) ? parse_u64(name.substr(segment_prefix.size()), 10) : latest;
    if (begins && *begins < latest) {
      segments.push_back({folder + "/" + name, WallTime(std::chrono::milliseconds(*begins))});
    }
  }
  return segments;
}

std::string line_of(const Heartbeat& heartbeat) {
  FieldWriter fields(heartbeat_type);
  fields.time(heartbeat.time).number(to_milliseconds(heartbeat.patience)).number(heartbeat.is_lasting ? 1 : 0);
  return fields.text(heartbeat.via).line();
}

std::optional<Heartbeat> read_heartbeat(const std::string& folder) {
  const std::string bytes = read_file(heartbeat_path(folder), max_heartbeat_size).value_or("");
  std::string_view rest = bytes;
  FieldReader fields(take_line(rest).value_or(""));
  Heartbeat heartbeat{fields.time(), std::chrono::milliseconds(fields.number(UINT32_MAX)), fields.number(1) != 0,
                      fields.text()};
  return fields.ok() && fields.type() == heartbeat_type ? std::optional(std::move(heartbeat)) : std::nullopt;
}

std::string line_of(const Event& event) {
  FieldWriter fields(event_type);
  fields.time(event.began).number(event.number).time(event.began_after).time(event.ended);
  fields.number(event.falls.empty() ? 0 : 1);
  visit_body(event, [&fields](const auto& member) { put(fields, member); });
  return fields.line();
}

EventHead read_event_head(FieldReader& fields) {
  return {fields.time(), static_cast<uint32_t>(fields.number(UINT32_MAX)), fields.optional_time(),
          fields.optional_time(), fields.number(1) != 0};
}

Event read_event(FieldReader& fields) {
  const EventHead head = read_event_head(fields);
  Event event{.began = head.began, .began_after = head.began_after, .ended = head.ended, .number = head.number};
  visit_body(event, [&fields](auto& member) { get(fields, member); });
  if (!event.falls.empty() && event.falls.size() != event.finding.places.size()) fields.refuse();
  return event;
}

std::string line_of(const Unwatched& unwatched) {
  return FieldWriter(unwatched_type).time(unwatched.began).time(unwatched.ended).text(unwatched.reason).line();
}

Unwatched read_unwatched(FieldReader& fields) { return {fields.time(), fields.time(), fields.text()}; }

}  // namespace ibx::history
