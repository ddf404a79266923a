#include "model/failure.h"

namespace ibx {

Failure Failure::of_counters(Kind kind, PortRef at, std::string reason) {
  return {.kind = kind,
          .node = at.node,
          .port = at.port == 0 ? std::nullopt : std::optional(at.port),
          .reason = std::move(reason),
          .step = Step::counters};
}

std::string_view to_string(Failure::Step step) {
  switch (step) {
    case Failure::Step::discovery:
      return "discovery";
    case Failure::Step::counters:
      return "counters";
    case Failure::Step::partitions:
      return "partitions";
    case Failure::Step::tables:
      return "tables";
    case Failure::Step::hardware:
      return "hardware";
    case Failure::Step::security:
      return "security";
    case Failure::Step::groups:
      return "groups";
  }
  return {};
}

std::string_view to_string(Failure::Kind kind) {
  using enum Failure::Kind;
  switch (kind) {
    case no_answer:
      return "no_answer";
    case refused:
      return "refused";
    case bad_data:
      return "bad_data";
    case local_port:
      return "local_port";
    case duplicate_guid:
      return "duplicate_guid";
    case hop_limit:
      return "hop_limit";
    case too_large:
      return "too_large";
    case link_changed:
      return "link_changed";
    case unreachable:
      return "unreachable";
    case no_lid:
      return "no_lid";
    case not_active:
      return "not_active";
    case duplicate_lid:
      return "duplicate_lid";
    case lid_changed:
      return "lid_changed";
    case not_run:
      return "not_run";
    case no_key:
      return "no_key";
    case limited_member:
      return "limited_member";
  }
  return {};
}

}  // namespace ibx
