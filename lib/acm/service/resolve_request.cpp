#include "acm/service/resolve_request.h"

namespace ibx::acm {
namespace {

Result<ResolveRequest, Status> by_path(const Entry& entry, size_t count) {
  ResolveRequest request{.path = PathRecord::from(entry.data),
                         .no_delay = (entry.flags & entry_flag::no_delay) != 0,
                         .query_sa = (entry.flags & entry_flag::query_sa) != 0};
  if (request.query_sa && count != 1) return tl::make_unexpected(Status::invalid);
  return request;
}

Result<ResolveRequest, Status> by_addresses(Bytes message, size_t count) {
  ResolveRequest request;
  for (size_t index = 0; index < count; ++index) {
    const Entry entry = decode_entry(message, index);
    const auto address = Address::from(entry.type, entry.data);
    if ((entry.flags & entry_flag::source) != 0) {
      if (request.source) return tl::make_unexpected(Status::bad_source);
      if (!address) return tl::make_unexpected(Status::bad_source_type);
      request.source = address;
    }
    if ((entry.flags & entry_flag::destination) != 0) {
      if (request.destination) return tl::make_unexpected(Status::bad_destination);
      if (!address) return tl::make_unexpected(Status::bad_destination_type);
      request.destination = address;
      request.no_delay = (entry.flags & entry_flag::no_delay) != 0;
    }
  }
  if (!request.destination) return tl::make_unexpected(Status::bad_destination_type);

  const Address destination = *request.destination;
  if (destination.type == EntryType::lid) request.path.set(PathRecord::dlid, destination.lid());
  if (destination.type == EntryType::gid) request.path.set(PathRecord::dgid, destination.gid());
  if (destination.type == EntryType::lid || destination.type == EntryType::gid) request.destination.reset();
  if (request.source && request.source->type == EntryType::lid)
    request.path.set(PathRecord::slid, request.source->lid());
  return request;
}

}  // namespace

Result<ResolveRequest, Status> decode_resolve_request(Bytes message) {
  const size_t count = entry_count(message).value_or(0);
  if (count == 0) return tl::make_unexpected(Status::invalid);
  const Entry first = decode_entry(message, 0);
  auto request = first.type == EntryType::path ? by_path(first, count) : by_addresses(message, count);
  if (request && !request->destination && request->path.get(PathRecord::dlid) == Lid{} &&
      request->path.get(PathRecord::dgid) == Gid()) {
    return tl::make_unexpected(Status::bad_destination);
  }
  return request;
}

}  // namespace ibx::acm
