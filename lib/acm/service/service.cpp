#include "acm/service/service.h"

#include <algorithm>

#include "acm/kernel/kernel_request.h"

namespace ibx::acm {
namespace {

Statistic counter_for_failure(Status status) {
  return status == Status::no_data ? Statistic::no_data : Statistic::error;
}

std::string destination_in_words(const ResolveRequest& request) {
  if (request.destination) return to_string(*request.destination);
  const Lid lid = request.path.get(PathRecord::dlid);
  return lid != Lid{} ? fmt::format("LID {}", raw(lid)) : to_string(request.path.get(PathRecord::dgid));
}

}  // namespace

Service::Service(EventLoop& loop, Config config, PortSource ports, HostNetwork& network, const Log& log)
    : config_(std::move(config)),
      network_(network),
      log_(log),
      addresses_(loop, config_, endpoints_, network),
      ports_(loop, std::move(ports), config_.options, log, [this] {
        rebuild_endpoints();
        if (on_ports_changed_) on_ports_changed_();
      }) {
  network_.set_listener(
      {[this] { rebuild_endpoints(); },
       [this](const Neighbour& neighbour, std::optional<Gid> gid) { addresses_.neighbour_settled(neighbour, gid); }});
  ports_.poll();
}

Service::~Service() { network_.set_listener({}); }

void Service::reconfigure(Config config) {
  if (config.hosts_are_unread && !config_.hosts.empty()) {
    log_.notice("keeping the addresses that the hosts file had before");
    config.hosts = std::move(config_.hosts);
  }
  config_ = std::move(config);
  for (ServedPort* port : ports_.ports()) port->reconfigure();
  endpoint_warnings_.clear();
  rebuild_endpoints();
}

bool Service::has_left() const { return std::ranges::all_of(ports_.ports(), &ServedPort::has_left); }

void Service::rebuild_endpoints() {
  Warnings warnings = endpoints_.rebuild(ports_.ports(), config_, network_.interfaces());
  if (warnings == endpoint_warnings_) return;
  endpoint_warnings_ = std::move(warnings);
  for (const std::string& warning : endpoint_warnings_) log_.notice("{}", warning);
}

void Service::handle(Bytes message, const Respond& respond) {
  switch (decode_header(message).opcode) {
    case Opcode::resolve:
      return resolve(message, respond);
    case Opcode::counters:
      return report_counters(message, respond);
    default:
      return report_endpoint(message, respond);
  }
}

void Service::resolve(Bytes message, const Respond& respond) {
  Job job{.respond = respond, .header = decode_header(message)};
  totals_.count(Statistic::resolve);
  const auto request = decode_resolve_request(message);
  if (!request) return refuse(job, request.error());
  if (log_.traces()) log_.detail("request for {}", destination_in_words(*request));

  job.no_delay = request->no_delay;
  const Status chosen = choose_endpoint(*request, job);
  if (request->query_sa) return query_sa(job, decode_entry(message, 0));
  if (chosen != Status::success) return refuse(job, chosen);
  job.endpoint->counters.count(Statistic::resolve);
  if (request->destination) return resolve_address(job, *request->destination, *request);
  resolve_path(job, job.endpoint->cache_key_for({request->path}));
}

Status Service::choose_endpoint(const ResolveRequest& request, Job& job) {
  if (endpoints_.empty()) return Status::not_connected;
  if (request.source) {
    job.endpoint = endpoints_.owning(*request.source);
  } else if (!request.destination) {
    job.endpoint = endpoints_.for_path(request.path);
  } else {
    const auto source = addresses_.choose_source(*request.destination);
    if (!source) return source.error();
    job.endpoint = source->endpoint;
    job.chosen_source = source->address;
  }
  return job.endpoint ? Status::success : Status::bad_source;
}

void Service::resolve_address(Job& job, const Address& destination, const ResolveRequest& request) {
  const PathRecord& example = request.path;
  job.destination = destination;
  if (const auto known = addresses_.known(*job.endpoint, destination)) {
    if (!*known) return refuse(job, known->error());
    const PathQuery query = query_to(job, **known, example);
    if (const auto path = cached_path(job, query)) {
      count(job.endpoint, Statistic::route_cache);
      return finish(job, *path);
    }
    count(job.endpoint, Statistic::address_cache);
    return ask_for_path(job, query);
  }
  if (job.no_delay) {
    refuse(job, Status::no_data);
    job.respond = nullptr;
  }
  addresses_.look_up(
      {job.endpoint, request.source ? request.source : job.chosen_source}, destination,
      job.no_delay ? Urgency::background : Urgency::awaited,
      [this, job, example](const GidResult& gid) { resolve_gid(job, gid, example); },
      counting(job.endpoint, Statistic::address_query));
}

// Runs when an address lookup ends. The endpoint may have gone in the meantime.
void Service::resolve_gid(const Job& job, const GidResult& gid, const PathRecord& example) {
  if (!gid) return refuse(job, gid.error());
  if (job.endpoint->port == nullptr) return refuse(job, Status::not_connected);
  const PathQuery query = query_to(job, *gid, example);
  if (const auto path = cached_path(job, query)) return finish(job, *path);
  ask_for_path(job, query);
}

PathQuery Service::query_to(const Job& job, const Gid& destination, PathRecord example) {
  return job.endpoint->cache_key_for({example.set(PathRecord::dgid, destination)});
}

// A path that needs no query: the SA's if it is cached, or else, with route_prot acm, the one learnt from the multicast
// group.
std::optional<PathRecord> Service::cached_path(const Job& job, const PathQuery& query) {
  if (const auto path = job.endpoint->port->paths().known(query)) return path;
  const GroupMember* member = job.endpoint->member();
  const AddressClaim* claim = member != nullptr && job.destination ? member->known(*job.destination) : nullptr;
  if (claim == nullptr || !query.is_plain() || claim->gid != query.wanted.get(PathRecord::dgid)) return std::nullopt;
  return claim->path;
}

void Service::resolve_path(const Job& job, const PathQuery& query) {
  const auto path = job.endpoint->port->paths().known(query);
  if (!path) return ask_for_path(job, query);
  count(job.endpoint, Statistic::route_cache);
  finish(job, *path);
}

void Service::ask_for_path(const Job& job, const PathQuery& query) {
  PathResolver::Done done;
  if (!job.no_delay) {
    done = [this, job](const PathResult& result) {
      // The address may have moved to another adapter, so the group is to be asked again.
      GroupMember* member = job.endpoint->member();
      if (!result && result.error() == Status::no_data && member != nullptr && job.destination) {
        member->claims().forget(*job.destination);
      }
      finish(job, result);
    };
  }
  job.endpoint->port->paths().look_up(query, std::move(done), counting(job.endpoint, Statistic::route_query));
  if (job.no_delay) refuse(job, Status::no_data);
}

// The reply is the request with its path replaced, even after a failure.
void Service::query_sa(const Job& job, const Entry& entry) {
  const auto reply = [job, entry](const PathResult& result) {
    const Status status = result ? Status::success : result.error();
    if (!result && job.endpoint) job.endpoint->counters.count(counter_for_failure(status));
    const Entry answer{entry.flags, entry.type, result ? result->bytes : entry.data};
    job.respond(Message(job.header.reply(status)).add(answer).bytes());
  };
  if (!job.endpoint) return reply(tl::make_unexpected(endpoints_.empty() ? Status::not_connected : Status::bad_source));
  job.endpoint->port->paths().ask_directly(PathRecord::from(entry.data), reply,
                                           counting(job.endpoint, Statistic::route_query));
}

void Service::finish(const Job& job, const PathResult& result) {
  if (!job.respond) return;
  if (!result) count(job.endpoint, counter_for_failure(result.error()));
  if (job.asker != Job::Asker::client) {
    const NetlinkWriter reply = result
                                    ? kernel_path_reply(job.sequence, *result, job.asker == Job::Asker::kernel_outbound)
                                    : kernel_error_reply(raw(KernelOperation::resolve_path), job.sequence);
    return job.respond(reply.bytes());
  }
  Message reply(job.header.reply(result ? Status::success : result.error()));
  if (result) reply.add({entry_flag::bidirectional_path, EntryType::path, result->bytes});
  if (result && job.chosen_source) reply.add(job.chosen_source->entry(entry_flag::source));
  job.respond(reply.bytes());
}

void Service::handle_kernel(const NetlinkMessage& message, const Respond& respond) {
  if (!is_kernel_request(message)) return;
  // The kernel asks this only for hosts behind a router. They are not in the neighbour table, so only the hosts file
  // can answer.
  if (const auto ip = decode_kernel_ip_request(message)) {
    if (log_.traces()) log_.detail("kernel request for {}", to_string(*ip));
    const auto listed = config_.hosts.find(*ip);
    if (listed != config_.hosts.end()) return respond(kernel_ip_reply(message.sequence, listed->second).bytes());
  }
  if (message.type != raw(KernelOperation::resolve_path)) {
    return respond(kernel_error_reply(message.type, message.sequence).bytes());
  }

  Job job{.respond = respond, .asker = Job::Asker::kernel, .sequence = message.sequence};
  totals_.count(Statistic::resolve);
  const auto request = decode_kernel_path_request(message);
  if (!request) return refuse(job, Status::invalid);
  if (log_.traces()) {
    log_.detail("kernel request for {} on {}", to_string(request->query.wanted.get(PathRecord::dgid)),
                to_string(request->port));
  }
  if (request->outbound_only) job.asker = Job::Asker::kernel_outbound;
  job.endpoint = endpoints_.on_port(request->port, request->query.pkey());
  if (!job.endpoint) return refuse(job, Status::bad_source);
  job.endpoint->counters.count(Statistic::resolve);
  resolve_path(job, job.endpoint->cache_key_for(request->query));
}

void Service::count(const EndpointPtr& endpoint, Statistic counter) {
  totals_.count(counter);
  if (endpoint) endpoint->counters.count(counter);
}

EventLoop::Action Service::counting(const EndpointPtr& endpoint, Statistic counter) {
  return [this, endpoint, counter] { count(endpoint, counter); };
}

void Service::report_counters(Bytes message, const Respond& respond) const {
  const Header request = decode_header(message);
  const uint8_t index = request.data[1];
  const Entry entry = entry_count(message) > 0 ? decode_entry(message, 0) : Entry();
  const bool by_source = (entry.flags & entry_flag::source) != 0;

  EndpointPtr endpoint;
  if (!by_source) {
    endpoint = endpoints_.numbered(index, 0);
  } else if (const auto source = Address::from(entry.type, entry.data)) {
    endpoint = endpoints_.owning(*source);
  }
  if (!endpoint && (by_source || index != 0)) return respond(Message(request.reply(Status::bad_source)).bytes());
  Header reply = request.reply(Status::success);
  reply.data[1] = index;
  respond(Message(reply, endpoint ? endpoint->counters : totals_).bytes());
}

void Service::report_endpoint(Bytes message, const Respond& respond) const {
  const Header request = decode_header(message);
  const EndpointPtr endpoint = endpoints_.numbered(request.data[0], request.data[1]);
  Header reply = request.reply(endpoint ? Status::success : Status::invalid);
  reply.data[0] = request.data[0];
  if (!endpoint) return respond(Message(reply).bytes());
  respond(encode_endpoint(reply, endpoint->info()));
}

}  // namespace ibx::acm
